package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.TableName;
import java.sql.SQLException;

/** Tells whether a query of a table would have to wait, as behind {@code LOCK TABLES} or DDL that is itself waiting. */
public final class TableLocks {
    /** MySQL's least wait for a lock is a second, so its probe has a time limit instead. MariaDB's waits for none. */
    private static final String MYSQL_PROBE_LIMIT = "/*+ MAX_EXECUTION_TIME(20) */ ";

    /** On a busy MySQL, a single probe can pass its limit with no lock in its way. */
    private static final int MYSQL_PROBES = 3;

    private TableLocks() {}

    /** Selects no rows from the table, and gives up at once if that is blocked. */
    public static boolean isLocked(PrimaryConnection primary, TableName table) throws SQLException {
        boolean isMariaDb = primary.server().mariaDb();
        // The function keeps the answer out of MariaDB's query cache, which takes no lock.
        String probe = (isMariaDb ? "SET STATEMENT lock_wait_timeout = 0 FOR SELECT " : "SELECT " + MYSQL_PROBE_LIMIT)
                + "CONNECTION_ID() FROM " + table.quoted() + " LIMIT 0";
        for (int left = isMariaDb ? 1 : MYSQL_PROBES; left > 0; left--) {
            try {
                Sql.rows(primary.connection(), probe);
                return false;
            } catch (SQLException e) {
                if (e.getErrorCode() != MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT
                        && e.getErrorCode() != MysqlErrorNumbers.ER_QUERY_TIMEOUT) {
                    throw e;
                }
            }
        }
        return true;
    }
}
