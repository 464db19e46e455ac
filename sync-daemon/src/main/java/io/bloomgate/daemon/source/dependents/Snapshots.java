package io.bloomgate.daemon.source.dependents;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.common.collect.Iterables;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tables as they were before a delete cascaded. For one thread at a time.
 *
 * <p>It keeps two snapshots and renews them in turn, so that the older is from just before whatever delete the stream
 * brings next. A round of searches uses that one up, since only its end frees its locks. If the only searches that need
 * it are waiting for a locked table, it is set aside for them, and another takes its turn.
 */
public final class Snapshots implements AutoCloseable {
    // An old snapshot keeps the server from purging old rows, so neither a lagging stream nor a lock may keep one long.
    private static final Duration MAX_AGE = Duration.ofSeconds(5);
    private static final Duration MAX_AGE_SET_ASIDE = Duration.ofSeconds(60);
    private static final int MAX_SET_ASIDE = 2;

    private static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(1);

    /** Holds one snapshot of the tables at a time, and reads rows from it. */
    public interface Connection extends RowQuery.Source {
        /** Ends the last snapshot and takes another. It shows nothing that is logged beyond the place returned. */
        BinlogPosition takeSnapshot() throws SQLException;

        /** Whether rows have been read from the present snapshot. */
        boolean isSearched();

        void close();
    }

    /** Opens connections to the server that is streamed from. */
    public interface Connector {
        Connection open() throws SQLException;
    }

    /** {@code hasUpTo}: it shows every change that the {@link ChangeClock} has dated earlier than this. */
    private record Snapshot(
            Connection connection, long hasUpTo, BinlogPosition end, RowQuery.Source rows, Stopwatch age) {
        boolean isOlderThan(Duration limit) {
            return age.elapsed().compareTo(limit) > 0;
        }

        boolean isSearched() {
            return connection.isSearched();
        }
    }

    private final Connector connector;
    private final Function<Throwable, String> explain;
    private final Ticker ticker;

    // Both have the newest first.
    private final Deque<Snapshot> inTurn = new ArrayDeque<>();
    private final Deque<Snapshot> setAside = new ArrayDeque<>();

    private long connectsFrom;
    private String whyNone = "the stream had only just connected";

    public Snapshots(Database database, ServerInfo server) {
        this(() -> new SnapshotConnection(database.connectTo(server)), database::explain, Ticker.systemTicker());
    }

    /** {@code explain}: words a failure for the log. */
    public Snapshots(Connector connector, Function<Throwable, String> explain, Ticker ticker) {
        this.connector = connector;
        this.explain = explain;
        this.ticker = ticker;
        this.connectsFrom = ticker.read();
    }

    /** The time before which every change is in all open snapshots, if there are any. */
    public Optional<Long> allHaveUpTo() {
        return Stream.concat(older(), setAside.stream())
                .map(snapshot -> snapshot.hasUpTo)
                .min(Long::compare);
    }

    /**
     * Whether the older snapshot may be used up. Until the stream has come to the newer, it may bring more deletes that
     * need the older.
     *
     * @param streamed a place up to which the stream has brought every delete
     */
    public boolean maySearch(BinlogPosition streamed) {
        return inTurn.size() < 2
                || !streamed.isBefore(inTurn.getFirst().end)
                || inTurn.getLast().isOlderThan(MAX_AGE);
    }

    /**
     * Runs the search's cascades, or abandons it. {@link #endRound} must follow at once.
     *
     * @param recent the rows that gained a parent too late for a snapshot to show it
     */
    public void search(DependentSearch search, RecentRows.Copy recent) {
        Snapshot snapshot = firstBefore(search, Stream.concat(older(), setAside.stream()));
        if (snapshot == null) {
            search.abandon(whyNone);
        } else if (recent.completeSince() > snapshot.hasUpTo) {
            search.abandon(
                    "it came just after a reconnect, DDL or a bulk load, when deleted children cannot be traced");
        } else {
            try {
                search.run(Link.Kind.CASCADE, recent.addedTo(snapshot.rows));
            } catch (SQLException | RuntimeException e) {
                search.abandon("those could not be looked up. " + explain.apply(e));
            }
        }
    }

    private Stream<Snapshot> older() {
        return Stream.ofNullable(inTurn.peekLast());
    }

    private static @Nullable Snapshot firstBefore(DependentSearch search, Stream<Snapshot> candidates) {
        return candidates
                .filter(snapshot -> !search.beforeDeletes().isBefore(snapshot.end))
                .findFirst()
                .orElse(null);
    }

    /**
     * Ends each snapshot that has been searched, so that no lock is left, and renews the older one if it is time.
     *
     * @param blocked the searches whose cascades wait for a locked table
     * @param visible every change that the {@link ChangeClock} has dated earlier is visible
     */
    public void endRound(List<DependentSearch> blocked, long visible) {
        List<@Nullable Snapshot> needed = new ArrayList<>();
        blocked.forEach(search -> needed.add(firstBefore(search, Stream.concat(setAside.stream(), older()))));
        Snapshot older = inTurn.peekLast();
        boolean hasRoom = inTurn.size() == 2 && setAside.size() < MAX_SET_ASIDE;
        if (older != null && !older.isSearched() && needed.contains(older) && hasRoom) {
            setAside.addFirst(inTurn.removeLast());
        } else if (older != null && (older.isSearched() || isRenewalDue())) {
            take(inTurn.removeLast().connection, visible);
        }
        for (Snapshot snapshot : List.copyOf(setAside)) {
            if (snapshot.isSearched() || !needed.contains(snapshot) || snapshot.isOlderThan(MAX_AGE_SET_ASIDE)) {
                setAside.remove(snapshot);
                release(snapshot, visible);
            }
        }
    }

    /** A lock often fills the server, which then has had no room for a snapshot in place of this one. */
    private void release(Snapshot snapshot, long visible) {
        if (inTurn.size() < 2) {
            take(snapshot.connection, visible);
        } else {
            snapshot.connection.close();
        }
    }

    private boolean isRenewalDue() {
        return inTurn.getFirst().isOlderThan(inTurn.size() == 2 ? RENEWAL_INTERVAL : MAX_AGE);
    }

    /** Opens snapshots until there are two, if the server has room for their connections. */
    public void openMissing(long visible) {
        while (inTurn.size() < 2 && ticker.read() - connectsFrom >= 0) {
            take(null, visible);
        }
    }

    private void take(@Nullable Connection reused, long visible) {
        Connection connection = reused;
        try {
            connection = connection == null ? connector.open() : connection;
            Stopwatch age = Stopwatch.createStarted(ticker);
            inTurn.addFirst(
                    new Snapshot(connection, visible, connection.takeSnapshot(), new SharedRows(connection), age));
            whyNone = "no snapshot was old enough";
        } catch (SQLException | RuntimeException e) {
            connectsFrom = ticker.read() + RENEWAL_INTERVAL.toNanos();
            whyNone = "no snapshot could be taken. " + explain.apply(e);
            if (connection != null) {
                connection.close();
            }
        }
    }

    /** Snapshots can be taken again afterwards. */
    @Override
    public void close() {
        Iterables.concat(inTurn, setAside).forEach(snapshot -> snapshot.connection.close());
        inTurn.clear();
        setAside.clear();
    }
}
