package io.bloomgate.daemon.rebuild;

import static java.sql.Connection.TRANSACTION_READ_COMMITTED;
import static java.sql.Connection.TRANSACTION_READ_UNCOMMITTED;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.KeysSinceScan;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.schema.Indexes;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.daemon.source.server.Throttle;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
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
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads a filter's keys, in short statements where an index allows that. One that DDL waits for is ended by the
 * {@link DdlWatch}, and run again from its start. They all go through {@link Sql}, which makes sure that each ran on
 * the server that is streamed from.
 *
 * <p>A commit is in the binlog before a {@code SELECT} sees it: briefly as a rule, but for any length of time under
 * semi-synchronous replication or XA. The stream may have passed such a row before the scan began. So a key that may be
 * hidden is read twice: first uncommitted, which sees that row, then committed, which sees rows whose delete may yet
 * roll back. Unless the {@link KeysSinceScan} are known, any key may be.
 */
public final class KeyScan {
    private static final int KEYS_PER_LOOKUP = 200;
    private static final Duration STATEMENT_LIMIT = Duration.ofMinutes(10);
    /** Overrides a {@code sql_select_limit}, which would cut a result short in silence. */
    private static final String NO_LIMIT = " LIMIT " + Long.MAX_VALUE;

    private final Shards.Shard shard;
    private final Throttle throttle;
    private final DdlWatch ddlWatch;
    private @Nullable PrimaryConnection primary;
    private DdlWatch.@Nullable Watched watched;

    // Each new connection gets these settings. Zero is no limit.
    private Duration serverLimit = Duration.ZERO;
    private Duration writeTimeout = STATEMENT_LIMIT;

    /** Receives the scanned keys. Any method may throw to end the scan. */
    public interface Keys {
        /** Is called once for each row that a committed read has seen. */
        void committed(TableSchema table, byte[] stored);

        /** Is called for a row that an uncommitted read has seen, and the committed read may have missed. */
        void hidden(TableSchema table, byte[] stored);

        /** Takes back the count of this many committed rows, since their statement will be repeated. */
        void uncount(long rows);
    }

    /** Something to do with one server's tables. */
    public interface Work<T> {
        T with(KeyScan scan) throws SQLException;
    }

    /** Runs the work on a new connection. A failure is thrown as a {@link Refusal} that names the server. */
    public static <T> T run(Shards.Shard shard, Throttle throttle, Work<T> work) {
        KeyScan scan = new KeyScan(shard, throttle);
        try {
            return work.with(scan);
        } catch (SQLException e) {
            Refusal failed = new Refusal(shard.database().explain(e));
            failed.initCause(e);
            throw failed;
        } finally {
            scan.ddlWatch.close();
            scan.disconnect();
        }
    }

    /**
     * Gives every key on these servers to {@link Keys#committed} or {@link Keys#hidden}. {@code keysSinceScan}: null if
     * they are not known.
     */
    public static void scan(
            List<Shards.Shard> shards, Throttle throttle, @Nullable List<KeysSinceScan.Row> keysSinceScan, Keys keys) {
        for (Shards.Shard shard : shards) {
            run(shard, throttle, scan -> {
                scan.scan(keysSinceScan, keys);
                return scan;
            });
        }
    }

    private KeyScan(Shards.Shard shard, Throttle throttle) {
        this.shard = shard;
        this.throttle = throttle;
        this.ddlWatch = new DdlWatch(shard);
    }

    /** Connects at the first call, and again after a statement was killed for DDL. */
    private Connection connection() throws SQLException {
        if (primary == null) {
            primary = shard.database().connectTo(shard.inspection().server());
            watched = DdlWatch.Watched.of(primary.connection());
            primary.connection().setNetworkTimeout(Runnable::run, (int) STATEMENT_LIMIT.toMillis());
            primary.limitStatements(serverLimit);
            setWriteTimeout(writeTimeout);
        }
        return primary.connection();
    }

    /** Sets how long the server waits for this client to read its rows. */
    private void setWriteTimeout(Duration limit) throws SQLException {
        writeTimeout = limit;
        Sql.execute(connection(), "SET SESSION net_write_timeout = " + limit.toSeconds());
    }

