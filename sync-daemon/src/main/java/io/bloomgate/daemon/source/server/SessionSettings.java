package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Overrides what a session inherits, from global settings or {@code init_connect}, that would change its results. */
public final class SessionSettings {
    private static final String UNLIMITED = Long.toUnsignedString(-1);
    private static final String ON_EVERY_SERVER = String.join(
            ", ",
            // Other modes leave foreign keys out of SHOW CREATE TABLE, quote names differently, or pad CHAR keys.
            // Without this one, a scan could not name a key such as February 31.
            "sql_mode = 'ALLOW_INVALID_DATES'",
            "sql_quote_show_create = 1",
            // It cuts results short in silence, lists of tables and columns too.
            "sql_select_limit = " + UNLIMITED,
            // It would fail a scan.
            "max_join_size = " + UNLIMITED,
            // A sort ignores the rest of a longer key, and a scan would then skip keys between its ranges.
            "max_sort_length = 65536",
            // In a lasting transaction, a scan would read an old snapshot, and hold up DDL.
            "autocommit = 1",
            "completion_type = 'NO_CHAIN'");
    private static final String ON_MARIADB = "max_statement_time = 0";
    /** A secondary engine, such as HeatWave, answers from a copy of the table. */
    private static final String ON_MYSQL = "max_execution_time = 0, use_secondary_engine = OFF";

    private SessionSettings() {}

    public static void apply(Connection connection, boolean mariaDb) throws SQLException {
        try (Statement session = connection.createStatement()) {
            session.execute("SET SESSION " + ON_EVERY_SERVER + ", " + (mariaDb ? ON_MARIADB : ON_MYSQL));
            // Ends a transaction that init_connect has begun.
            session.execute("COMMIT");
        }
    }

    /** A table that another session has locked then fails a statement after a second, the least that MySQL allows. */
    public static void limitLockWaits(Connection connection) throws SQLException {
        try (Statement session = connection.createStatement()) {
            session.execute("SET SESSION lock_wait_timeout = 1");
        }
    }

    /**
     * Has the catalogue list the key column that MySQL or Alibaba's RDS adds to a table without one, since row events
     * hold it. Few servers have these switches and only an inspection needs them, so {@link #apply} leaves them out.
     */
    public static void showGeneratedKeys(Connection connection) throws SQLException {
        for (List<String> off : Sql.rows(
                connection,
                "SHOW SESSION VARIABLES WHERE Value = 'OFF' AND Variable_name IN"
                        + " ('show_gipk_in_create_table_and_information_schema', 'show_ipk_info')")) {
            try (Statement session = connection.createStatement()) {
                session.execute("SET SESSION " + off.get(0) + " = ON");
            } catch (SQLException e) {
                // Most tables have no such column, and the stream distrusts one whose rows show that it has.
                if (e.getErrorCode() != MysqlErrorNumbers.ER_SPECIFIC_ACCESS_DENIED_ERROR) {
                    throw e;
                }
            }
        }
    }
}
