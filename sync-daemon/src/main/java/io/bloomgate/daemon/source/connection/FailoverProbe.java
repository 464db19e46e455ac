package io.bloomgate.daemon.source.connection;

import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.RefusedConnections;
import io.bloomgate.daemon.threads.Workers;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * Keeps checking where the database's address leads, since a failover may move it and leave open connections on the old
 * primary. Each probe logs in fully, because a server blocks a host that breaks off too many connections.
 */
final class FailoverProbe implements AutoCloseable {
    /** Short enough that the next probe makes up for one that fails. */
    private static final Duration INTERVAL = FailoverGuard.VALIDITY.dividedBy(3);
    /** Probes overlap, so that one that hangs does not hold back the next. */
    private static final int MAX_UNDER_WAY = 3;

    private final Database database;
    private final PrimaryConnection primary;
    private final StatusConnection status;
    private final FailoverGuard guard;
    private final Consumer<BinlogGapException> onFailover;
    private final Semaphore underWay = new Semaphore(MAX_UNDER_WAY);
    private final Workers workers = new Workers();

    FailoverProbe(
            Database database,
            PrimaryConnection primary,
            StatusConnection status,
            FailoverGuard guard,
            Consumer<BinlogGapException> onFailover) {
        this.database = database;
        this.primary = primary;
        this.status = status;
        this.guard = guard;
        this.onFailover = onFailover;
    }

    /** Throws unless a first probe shows the same server. */
    void start() throws SQLException {
        probe();
        Workers.after(
                INTERVAL, () -> workers.job(Duration.ZERO, this::startProbe).wakeEvery(INTERVAL));
    }

    private void startProbe() {
        if (underWay.tryAcquire()) {
            workers.start(this::probeAndReport);
        }
    }

    private void probeAndReport() {
        try {
            probe();
        } catch (BinlogGapException failover) {
            onFailover.accept(failover);
        } catch (SQLException | RuntimeException e) {
            guard.failed(database.explain(e));
        } finally {
            underWay.release();
        }
    }

    private void probe() throws SQLException {
        try {
            connect();
        } catch (SQLException e) {
            if (!RefusedConnections.isOverLimit(e)) {
                throw e;
            }
            probeFullServer();
        }
    }

    /** A full server refuses a login without naming itself. If ours counts that refusal, the address leads to ours. */
    private void probeFullServer() throws SQLException {
        RefusedConnections before = status.ask(PrimaryConnection::refusedConnections);
        long beganAt = System.nanoTime();
        try {
            connect();
        } catch (SQLException e) {
            if (!status.ask(PrimaryConnection::refusedConnections).explains(e, before)) {
                throw e;
            }
            guard.confirmed(beganAt);
        }
    }

    private void connect() throws SQLException {
        long beganAt = System.nanoTime();
        if (!database.leadsTo(primary)) {
            throw new BinlogGapException(
                    "Another server now answers at " + database.url().address() + ".");
        }
        guard.confirmed(beganAt);
    }

    @Override
    public void close() {
        workers.stop();
        guard.failed("The stream has ended.");
    }
}
