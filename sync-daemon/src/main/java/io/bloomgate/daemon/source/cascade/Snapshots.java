package io.bloomgate.daemon.source.cascade;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.cascade.ChildSearch.Abandoned;
import io.bloomgate.daemon.source.inspect.Database;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.daemon.source.inspect.Server;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps two snapshots, and renews them in turn, so that one is from just before whatever delete the stream brings next.
 * For one thread.
 */
public final class Snapshots implements AutoCloseable {
    /** A stream that lags further behind gets none. An old snapshot keeps the server from purging old rows. */
    private static final Duration MAX_AGE = Duration.ofSeconds(5);

    private static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(1);
    private static final Duration STATEMENT_LIMIT = Duration.ofSeconds(2);

    private final Database database;
    private final Server server;

    /** The newest first. */
    private final Deque<Snapshot> open = new ArrayDeque<>();

    private long connectsFrom = System.nanoTime();
    private String whyNone = "the stream had only just connected";

    public Snapshots(Database database, Server server) {
        this.database = database;
        this.server = server;
    }

    /** The time before which every change is in all open snapshots, if there are any. */
    public Optional<Long> allHaveUpTo() {
        return Optional.ofNullable(open.peekLast()).map(oldest -> oldest.hasUpTo);
    }

    /**
     * Takes a snapshot if the newest has grown old.
     *
     * @param searched a place up to which every delete has been searched
     * @param visible every change that the settle clock has dated earlier is visible
     */
    public void renewIfDue(BinlogPosition searched, long visible) {
        Snapshot newest = open.peekFirst();
        if (newest != null && newest.age().compareTo(RENEWAL_INTERVAL) < 0) {
            return;
        }
        boolean oldestIsSpare = newest != null && open.size() > 1 && !searched.isBefore(newest.end);
        if (oldestIsSpare || (newest != null && open.getLast().age().compareTo(MAX_AGE) > 0)) {
            take(open.removeLast().primary, visible);
        } else if (open.size() < 2 && System.nanoTime() - connectsFrom >= 0) {
            connectsFrom = System.nanoTime() + RENEWAL_INTERVAL.toNanos();
            take(null, visible);
        }
    }

    private void take(@Nullable Primary reused, long visible) {
        Primary primary = reused;
        try {
            if (primary == null) {
                primary = database.connectTo(server);
                primary.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                primary.limitStatements(STATEMENT_LIMIT);
            }
            open.addFirst(new Snapshot(primary, visible));
            whyNone = "no snapshot was old enough";
        } catch (SQLException | RuntimeException e) {
            whyNone = "no snapshot could be taken. " + database.explain(e);
            if (primary != null) {
                primary.closeQuietly();
            }
        }
    }

    /** {@code end}: of the binlog, after the search. */
    public record Found(ChildSearch.Reached reached, BinlogPosition end) {}

    public Found run(ChildSearch search) throws Abandoned {
        Snapshot snapshot = open.stream()
                .filter(each -> !search.before().isBefore(each.end))
                .findFirst()
                .orElseThrow(() -> new Abandoned(whyNone));
        if (search.recentSince() > snapshot.hasUpTo) {
            throw new Abandoned("the rows that were written just before are not all known");
        }
        try {
            return new Found(search.run(snapshot), snapshot.primary.end());
        } catch (SQLException | RuntimeException e) {
            // It may hold a metadata lock.
            open.remove(snapshot);
            snapshot.primary.closeQuietly();
            throw new Abandoned("its children could not be looked up. " + database.explain(e));
        }
    }

    /** Snapshots can be taken again afterwards. */
    @Override
    public void close() {
        open.forEach(snapshot -> snapshot.primary.closeQuietly());
        open.clear();
    }
}
