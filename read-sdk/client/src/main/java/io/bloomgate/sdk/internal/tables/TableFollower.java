package io.bloomgate.sdk.internal.tables;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Comparators;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works out which tables one cache's entries depend on. In doubt it counts more. */
public final class TableFollower {
    private static final Logger LOG = LoggerFactory.getLogger(TableFollower.class);
    private static final Duration LONGEST_WAIT_FOR_READING = Duration.ofSeconds(1);
    private static final CompletableFuture<?> DONE = completedFuture(null);

    /** A statement, or another cache's filter, with what the daemon says of it. */
    private record Asked(KeysOfLoad.Run run, CompletableFuture<Reading> reading) {}

    private final TableFeed shared;
    private final Timers timers;
    private final CacheSettings settings;
    private final EventCounts stats;
    private final String filter;
    private final CacheTables seen;
    private final Duration waitLimit;

    public TableFollower(TableFeed shared, Timers timers, CacheSettings settings, EventCounts stats) {
        this.shared = shared;
        this.timers = timers;
        this.settings = settings;
        this.stats = stats;
        this.filter = Optional.ofNullable(settings.filter()).map(Layout::filter).orElse("");
        this.seen = shared.of(settings.name(), filter, settings.ignoredTables());
        this.waitLimit = Comparators.min(settings.deadline().dividedBy(4), LONGEST_WAIT_FOR_READING);
    }

    private boolean isFollowing() {
        return shared.watchesLoads() && !settings.ignoredTables().contains("*");
    }

    /** Completes when a load that begins can be placed on the daemon's clock. It never fails. */
    public CompletableFuture<?> ready() {
        return !isFollowing() || shared.changes().view().isLive(timers.nanos())
                ? DONE
                : shared.changes().fetch();
    }

    /**
     * Call this before the loader runs. {@code began} is now, or when its snapshot began. Null if it is not followed.
     */
    public Dependencies.@Nullable Moment momentOf(long began, Route route) {
        return isFollowing() ? shared.changes().momentOf(began, route) : null;
    }

    /** What the entries of a load that has ended depend on, if anything. It never fails. */
    public CompletableFuture<Optional<Dependencies>> dependenciesOf(
            LoadReads reads, Dependencies.Moment began, Route route) {
        return reads.resolveOnce(() -> resolve(reads, began, route))
                .thenApply(read -> Optional.ofNullable(read.since(began)));
    }

    public void noteEnded(Dependencies entry, TableChanges.View changes) {
        seen.noteEnded(entry, changes);
    }

    private CompletableFuture<TablesRead> resolve(LoadReads load, Dependencies.Moment began, Route route) {
        TablesRead read = new TablesRead();
        KeysOfLoad keys = new KeysOfLoad(settings.keyForms(), load.keys());
        List<Asked> asked = new ArrayList<>();
        TableChanges.View view = shared.changes().view();
        seen.forgetUnlessOf(view.stamp().epoch(), view.lastRedefinition());
        for (LoadReads.Read each : load.reads()) {
            if (each instanceof LoadReads.Query query) {
                asked.add(ask(query, route));
            } else if (each instanceof LoadReads.OnFilter other) {
                if (!other.filter().equals(filter) || !keys.areOnly(other.key())) {
                    asked.add(new Asked(
                            KeysOfLoad.Run.OF_NO_STATEMENT,
                            shared.readings().of("", "", other.filter(), "", waitLimit)));
                    if (shared.changes().view().lastRedefinition() > began.heard()) {
                        // The inner value may have been covered by a join that the filter no longer has.
                        read.add(TableChanges.DEFINITIONS);
                    }
                }
            } else if (each instanceof LoadReads.Taken taken) {
                read.widenTo(taken.dependencies().scope());
                taken.dependencies().changes().forEach(read::add);
            } else if (each instanceof LoadReads.Unseen unseen) {
                widen(read, Readings.everyTable(unseen.why()));
            }
        }
        return CompletableFuture.allOf(asked.stream().map(Asked::reading).toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> addUp(asked, keys, read));
    }

    private Asked ask(LoadReads.Query query, Route route) {
        String server = query.place().server();
        StatementShape shape = shared.readings().shapeOf(query.sql()).orElse(null);
        if (server == null || shape == null || shape.text().isEmpty()) {
            Reading reading = server == null
                    ? Reading.unknown(0, Scope.ELSEWHERE, "A load reads a database that is not MySQL or MariaDB.")
                    : Readings.everyTable("A statement is too long, or has a quote or comment that cannot be read.");
            return new Asked(KeysOfLoad.Run.OF_NO_STATEMENT, completedFuture(reading));
        }
        return new Asked(
                new KeysOfLoad.Run(shape.slots(), query.parameters()),
                shared.readings()
                        .of(
                                route == Route.REPLICA ? "" : server,
                                query.place().schema(),
                                filter,
                                shape.text(),
                                waitLimit));
    }

    private TablesRead addUp(List<Asked> asked, KeysOfLoad keys, TablesRead read) {
        for (Asked each : asked) {
            Reading reading = each.reading().join();
            widen(read, reading);
            boolean isPrecise = true;
            for (Reading.Use use : reading.uses()) {
                if (!isIgnored(use.table())) {
                    boolean isCovered = use.keyParameters() != null && keys.areIn(each.run(), use.keyParameters());
                    seen.noteUse(use, isCovered);
                    if (!isCovered) {
                        isPrecise = false;
                        use.changes()
                                .forEach(change -> read.add(Tables.key(change).first()));
                    }
                }
            }
            if (!isPrecise) {
                reading.advice().stream()
                        .filter(advice -> keys.seemToBeIn(each.run(), advice.keyParameters()))
                        .forEach(seen::noteAdvice);
            }
        }
        if (read.hasTooManyChanges()) {
            widen(read, Readings.everyTable("A load reads over " + TablesRead.MAX_CHANGES + " tables."));
        }
        if (asked.stream().anyMatch(each -> each.reading().join().scope() == Scope.ELSEWHERE)) {
            stats.record(Event.LAGGING_LOAD);
        }
        return read;
    }

    private boolean isIgnored(String table) {
        return settings.ignoredTables().contains(table)
                || settings.ignoredTables().contains(table.substring(table.indexOf('.') + 1));
    }

    private void widen(TablesRead read, Reading reading) {
        read.widenTo(reading.scope());
        if (!reading.why().isEmpty() && seen.noteUnknown(reading.scope(), reading.why())) {
            LOG.warn(
                    "Some values of cache '{}' {}. {}",
                    settings.name(),
                    reading.scope() == Scope.ELSEWHERE
                            ? "are kept only for maxStaleness, since no daemon follows what they are loaded from"
                            : "are ended by a change to any table",
                    reading.why());
        }
    }
}
