package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * Overrides the settings that a session inherits, globally or from {@code init_connect}, that would change its results.
 */
public final class SessionSettings {
    private static final String UNLIMITED = Long.toUnsignedString(-1);
    private static final String ON_EVERY_SERVER = String.join(
            ", ",
            // Other modes leave foreign keys out of SHOW CREATE TABLE, quote names differently, or pad CHAR keys.
            // Without this mode, a scan could not write a key such as February 31 in a condition.
            "sql_mode = 'ALLOW_INVALID_DATES'",
            "sql_quote_show_create = 1",
            // A limit would silently cut results short, even the lists of tables and columns.
            "sql_select_limit = " + UNLIMITED,
            // A limit would make the server refuse a scan.
            "max_join_size = " + UNLIMITED,
            // A sort ignores the rest of a longer key, and a scan would then skip keys between its ranges.
            "max_sort_length = 65536",
            // In a long transaction, a scan would read an old snapshot, and hold up DDL.
            "autocommit = 1",
            "completion_type = 'NO_CHAIN'");
    private static final String ON_MARIADB = "max_statement_time = 0";
    /** A secondary engine, such as HeatWave, answers from a copy of the table. */
    private static final String ON_MYSQL = "max_execution_time = 0, use_secondary_engine = OFF";

    private SessionSettings() {}

    public static void apply(Connection connection, boolean mariaDb) throws SQLException {
        Sql.execute(connection, "SET SESSION " + ON_EVERY_SERVER + ", " + (mariaDb ? ON_MARIADB : ON_MYSQL));
        // Ends a transaction that init_connect has begun.
        Sql.execute(connection, "COMMIT");
    }

    /** Makes a statement fail after waiting one second for a locked table, which is the least that MySQL allows. */
    public static void limitLockWaits(Connection connection) throws SQLException {
        Sql.execute(connection, "SET SESSION lock_wait_timeout = 1");
    }

    /**
     * Makes {@code information_schema} list the key column that MySQL or Alibaba's RDS adds to a table without one,
     * since row events contain it. Few servers have these variables and only an inspection needs them, so
     * {@link #apply} omits them.
     */
    public static void showGeneratedKeys(Connection connection) throws SQLException {
        for (List<String> off : Sql.rows(
                connection,
                "SHOW SESSION VARIABLES WHERE Value = 'OFF' AND Variable_name IN"
                        + " ('show_gipk_in_create_table_and_information_schema', 'show_ipk_info')")) {
            try {
                Sql.execute(connection, "SET SESSION " + off.get(0) + " = ON");
            } catch (SQLException e) {
                // Going on is safe: if a table has such a column, its row events will not match the inspection.
                if (e.getErrorCode() != MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR) {
                    throw e;
                }
            }
        }
    }
}
