package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.source.server.Sql;
import com.google.common.base.Stopwatch;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;

/**
 * The tables as they were at one moment, on a connection of its own. Taking another there ends this one.
 *
 * <p>A look-up takes its table's metadata lock. DDL would wait for that, and every other query behind the DDL. MySQL
 * gives the lock back at a rollback to a savepoint, but MariaDB only when the transaction ends. So a snapshot that has
 * been searched must be ended at once, and until then it waits for no other lock.
 */
final class Snapshot {
    /** Should the daemon freeze amid a search, the server ends the connection after this, and with it the locks. */
    private static final int SEARCH_IDLE_SECONDS = 2;

    final PrimaryConnection primary;

    /** It shows every change that the {@link ChangeClock} has dated earlier than this. */
    final long hasUpTo;

    /** It shows nothing that is logged beyond this. */
    final BinlogPosition end;

    final RowQuery.Source rows = new SharedRows(this::read);

    private final Stopwatch age = Stopwatch.createStarted();
    private boolean isSearched;

    Snapshot(PrimaryConnection primary, long visible) throws SQLException {
        this.primary = primary;
        this.hasUpTo = visible;
        Sql.execute(primary.connection(), "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY; SAVEPOINT taken;"
                + " SET SESSION wait_timeout = DEFAULT, lock_wait_timeout = 1");
        this.end = primary.end();
    }

    boolean isOlderThan(Duration limit) {
        return age.elapsed().compareTo(limit) > 0;
    }

    boolean isSearched() {
        return isSearched;
    }

    private List<LinkedRow> read(RowQuery query) throws SQLException {
        if (!isSearched) {
            isSearched = true;
            Sql.execute(primary.connection(), "SET SESSION wait_timeout = " + SEARCH_IDLE_SECONDS);
        }
        try {
            return query.runOn(primary.connection());
        } finally {
            // The rollback also fails if an error has ended the transaction, so no later look-up reads the present.
            Sql.execute(primary.connection(), "ROLLBACK TO taken" + (primary.server().mariaDb() ? "; SET SESSION lock_wait_timeout = 0" : ""));
        }
    }
}
