package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * A database connection that holds one snapshot after another.
 *
 * <p>A look-up takes its table's metadata lock. DDL would wait for that, and every other query behind the DDL. MySQL
 * gives the lock back at a rollback to a savepoint, but MariaDB only when the transaction ends. So a snapshot that has
 * been searched must be ended at once, and until then it waits for no other lock.
 */
final class SnapshotConnection implements Snapshots.Connection {
    /** Should the daemon freeze amid a search, the server ends the connection after this, and with it the locks. */
    private static final int SEARCH_IDLE_SECONDS = 2;

    private final PrimaryConnection primary;
    private boolean isSetUp;
    private boolean isSearched;

    SnapshotConnection(PrimaryConnection primary) {
        this.primary = primary;
    }

    @Override
    public BinlogPosition takeSnapshot() throws SQLException {
        if (!isSetUp) {
            primary.connection().setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            primary.limitStatements(PresentRows.STATEMENT_LIMIT);
            isSetUp = true;
        }
        isSearched = false;
        execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY; SAVEPOINT taken;"
                + " SET SESSION wait_timeout = DEFAULT, lock_wait_timeout = 1");
        return primary.end();
    }

    @Override
    public boolean isSearched() {
        return isSearched;
    }

    @Override
    public List<LinkedRow> rows(RowQuery query) throws SQLException {
        if (!isSearched) {
            isSearched = true;
            execute("SET SESSION wait_timeout = " + SEARCH_IDLE_SECONDS);
        }
        try {
            return query.runOn(primary.connection());
        } finally {
            // The rollback also fails if an error has ended the transaction, so no later look-up reads the present.
            execute("ROLLBACK TO taken" + (primary.server().mariaDb() ? "; SET SESSION lock_wait_timeout = 0" : ""));
        }
    }

    @Override
    public void close() {
        primary.closeQuietly();
    }

    private void execute(String sql) throws SQLException {
        Sql.execute(primary.connection(), sql);
    }
}
