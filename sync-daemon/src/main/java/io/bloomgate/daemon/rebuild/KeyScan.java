package io.bloomgate.daemon.rebuild;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Newcomers;
import io.bloomgate.daemon.source.inspect.Indexes;
import io.bloomgate.daemon.source.inspect.Inspection;
import io.bloomgate.daemon.source.inspect.Primary;
import io.bloomgate.daemon.source.inspect.Shards;
import io.bloomgate.daemon.source.inspect.Sql;
import io.bloomgate.daemon.source.inspect.Table;
import io.bloomgate.daemon.source.inspect.Throttle;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a filter's keys in short statements, with no lock and no lasting snapshot. They all go through {@link Sql},
 * which makes sure that each ran on the server that is streamed from.
 *
 * <p>A commit is in the binlog before a {@code SELECT} sees it: briefly as a rule, but for any length of time under
 * semi-synchronous replication or XA. The stream may have passed such a row before the scan began. So a key that may be
 * hidden is read twice: first uncommitted, which sees that row, then committed, which sees rows whose delete may yet
 * roll back. Unless the {@link Newcomers} are known, any key may be.
 */
public final class KeyScan {
    private static final int KEYS_PER_LOOKUP = 200;
    private static final Duration STATEMENT_LIMIT = Duration.ofMinutes(10);
    /** Overrides a {@code sql_select_limit}, which would cut a result short in silence. */
    private static final String NO_LIMIT = " LIMIT " + Long.MAX_VALUE;

    private final Primary primary;
    private final Connection connection;
    private final Inspection inspection;
    private final Throttle throttle;

    /** Either method may throw to end the scan. */
    public interface Keys {
        /** Once for each row that a committed read has seen. */
        void committed(Table table, byte[] stored);

        /** An uncommitted read has seen it, and the committed read that followed may not have. */
        void hidden(Table table, byte[] stored);
    }

    /** Something to do with one server's tables. */
    public interface Work<T> {
        T with(KeyScan scan) throws SQLException;
    }

    /** On a connection of its own. A failure of the server is thrown as a {@link Refusal} that names it. */
    public static <T> T run(Shards.Shard shard, Throttle throttle, Work<T> work) {
        try (Primary primary = shard.database().connectTo(shard.inspection().server())) {
            return work.with(new KeyScan(primary, shard.inspection(), throttle));
        } catch (SQLException e) {
            Refusal failed = new Refusal(shard.database().explain(e));
            failed.initCause(e);
            throw failed;
        }
    }

    /**
     * Gives every key on these servers to at least one of the two methods. {@code newcomers}: null if they are not
     * known.
     */
    public static void scan(
            List<Shards.Shard> shards, Throttle throttle, @Nullable List<Newcomers.Row> newcomers, Keys keys) {
        for (Shards.Shard shard : shards) {
            run(shard, throttle, scan -> {
                scan.scan(newcomers, keys);
                return scan;
            });
        }
    }

    private KeyScan(Primary primary, Inspection inspection, Throttle throttle) throws SQLException {
        this.primary = primary;
        this.connection = primary.connection();
        this.inspection = inspection;
        this.throttle = throttle;
        connection.setNetworkTimeout(Runnable::run, (int) STATEMENT_LIMIT.toMillis());
        haveServerWait(STATEMENT_LIMIT);
    }

    /** For how long the server waits for room in the socket. */
    private void haveServerWait(Duration limit) throws SQLException {
        try (Statement session = connection.createStatement()) {
            session.execute("SET SESSION net_write_timeout = " + limit.toSeconds());
        }
    }

    /** Counts rows, so a column that is not unique gets a filter with room to spare. */
    long count() throws SQLException {
        connection.setTransactionIsolation(TRANSACTION_READ_UNCOMMITTED);
        long rows = 0;
        for (Table table : inspection.tables()) {
            String sql = "SELECT COUNT(*) FROM " + table.name().quoted() + " WHERE "
                    + table.key().isNotNull();
            rows += Long.parseLong(Sql.rows(connection, sql).get(0).get(0));
        }
        return rows;
    }

    /** Without an index, looking for a key reads the whole table. */
    public KeyScan limitedTo(Duration limit) throws SQLException {
        primary.limitStatements(limit);
        return this;
    }

