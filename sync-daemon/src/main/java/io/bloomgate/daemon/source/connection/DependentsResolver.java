package io.bloomgate.daemon.source.connection;

import com.google.common.base.Stopwatch;
import io.bloomgate.daemon.config.RootCause;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.PresentRows;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.dependents.Snapshots;
import io.bloomgate.daemon.source.dispatch.DependentsQueue;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.FilterStep;
import io.bloomgate.daemon.source.dispatch.Subscription;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the searches of all filters' {@link DependentsQueue}s on one server, in rounds. The filters of a round share
 * each look-up that they have in common. A search whose table is locked is put back at once, and so delays no other.
 */
final class DependentsResolver implements AutoCloseable {
    /** The pause after a round. It lets changes gather, so that a stream of them does not keep the database busy. */
    static final Duration PAUSE = Duration.ofMillis(10);

    /** With no new changes, rounds still run this often: they retry blocked searches and renew the snapshots. */
    static final Duration INTERVAL = Duration.ofMillis(200);

    private static final Logger LOG = LoggerFactory.getLogger(DependentsResolver.class);

    /** A shorter lock, as of an instant {@code ALTER}, is not worth a line in the log. */
    private static final Duration NOTABLE_WAIT = Duration.ofSeconds(1);

    private static final Duration CONNECTION_CHECK_INTERVAL = Duration.ofSeconds(1);

    private final Database database;
    private final EventDispatcher dispatcher;
    private final PresentRows present;
    private final Snapshots snapshots;

    /** A filter's stopwatch is stopped once its wait has been logged. */
    private final Map<Subscription, Stopwatch> blockedFor = new HashMap<>();

    private long nextConnectionCheck = System.nanoTime();

    DependentsResolver(Database database, ServerInfo server, EventDispatcher dispatcher) {
        this.database = database;
        this.dispatcher = dispatcher;
        this.present = new PresentRows(database, server);
        this.snapshots = new Snapshots(database, server);
    }

    void runRound() throws InterruptedException {
        // The stream's place is read first, so that each delete before it is among those that are taken.
        boolean maySearchSnapshots =
                snapshots.maySearch(dispatcher.progress().reached().position());
        long visible = dispatcher.visibility().visible();
        Map<Subscription, DependentSearch> searches = dispatcher.takeSearches();
        if (maySearchSnapshots) {
            searchSnapshots(searches, visible);
        }
        // A table may have been locked while the snapshot was searched.
        present.forget();
        // Those with nothing left to look up come first, so that they wait for no other filter's joins.
        List<Map.Entry<Subscription, DependentSearch>> inOrder = searches.entrySet().stream()
                .sorted(Comparator.comparing(search -> search.getValue().needs(Link.Kind.JOIN)))
                .toList();
        for (Map.Entry<Subscription, DependentSearch> search : inOrder) {
            searchPresent(search.getKey(), search.getValue());
        }
        present.forget();
        keepConnections(visible);
        dispatcher.dropRowsBefore(snapshots.allHaveUpTo().orElse(visible));
    }

    /** Whatever may wait is done before the first look-up, since DDL waits for the snapshot from then on. */
    private void searchSnapshots(Map<Subscription, DependentSearch> searches, long visible) {
        Map<DependentSearch, RecentRows.Copy> ready = new LinkedHashMap<>();
        List<DependentSearch> blocked = new ArrayList<>();
        searches.forEach((subscription, search) -> {
            try {
                if (search.needs(Link.Kind.CASCADE)) {
                    present.checkReadable(search.tablesToRead(Link.Kind.CASCADE));
                    ready.put(search, dispatcher.recentRowsOf(subscription));
                }
            } catch (SQLException locked) {
                blocked.add(search);
            }
        });
        ready.forEach(snapshots::search);
        snapshots.endRound(blocked, visible);
    }

    private void searchPresent(Subscription subscription, DependentSearch search) throws InterruptedException {
        DependentsQueue queue = subscription.dependents();
        FilterStep outcome;
        try {
            present.search(search);
            // This also keeps an abandoned search from clearing the entries while their table is locked.
            present.checkReadable(search.tablesToRead(Link.Kind.CASCADE));
            BinlogPosition end = search.isOver() ? present.end() : null;
            outcome = end == null ? () -> queue.putBack(search, false) : () -> queue.finish(search, end);
            logEndOfWait(subscription);
        } catch (SQLException e) {
            outcome = () -> queue.putBack(search, true);
            logLongWait(subscription, e);
        }
        dispatcher.answer(subscription, outcome);
    }

    private void logLongWait(Subscription subscription, SQLException cause) {
        Stopwatch wait = blockedFor.computeIfAbsent(subscription, unused -> Stopwatch.createStarted());
        if (wait.isRunning() && wait.elapsed().compareTo(NOTABLE_WAIT) > 0) {
            wait.stop();
            LOG.warn(
                    "Evictions of filter '{}' are waiting, and its values are served unconfirmed: {}",
                    subscription.spec().filter(),
                    database.about(RootCause.of(cause)));
        }
    }

    private void logEndOfWait(Subscription subscription) {
        Stopwatch wait = blockedFor.remove(subscription);
        if (wait != null && !wait.isRunning()) {
            LOG.info(
                    "Evictions of filter '{}' go on again.", subscription.spec().filter());
        }
    }

    private void keepConnections(long visible) {
        boolean needsSnapshots = dispatcher.looksUp(Link.Kind.CASCADE);
        if (!needsSnapshots && !dispatcher.looksUp(Link.Kind.JOIN)) {
            present.close();
        } else if (System.nanoTime() - nextConnectionCheck >= 0) {
            nextConnectionCheck = System.nanoTime() + CONNECTION_CHECK_INTERVAL.toNanos();
            present.stayConnected();
        }
        if (needsSnapshots) {
            snapshots.openMissing(visible);
        } else {
            snapshots.close();
        }
    }

    @Override
    public void close() {
        present.close();
        snapshots.close();
    }
}
