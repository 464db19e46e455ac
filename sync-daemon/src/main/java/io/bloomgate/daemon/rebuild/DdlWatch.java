package io.bloomgate.daemon.rebuild;

import com.google.common.base.Stopwatch;
import com.mysql.cj.jdbc.JdbcConnection;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.daemon.source.server.TableLocks;
import io.bloomgate.daemon.threads.Job;
import io.bloomgate.daemon.threads.Workers;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a scan's statement when DDL waits for it.
 *
 * <p>A statement holds its table's metadata lock until the server has sent its last row. DDL waits for that lock, and
 * every later query waits behind the DDL. The daemon's account may not see who waits, so it asks for the lock itself:
 * while a statement lasts, a second connection keeps selecting no rows from the same table. If that would have to wait,
 * so do the application's queries, and the scan's connection is killed. An account needs no grant to kill its own.
 */
final class DdlWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DdlWatch.class);

    /** Only a statement that lasts longer than this is watched, so a short one costs no second connection. */
    private static final Duration INTERVAL = Duration.ofMillis(50);

    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);

    // The columns of SHOW PROCESSLIST.
    private static final int ID = 0;
    private static final int STATE = 6;
    private static final int STATEMENT = 7;

    interface Read {
        void run() throws SQLException;
    }

    /**
     * A connection whose statements can be watched.
     *
     * @param driver the unwrapped connection, since the data source's wrapper does not pass {@code abort} on
     */
    record Watched(String id, Connection driver) {
        static Watched of(Connection connection) throws SQLException {
            return new Watched(
                    Sql.rows(connection, "SELECT CONNECTION_ID()").get(0).get(0),
                    connection.unwrap(JdbcConnection.class));
        }
    }

    /** Whichever thread sets {@code isOver} first decides the outcome, so a killed statement never counts as done. */
    private record Running(Watched connection, TableName table, Stopwatch time, AtomicBoolean isOver) {}

    private final Shards.Shard shard;
    private final Workers workers = new Workers();
    private final Job probes = workers.job(Duration.ZERO, this::check);
    private volatile @Nullable Running running;

    // Only the probing job uses these.
    private @Nullable PrimaryConnection prober;
    private long pausedUntil = System.nanoTime();
    private boolean hasWarned;

    DdlWatch(Shards.Shard shard) {
        this.shard = shard;
        probes.wakeEvery(INTERVAL);
    }

    /**
     * Returns false if the statement was ended for DDL. Its rows may then be incomplete, and its connection is lost.
     */
    boolean completes(Watched connection, TableName table, Read statement) throws SQLException {
        AtomicBoolean isOver = new AtomicBoolean();
        running = new Running(connection, table, Stopwatch.createStarted(), isOver);
        try {
            statement.run();
            return !isOver.getAndSet(true);
        } catch (SQLException | RuntimeException e) {
            if (!isOver.getAndSet(true) || e instanceof CancellationException) {
                throw e;
            }
            return false;
        } finally {
            running = null;
        }
    }

    private void check() {
        Running statement = running;
        if (statement == null
                || statement.time().elapsed().compareTo(INTERVAL) < 0
                || System.nanoTime() - pausedUntil < 0) {
            return;
        }
        Watched connection = statement.connection();
        TableName table = statement.table();
        try {
            PrimaryConnection asking = connected();
            if (TableLocks.isLocked(asking, table)
                    && holdsLock(asking, connection, table)
                    && !statement.isOver().getAndSet(true)) {
                LOG.info("A scan of {} gives way to DDL or a lock, and will repeat its statement.", table);
                kill(asking, connection);
            }
        } catch (SQLException | RuntimeException e) {
            disconnect();
            pausedUntil = System.nanoTime() + PAUSE_AFTER_FAILURE.toNanos();
            if (!hasWarned) {
                hasWarned = true;
                LOG.warn(
                        "Cannot watch for DDL on {}, which may have to wait for a scan. This is tried each second. {}",
                        table,
                        shard.database().explain(e));
            }
        }
    }

    private PrimaryConnection connected() throws SQLException {
        if (prober == null) {
            prober = shard.database().connectTo(shard.inspection().server());
        }
        return prober;
    }

    /** False if the scan itself is waiting for the table, or the server has already sent all its rows. */
    private static boolean holdsLock(PrimaryConnection asking, Watched connection, TableName table)
            throws SQLException {
        return Sql.rows(asking.connection(), "SHOW FULL PROCESSLIST").stream()
                .anyMatch(session -> session.get(ID).equals(connection.id())
                        && session.get(STATEMENT).contains(table.quoted())
                        && !session.get(STATE).startsWith("Waiting for table"));
    }

    private static void kill(PrimaryConnection asking, Watched connection) throws SQLException {
        try {
            // KILL QUERY would not wake a statement that waits for room in its socket.
            Sql.execute(asking.connection(), "KILL CONNECTION " + Long.parseLong(connection.id()));
        } finally {
            // Otherwise the scan would first work through the rows that it has received, at its throttled pace.
            connection.driver().abort(Runnable::run);
        }
    }

    private void disconnect() {
        if (prober != null) {
            prober.closeQuietly();
            prober = null;
        }
    }

    /** Does not wait for a probe that is under way. */
    @Override
    public void close() {
        workers.stop();
        probes.cleanUp(this::disconnect);
    }
}
