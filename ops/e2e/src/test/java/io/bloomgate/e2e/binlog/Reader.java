package io.bloomgate.e2e.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** A service that caches one table's titles, and compares what it is told with the table. */
final class Reader {
    /** Scenarios write keys from 1 to this. */
    private static final int LAST_KEY = 24;

    private static final int FLOOD = 32;
    private static final long SETTLED_TTL_MILLIS = 60_000;

    private final String table;
    private final Supplier<Database> primary;
    private final RedisServer redis;
    private final GatedCache<Long, String> cache;
    private final Multiset<Long> loads = ConcurrentHashMultiset.create();
    private long nextAbsentKey = 1_000_000_000;
    private Connection connection;

    Reader(String table, Bloomgate gate, Supplier<Database> primary, RedisServer redis) {
        this.table = table;
        this.primary = primary;
        this.redis = redis;
        cache = Patient.unaudited(gate.cache(table, Long.class, String.class))
                .filter(table)
                .deadline(ChildProcess.PATIENCE)
                // So that only a void can explain a load of an unchanged row.
                .maxStaleness(Duration.ofHours(1))
                .build(this::load);
    }

    Optional<String> get(long key) {
        return cache.get(key);
    }

    int loadsOf(long key) {
        return loads.count(key);
    }

    /** Reads the key, and tells whether its value or marker will now stay until something evicts it. */
    boolean cachesForLong(long key) {
        String row = new Layout(table).row(KeyHash.of(IntegerKey.encode(key)));
        cache.invalidate(key);
        get(key);
        return redis.commands().pttl(row) >= SETTLED_TTL_MILLIS;
    }

    /** All keys at once, because a spot check would rescue one a second. */
    void assertNoFalseAbsent() {
        Map<Long, String> rows = rows();
        assertThat(answers().keySet()).as("keys found in %s", table).containsAll(rows.keySet());
    }

    /** It leaves out post 1, whose loads show whether the entries were cleared. */
    void assertFreshReadsAreCurrent() {
        assertThat(getAll(cache.fresh(), 2, LAST_KEY))
                .as("fresh reads of %s", table)
                .isEqualTo(Maps.filterKeys(rows(), key -> key > 1));
    }

    void assertCurrent() {
        assertThat(answers()).as("answers for %s", table).isEqualTo(rows());
    }

    /** Whether a flood of absent keys costs no more than a spot check and a false positive. */
    boolean isShielded() {
        long first = nextAbsentKey;
        nextAbsentKey += FLOOD;
        assertThat(getAll(cache, first, nextAbsentKey - 1)).isEmpty();
        return LongStream.range(first, nextAbsentKey).filter(loads::contains).count() <= 2;
    }

    Map<Long, String> answers() {
        return getAll(cache, 1, LAST_KEY);
    }

    Map<Long, String> rows() {
        return select("id <= " + LAST_KEY);
    }

    private static Map<Long, String> getAll(GatedCache<Long, String> cache, long first, long last) {
        List<CompletableFuture<Optional<String>>> calls =
                LongStream.rangeClosed(first, last).mapToObj(cache::getAsync).toList();
        Map<Long, String> found = new HashMap<>();
        for (int i = 0; i < calls.size(); i++) {
            long key = first + i;
            calls.get(i).join().ifPresent(title -> found.put(key, title));
        }
        return found;
    }

    private Optional<String> load(long key) {
        loads.add(key);
        return Optional.ofNullable(select("id = " + key).get(key));
    }

    private synchronized Map<Long, String> select(String condition) {
        try {
            if (connection == null || !connection.isValid(0)) {
                connection = primary.get().connect();
            }
            Map<Long, String> titles = new HashMap<>();
            try (Statement statement = connection.createStatement();
                    ResultSet rows = statement.executeQuery("SELECT id, title FROM " + table + " WHERE " + condition)) {
                while (rows.next()) {
                    titles.put(rows.getLong(1), String.valueOf(rows.getString(2)));
                }
            }
            return titles;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The next load connects to whichever server is the primary then. */
    synchronized void disconnect() {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
