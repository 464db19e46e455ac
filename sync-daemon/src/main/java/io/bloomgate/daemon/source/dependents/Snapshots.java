package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dependents.ChildSearch.Abandoned;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps two snapshots, and renews them in turn, so that the older is from just before whatever delete the stream brings
 * next. Searches use that one up, since only its end frees its locks. For one thread.
 */
public final class Snapshots implements AutoCloseable {
    /** A stream that lags further behind gets none. An old snapshot keeps the server from purging old rows. */
    private static final Duration MAX_AGE = Duration.ofSeconds(5);

    private static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(1);
    private static final Duration STATEMENT_LIMIT = Duration.ofSeconds(2);

    private final Database database;
    private final ServerInfo server;

    /** The newest first. */
    private final Deque<Snapshot> open = new ArrayDeque<>();

    private long connectsFrom = System.nanoTime();
    private String whyNone = "the stream had only just connected";

    public Snapshots(Database database, ServerInfo server) {
        this.database = database;
        this.server = server;
    }

    /** The time before which every change is in all open snapshots, if there are any. */
    public Optional<Long> allHaveUpTo() {
        return Optional.ofNullable(open.peekLast()).map(oldest -> oldest.hasUpTo);
    }

    /**
     * Whether the older snapshot may be used up. Until the stream has come to the newer, it may bring more deletes that
     * need the older.
     *
     * @param streamed a place up to which the stream has brought every delete
     */
    public boolean maySearch(BinlogPosition streamed) {
        return open.size() < 2 || !streamed.isBefore(open.getFirst().end) || isOldestTooOld();
    }

    private boolean isOldestTooOld() {
        return open.getLast().age().compareTo(MAX_AGE) > 0;
    }

    private boolean isRenewalDue() {
        return open.size() == 2
                ? open.getFirst().age().compareTo(RENEWAL_INTERVAL) >= 0
                : !open.isEmpty() && isOldestTooOld();
    }

    /** {@code visible}: every change that the settle clock has dated earlier is visible. */
    public void openMissing(long visible) {
        while (open.size() < 2 && System.nanoTime() - connectsFrom >= 0) {
            take(null, visible);
        }
    }

    /** Null if that has failed. */
    private @Nullable Snapshot take(@Nullable PrimaryConnection reused, long visible) {
        PrimaryConnection primary = reused;
        try {
            if (primary == null) {
                primary = database.connectTo(server);
                primary.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
                primary.limitStatements(STATEMENT_LIMIT);
            }
            open.addFirst(new Snapshot(primary, visible));
            whyNone = "no snapshot was old enough";
            return open.getFirst();
        } catch (SQLException | RuntimeException e) {
            connectsFrom = System.nanoTime() + RENEWAL_INTERVAL.toNanos();
            whyNone = "no snapshot could be taken. " + database.explain(e);
            if (primary != null) {
                primary.closeQuietly();
            }
            return null;
        }
    }

    /** What has come of a search. */
    public sealed interface Outcome {}

    /** {@code end}: of the binlog, after the search. */
    public record Found(ChildSearch.Reached reached, BinlogPosition end) implements Outcome {}

    /** The children cannot all be found. */
    public record Failed(String reason) implements Outcome {}

    /**
     * Runs the searches on the older snapshot, and renews it if there were any or it is time. No lock is left when this
     * returns. {@link #maySearch} must have been true before they were taken.
     */
    public <K> Map<K, Outcome> run(Map<K, ChildSearch> searches, long visible) {
        if (searches.isEmpty() && !isRenewalDue()) {
            return Map.of();
        }
        Map<K, Outcome> outcomes = new LinkedHashMap<>();
        Map<K, ChildSearch.Reached> reached = new LinkedHashMap<>();
        searches.forEach((key, search) -> {
            try {
                reached.put(key, run(search));
            } catch (Abandoned e) {
                outcomes.put(key, new Failed(String.valueOf(e.getMessage())));
            }
        });
        Snapshot next = open.isEmpty() ? null : take(open.removeLast().primary, visible);
        reached.forEach(
                (key, rows) -> outcomes.put(key, next == null ? new Failed(whyNone) : new Found(rows, next.end)));
        return outcomes;
    }

    private ChildSearch.Reached run(ChildSearch search) throws Abandoned {
        Snapshot snapshot = open.peekLast();
        if (snapshot == null || search.before().isBefore(snapshot.end)) {
            throw new Abandoned(whyNone);
        }
        if (search.recentSince() > snapshot.hasUpTo) {
            throw new Abandoned("the rows that were written just before are not all known");
        }
        try {
            return search.run(snapshot);
        } catch (SQLException | RuntimeException e) {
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
