package io.bloomgate.daemon.scan;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Shards;
import io.bloomgate.daemon.inspect.Sql;
import io.bloomgate.daemon.inspect.Table;
import io.bloomgate.format.KeyHash;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * Reads a filter's keys in short statements, with no lock and no lasting snapshot.
 *
 * <p>A commit is in the binlog before a {@code SELECT} sees it: briefly as a rule, but for any length of time under
 * semi-synchronous replication or XA. The stream may have passed such a row before the scan began. So each range is
 * read twice: first uncommitted, which sees that row, then committed, which sees rows whose delete may yet roll back.
 */
final class KeyScan {
    private static final int KEYS_PER_RANGE = 50_000;
    private static final Duration STATEMENT_LIMIT = Duration.ofMinutes(10);
    /** Overrides a {@code sql_select_limit}, which would cut a result short in silence. */
    private static final String NO_LIMIT = " LIMIT " + Long.MAX_VALUE;

    private final Connection connection;
    private final Shards shards;

    KeyScan(Primary primary, Shards shards) throws SQLException {
        if (!primary.server().equals(shards.server())) {
            throw new SQLException("another server answers than the one that is streamed from");
        }
        this.connection = primary.connection();
        this.shards = shards;
        connection.setNetworkTimeout(Runnable::run, (int) STATEMENT_LIMIT.toMillis());
    }

    /** Counts rows, so a column that is not unique gets a filter with room to spare. */
    long count() throws SQLException {
        connection.setTransactionIsolation(TRANSACTION_READ_UNCOMMITTED);
        long rows = 0;
        for (Table table : shards.tables()) {
            String sql =
                    "SELECT COUNT(" + column(table) + ") FROM " + table.name().quoted();
            rows += Long.parseLong(Sql.rows(connection, sql).get(0).get(0));
        }
        return rows;
    }

    boolean exists(byte[] columnValue) throws SQLException {
        for (Table table : shards.tables()) {
            String sql = "SELECT 1 FROM " + table.name().quoted() + " WHERE " + column(table) + " = "
                    + table.key().valueLiteral(columnValue) + " LIMIT 1";
            if (!Sql.rows(connection, sql).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    /** Every key goes to at least one of the two. Either may throw to end the scan. */
    void scan(Consumer<KeyHash> committed, Consumer<KeyHash> uncommitted) throws SQLException {
        for (Table table : shards.tables()) {
            Consumer<byte[]> toCommitted = stored -> committed.accept(shards.hash(table, stored));
            Consumer<byte[]> toUncommitted = stored -> uncommitted.accept(shards.hash(table, stored));
            if (table.key().hasReliableOrder() && isIndexed(table)) {
                scanByRange(table, toCommitted, toUncommitted);
            } else {
                read(table, TRANSACTION_READ_UNCOMMITTED, NO_LIMIT, toUncommitted);
                read(table, TRANSACTION_READ_COMMITTED, NO_LIMIT, toCommitted);
            }
        }
    }

    /** Without an index, each range would cost a pass over the whole table. */
    private boolean isIndexed(Table table) throws SQLException {
        String sql = "SELECT 1 FROM information_schema.STATISTICS" + Sql.OF_TABLE
                + " AND COLUMN_NAME = ? AND SEQ_IN_INDEX = 1 AND SUB_PART IS NULL AND INDEX_TYPE = 'BTREE'";
        return !Sql.rows(
                        connection,
                        sql,
                        table.name().schema(),
                        table.name().table(),
                        table.key().name())
                .isEmpty();
    }

    private void scanByRange(Table table, Consumer<byte[]> committed, Consumer<byte[]> uncommitted)
            throws SQLException {
        String inOrder = " ORDER BY " + column(table);
        String after = "";
        boolean more = true;
        while (more) {
            Deque<byte[]> dirty = new ArrayDeque<>();
            read(table, TRANSACTION_READ_UNCOMMITTED, after + inOrder + " LIMIT " + KEYS_PER_RANGE, dirty::add);
            more = dirty.size() == KEYS_PER_RANGE;
            String last = more ? table.key().storedLiteral(dirty.getLast()) : "";
            String through = more ? " AND " + column(table) + " <= " + last : "";
            read(table, TRANSACTION_READ_COMMITTED, after + through + inOrder + NO_LIMIT, key -> {
                // The two reads mostly agree, and a key need be hashed only once.
                if (Arrays.equals(key, dirty.peek())) {
                    dirty.remove();
                }
                committed.accept(key);
            });
            dirty.forEach(uncommitted);
            after = " AND " + column(table) + " > " + last;
        }
    }

    private void read(Table table, int isolation, String clauses, Consumer<byte[]> keys) throws SQLException {
        connection.setTransactionIsolation(isolation);
        try (Statement statement = connection.createStatement()) {
            // The driver's sign to stream rows.
            statement.setFetchSize(Integer.MIN_VALUE);
            statement.setEscapeProcessing(false);
            try (ResultSet rows = statement.executeQuery("SELECT " + table.key().selected() + " FROM "
                    + table.name().quoted() + " WHERE " + column(table) + " IS NOT NULL" + clauses)) {
                while (rows.next()) {
                    keys.accept(table.key().fromScan(rows));
                }
            }
        }
    }

    private static String column(Table table) {
        return TableName.quote(table.key().name());
    }
}