    public boolean exists(byte[] columnValue) throws SQLException {
        for (Table table : inspection.tables()) {
            String sql = "SELECT 1 FROM " + table.name().quoted() + " WHERE "
                    + table.key().hasValue(columnValue) + " LIMIT 1";
            if (!Sql.rows(connection, sql).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private void scan(@Nullable List<Newcomers.Row> newcomers, Keys keys) throws SQLException {
        Map<TableName, List<Newcomers.Row>> byTable =
                newcomers == null ? Map.of() : newcomers.stream().collect(Collectors.groupingBy(Newcomers.Row::table));
        for (Table table : inspection.tables()) {
            Indexes indexes = Indexes.of(connection, table.name());
            // Without an index, each range would cost a pass over the whole table.
            List<String> order = indexes.orderOf(table.key().names()).orElse(null);
            if (!table.key().hasReliableOrder() || order == null) {
                scanWhole(table, keys);
            } else if (newcomers == null || !indexes.areUnique(table.key().names())) {
                // Where rows share a key, one that is visible says nothing of another that is hidden, and may outlive
                // it.
                scanTwice(table, order, keys);
            } else {
                lookUp(table, order, byTable.getOrDefault(table.name(), List.of()), keys);
                scanOnce(table, order, keys);
            }
        }
    }

    private void scanWhole(Table table, Keys keys) throws SQLException {
        // Under a low cap, the rows are taken very slowly.
        haveServerWait(Duration.ofDays(1));
        throttle.giveWay(connection);
        read(table, TRANSACTION_READ_UNCOMMITTED, NO_LIMIT, admitted(key -> keys.hidden(table, key)));
        throttle.giveWay(connection);
        read(table, TRANSACTION_READ_COMMITTED, NO_LIMIT, admitted(key -> keys.committed(table, key)));
    }

    private Consumer<byte[]> admitted(Consumer<byte[]> keys) {
        int step = throttle.rowsPerStep();
        int[] read = {0};
        return key -> {
            if (++read[0] == step) {
                read[0] = 0;
                throttle.admit(step);
            }
            keys.accept(key);
        };
    }

    private void scanOnce(Table table, List<String> order, Keys keys) throws SQLException {
        int limit = throttle.rowsPerStep();
        for (String after = ""; after != null; ) {
            List<byte[]> range = list(table, TRANSACTION_READ_COMMITTED, after + inOrder(order) + " LIMIT " + limit);
            range.forEach(key -> keys.committed(table, key));
            after = range.size() < limit ? null : " AND " + table.key().isAfter(range.get(limit - 1), order);
        }
    }

    private void scanTwice(Table table, List<String> order, Keys keys) throws SQLException {
        int limit = throttle.rowsPerStep();
        for (String after = ""; after != null; ) {
            List<byte[]> dirty = list(table, TRANSACTION_READ_UNCOMMITTED, after + inOrder(order) + " LIMIT " + limit);
            byte[] last = dirty.size() < limit ? null : dirty.get(limit - 1);
            String through = last == null ? "" : " AND " + table.key().isUpTo(last, order);
            readAgain(table, dirty, after + through + inOrder(order), key -> keys.committed(table, key), keys);
            after = last == null ? null : " AND " + table.key().isAfter(last, order);
        }
    }

    private void lookUp(Table table, List<String> order, List<Newcomers.Row> newcomers, Keys keys) throws SQLException {
        for (List<Newcomers.Row> some : Lists.partition(newcomers, KEYS_PER_LOOKUP)) {
            String among = " AND " + table.key().isAmong(Lists.transform(some, Newcomers.Row::stored));
            List<byte[]> dirty = list(table, TRANSACTION_READ_UNCOMMITTED, among + inOrder(order) + NO_LIMIT);
            // The scan that follows reports those that are visible.
            readAgain(table, dirty, among + inOrder(order), visible -> {}, keys);
        }
    }

    /** Follows an uncommitted read with a committed one, and reports the keys that only the first has seen. */
    private void readAgain(Table table, List<byte[]> dirty, String clauses, Consumer<byte[]> committed, Keys keys)
            throws SQLException {
        Deque<byte[]> unmatched = new ArrayDeque<>(dirty);
        Set<ByteBuffer> outOfStep = new HashSet<>();
        read(table, TRANSACTION_READ_COMMITTED, clauses + NO_LIMIT, key -> {
            // The two reads mostly agree, row for row.
            if (Arrays.equals(key, unmatched.peek())) {
                unmatched.remove();
            } else if (outOfStep.size() < dirty.size()) {
                outOfStep.add(ByteBuffer.wrap(key));
            }
            committed.accept(key);
        });
        throttle.admit(dirty.size());
        unmatched.stream()
                .filter(key -> !outOfStep.contains(ByteBuffer.wrap(key)))
                .forEach(key -> keys.hidden(table, key));
    }

    private List<byte[]> list(Table table, int isolation, String clauses) throws SQLException {
        throttle.giveWay(connection);
        List<byte[]> keys = new ArrayList<>();
        read(table, isolation, clauses, keys::add);
        throttle.admit(keys.size());
        return keys;
    }

    private void read(Table table, int isolation, String clauses, Consumer<byte[]> keys) throws SQLException {
        connection.setTransactionIsolation(isolation);
        Sql.forEach(
                connection,
                "SELECT " + table.key().selected() + " FROM " + table.name().quoted() + " WHERE "
                        + table.key().isNotNull() + clauses,
                row -> keys.accept(table.key().fromScan(row)));
    }

    private static String inOrder(List<String> columns) {
        return columns.stream().map(TableName::quote).collect(Collectors.joining(", ", " ORDER BY ", ""));
    }
}
