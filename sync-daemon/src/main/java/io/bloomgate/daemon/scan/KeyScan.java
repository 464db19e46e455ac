package io.bloomgate.daemon.scan;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.inspect.Inspector;
import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Sql;
import io.bloomgate.daemon.inspect.Table;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's keys in short statements, with no lock and no lasting snapshot.
 *
 * <p>A commit is in the binlog before a {@code SELECT} sees it: briefly as a rule, but for any length of time under
 * semi-synchronous replication or XA. The stream may have passed such a row before the scan began. So each range is
 * read twice: first uncommitted, which sees that row, then committed, which sees rows whose delete may yet roll back.
 */
final class KeyScan {
    private static final int KEYS_PER_RANGE = 50_000;
    private static final Duration STATEMENT_LIMIT = Duration.ofMinutes(10);
    /** Overrides a {@code sql_select_limit}, which would cut a result short in silence. */
    private static final long NO_LIMIT = Long.MAX_VALUE;

    private final Connection connection;
    private final Table table;
    private final String column;

    KeyScan(Primary primary, Table table) throws SQLException {
        if (!primary.server().equals(table.server())) {
            throw new SQLException("another server answers than the one that is streamed from");
        }
        this.connection = primary.connection();
        this.table = table;
        this.column = TableName.quote(table.key().name());
        connection.setNetworkTimeout(Runnable::run, (int) STATEMENT_LIMIT.toMillis());
    }

    long count() throws SQLException {
        connection.setTransactionIsolation(TRANSACTION_READ_UNCOMMITTED);
        String sql = "SELECT COUNT(" + column + ") FROM " + table.name().quoted();
        return Long.parseLong(Sql.rows(connection, sql).get(0).get(0));
    }

    boolean exists(byte[] key) throws SQLException {
        String sql = "SELECT 1 FROM " + table.name().quoted() + " WHERE " + column + " = ? LIMIT 1";
        return !Sql.rows(connection, sql, table.key().parameter(key)).isEmpty();
    }

    /** Every key goes to at least one of the two. Either may throw to end the scan. */
    void scan(Consumer<byte[]> committed, Consumer<byte[]> uncommitted) throws SQLException {
        if (!Inspector.keyIsIndexed(connection, table)) {
            // Each range would cost a pass over the whole table.
            read(TRANSACTION_READ_UNCOMMITTED, null, null, " LIMIT " + NO_LIMIT, uncommitted);
            read(TRANSACTION_READ_COMMITTED, null, null, " LIMIT " + NO_LIMIT, committed);
            return;
        }
        String inOrder = " ORDER BY " + column + " LIMIT ";
        byte[] after = null;
        do {
            Deque<byte[]> dirty = new ArrayDeque<>();
            read(TRANSACTION_READ_UNCOMMITTED, after, null, inOrder + KEYS_PER_RANGE, dirty::add);
            byte[] through = dirty.size() < KEYS_PER_RANGE ? null : dirty.getLast();
            read(TRANSACTION_READ_COMMITTED, after, through, inOrder + NO_LIMIT, key -> {
                // The two reads mostly agree, and a key need be hashed only once.
                if (Arrays.equals(key, dirty.peek())) {
                    dirty.remove();
                }
                committed.accept(key);
            });
            dirty.forEach(uncommitted);
            after = through;
        } while (after != null);
    }

    private void read(
            int isolation, byte @Nullable [] after, byte @Nullable [] through, String tail, Consumer<byte[]> keys)
            throws SQLException {
        connection.setTransactionIsolation(isolation);
        String sql = "SELECT " + column + " FROM " + table.name().quoted() + " WHERE " + column
                + (after == null ? " IS NOT NULL" : " > ?") + (through == null ? "" : " AND " + column + " <= ?")
                + tail;
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            // The driver's sign to stream rows.
            statement.setFetchSize(Integer.MIN_VALUE);
            if (after != null) {
                statement.setObject(1, table.key().parameter(after));
            }
            if (through != null) {
                statement.setObject(after == null ? 1 : 2, table.key().parameter(through));
            }
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    keys.accept(table.key().fromScan(rows));
                }
            }
        }
    }
}