    private void disconnect() {
        if (primary != null) {
            primary.closeQuietly();
            primary = null;
        }
    }

    /** Counts rows, so a column that is not unique gets a filter with room to spare. */
    long count() throws SQLException {
        long rows = 0;
        for (TableSchema table : shard.inspection().tables()) {
            rows += numbers(
                            table,
                            TRANSACTION_READ_UNCOMMITTED,
                            "COUNT(*)",
                            table.key().isNotNull())
                    .get(0);
        }
        return rows;
    }

    /** Limits each statement's time, since a look-up with no index reads the whole table. Call this first. */
    public KeyScan limitedTo(Duration limit) {
        serverLimit = limit;
        return this;
    }

    public boolean exists(byte[] columnValue) throws SQLException {
        for (TableSchema table : shard.inspection().tables()) {
            String condition = table.key().hasValue(columnValue) + " LIMIT 1";
            if (!numbers(table, TRANSACTION_READ_COMMITTED, "1", condition).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private void scan(@Nullable List<KeysSinceScan.Row> keysSinceScan, Keys keys) throws SQLException {
        Map<TableName, List<KeysSinceScan.Row>> byTable = keysSinceScan == null
                ? Map.of()
                : keysSinceScan.stream().collect(Collectors.groupingBy(KeysSinceScan.Row::table));
        for (TableSchema table : shard.inspection().tables()) {
            Indexes indexes = Indexes.of(connection(), table.name());
            // Without an index, each range would cost a pass over the whole table.
            List<String> order = indexes.orderOf(table.key().names()).orElse(null);
            if (!table.key().hasReliableOrder() || order == null) {
                scanWhole(table, keys);
            } else if (keysSinceScan == null || !indexes.areUnique(table.key().names())) {
                // If rows share a key, a visible row may be deleted while an invisible one with that key stays.
                scanTwice(table, order, keys);
            } else {
                lookUp(table, order, byTable.getOrDefault(table.name(), List.of()), keys);
                scanOnce(table, order, keys);
            }
        }
    }

    private void scanWhole(TableSchema table, Keys keys) throws SQLException {
        // Under a low rebuild-rows-per-second, the rows are read very slowly.
        setWriteTimeout(Duration.ofDays(1));
        throttle.pauseIfBusy(connection());
        read(table, TRANSACTION_READ_UNCOMMITTED, NO_LIMIT, admitted(key -> keys.hidden(table, key)), rows -> {});
        throttle.pauseIfBusy(connection());
        read(table, TRANSACTION_READ_COMMITTED, NO_LIMIT, admitted(key -> keys.committed(table, key)), keys::uncount);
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

    /** Passes each key on as it arrives, so that this thread works while the server reads on. */
    private void scanOnce(TableSchema table, List<String> order, Keys keys) throws SQLException {
        int limit = throttle.rowsPerStep();
        byte[][] last = new byte[1][];
        Consumer<byte[]> passing = key -> {
            last[0] = key;
            keys.committed(table, key);
        };
        for (String after = ""; after != null; ) {
            throttle.pauseIfBusy(connection());
            String clauses = after + inOrder(order) + " LIMIT " + limit;
            int rows = (int) read(table, TRANSACTION_READ_COMMITTED, clauses, passing, keys::uncount);
            throttle.admit(rows);
            after = rows < limit ? null : " AND " + table.key().isAfter(last[0], order);
        }
    }

    private void scanTwice(TableSchema table, List<String> order, Keys keys) throws SQLException {
        int limit = throttle.rowsPerStep();
        for (String after = ""; after != null; ) {
            List<byte[]> dirty = list(table, TRANSACTION_READ_UNCOMMITTED, after + inOrder(order) + " LIMIT " + limit);
            byte[] last = dirty.size() < limit ? null : dirty.get(limit - 1);
            String through = last == null ? "" : " AND " + table.key().isUpTo(last, order);
            readAgain(
                    table,
                    dirty,
                    after + through + inOrder(order),
                    key -> keys.committed(table, key),
                    keys::uncount,
                    keys);
            after = last == null ? null : " AND " + table.key().isAfter(last, order);
        }
    }

    private void lookUp(TableSchema table, List<String> order, List<KeysSinceScan.Row> keysSinceScan, Keys keys)
            throws SQLException {
        for (List<KeysSinceScan.Row> some : Lists.partition(keysSinceScan, KEYS_PER_LOOKUP)) {
            String among = " AND " + table.key().isAmong(Lists.transform(some, KeysSinceScan.Row::stored));
            List<byte[]> dirty = list(table, TRANSACTION_READ_UNCOMMITTED, among + inOrder(order) + NO_LIMIT);
            // The scan that follows reports those that are visible.
            readAgain(table, dirty, among + inOrder(order), visible -> {}, rows -> {}, keys);
        }
    }

    /** Follows an uncommitted read with a committed one, and reports the keys that only the first has seen. */
    private void readAgain(
            TableSchema table,
            List<byte[]> dirty,
            String clauses,
            Consumer<byte[]> committed,
            LongConsumer uncount,
            Keys keys)
            throws SQLException {
        Deque<byte[]> unmatched = new ArrayDeque<>(dirty);
        Set<ByteBuffer> outOfStep = new HashSet<>();
        Consumer<byte[]> matching = key -> {
            // The two reads mostly agree, row for row.
            if (Arrays.equals(key, unmatched.peek())) {
                unmatched.remove();
            } else if (outOfStep.size() < dirty.size()) {
                outOfStep.add(ByteBuffer.wrap(key));
            }
            committed.accept(key);
        };
        read(table, TRANSACTION_READ_COMMITTED, clauses + NO_LIMIT, matching, uncount);
        throttle.admit(dirty.size());
        unmatched.stream()
                .filter(key -> !outOfStep.contains(ByteBuffer.wrap(key)))
                .forEach(key -> keys.hidden(table, key));
    }

    private List<byte[]> list(TableSchema table, int isolation, String clauses) throws SQLException {
        throttle.pauseIfBusy(connection());
        List<byte[]> keys = new ArrayList<>();
        read(table, isolation, clauses, keys::add, rows -> keys.clear());
        throttle.admit(keys.size());
        return keys;
    }

    private long read(
            TableSchema table, int isolation, String clauses, Consumer<byte[]> keys, LongConsumer beforeRepeat)
            throws SQLException {
        TableKey key = table.key();
        return select(
                table,
                isolation,
                key.selected(),
                key.isNotNull() + clauses,
                row -> keys.accept(key.fromScan(row)),
                beforeRepeat);
    }

    private List<Long> numbers(TableSchema table, int isolation, String selected, String condition)
            throws SQLException {
        List<Long> numbers = new ArrayList<>();
        select(
                table,
                isolation,
                selected,
                condition,
                row -> numbers.add(Sql.number(row.get(0))),
                rows -> numbers.clear());
        return numbers;
    }

    /**
     * Repeats the statement until it has run to its end, and returns how many rows that gave. The server queues each
     * repeat behind the DDL.
     *
     * @param beforeRepeat is told how many rows the killed attempt had delivered
     */
    private long select(
            TableSchema table,
            int isolation,
            String selected,
            String condition,
            Consumer<Sql.Cells> reader,
            LongConsumer beforeRepeat)
            throws SQLException {
        String sql = "SELECT " + selected + " FROM " + table.name().quoted() + " WHERE " + condition;
        while (true) {
            Connection connection = connection();
            connection.setTransactionIsolation(isolation);
            long[] given = {0};
            Consumer<Sql.Cells> counting = row -> {
                reader.accept(row);
                given[0]++;
            };
            if (ddlWatch.completes(
                    requireNonNull(watched), table.name(), () -> Sql.forEachText(connection, sql, counting))) {
                return given[0];
            }
            disconnect();
            throttle.checkNotStopped();
            beforeRepeat.accept(given[0]);
        }
    }

    private static String inOrder(List<String> columns) {
        return columns.stream().map(TableName::quote).collect(Collectors.joining(", ", " ORDER BY ", ""));
    }
}
