package io.bloomgate.daemon.lead;

import com.google.common.base.Ticker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.readers.TablesReports;
import io.bloomgate.daemon.source.reads.Questions;
import io.bloomgate.format.Message;
import io.bloomgate.format.Question;
import io.bloomgate.format.Report;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Tables;
import io.bloomgate.format.TablesReport;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * The filter of {@link Tables} while this daemon leads, with the questions and reports that readers send on its
 * channel.
 */
public final class LedTables {
    private final FollowedTables followed;
    private final Publisher publisher;
    private final Fences fences;
    private final Questions questions;
    private final LongSupplier clock;
    private final ReaderCounts unfiltered =
            new ReaderCounts(Ticker.systemTicker(), Instant.now(), new ReaderMeters(""));
    private final TablesReports tablesReports = new TablesReports(Ticker.systemTicker());

    @GuardedBy("this")
    private boolean closed;

    LedTables(FollowedTables followed, Publisher publisher, Fences fences, Questions questions, LongSupplier clock) {
        this.clock = clock;
        this.questions = questions;
        this.followed = followed;
        this.publisher = publisher;
        this.fences = fences;
    }

    /** Call this between two binlog connections. */
    synchronized void takeLead() {
        if (!closed) {
            followed.lead(publisher);
        }
    }

    synchronized void close() {
        closed = true;
        followed.stopLeading();
        publisher.stop();
        questions.close();
    }

    /** Makes readers ask again what their statements read. Completes with false if Redis could not be told yet. */
    CompletableFuture<Boolean> coverOnlyBy(List<FilterSpec> filters) {
        questions.setFilters(filters, clock.getAsLong());
        publisher.evict(Tables.key(Tables.DEFINITIONS));
        return publisher
                .acknowledged()
                .thenApply(stamps -> !stamps.get(Tables.PARTITION).equals(Stamp.NONE));
    }

    void onMessage(Message message) {
        if (message instanceof Message.Ask ask) {
            fences.ask(publisher, ask);
        } else if (message instanceof Question question && publisher.issued(question.epoch())) {
            questions.ask(question);
        } else if (message instanceof Report report && publisher.issued(report.epoch())) {
            unfiltered.hear(report);
        } else if (message instanceof TablesReport report && publisher.issued(report.epoch())) {
            tablesReports.hear(report);
        }
    }

    /** Call this once a second. */
    void tick() {
        publisher.check();
    }

    /** The counts of the caches that have no filter. */
    public Reads unfilteredReads() {
        return unfiltered.read();
    }

    public Map<TablesReports.CacheId, CacheTables> tablesOfCaches() {
        return tablesReports.read();
    }

    public Publisher publisher() {
        return publisher;
    }
}
