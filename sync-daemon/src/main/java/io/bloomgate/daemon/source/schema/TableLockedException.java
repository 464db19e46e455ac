package io.bloomgate.daemon.source.schema;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A table could not be inspected, because another session has locked it. The connection still works. */
public final class TableLockedException extends SQLException {
    private static final long serialVersionUID = 1L;

    private TableLockedException(TableName table) {
        super("another session has locked the table " + table);
    }

    /** Runs a statement that may wait for a lock on the table. */
    static List<List<String>> rowsOf(Connection connection, String sql, TableName table) throws SQLException {
        try {
            return Sql.rows(connection, sql);
        } catch (SQLException e) {
            throw e.getErrorCode() == MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT ? new TableLockedException(table) : e;
        }
    }
}
