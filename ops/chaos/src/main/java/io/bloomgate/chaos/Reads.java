package io.bloomgate.chaos;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.OverloadException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import javax.sql.DataSource;

/** A service's calls to the SDK, and its loader. Each goes into the history. */
final class Reads {
    private static final int MAX_WAITING = 2 * Checker.LOAD_CAP;
    private static final int RECONNECT_PAUSE_MILLIS = 200;

    private static final int FRESH_PERCENT = 5;
    private static final int WATCHED_PERCENT = 25;
    private static final int UNFILTERED_PERCENT = 3;
    private static final int SECONDS_BETWEEN_GAPS = 3;

    private final Bloomgate gate;
    private final int service;
    private final History history;

    /** Its loads may read replicas, and are not watched. */
    private final GatedCache<Integer, byte[]> cache;

    /** Its loads are watched, and its values hold no time, so that the audit can judge them. */
    private final GatedCache<Integer, byte[]> watched;

    /** The same with no filter, so that only the tables that a load has read end its value. */
    private final GatedCache<Integer, byte[]> unfiltered;

    private final Pace pace = new Pace();
    private final Semaphore room = new Semaphore(MAX_WAITING);
    private final AtomicInteger loading = new AtomicInteger();

    /** One address, and its connections that are not in use. */
    private record Pool(DataSource source, Deque<Connection> idle) {
        Pool(DataSource source) {
            this(source, new ConcurrentLinkedDeque<>());
        }
    }

    /**
     * @param secondUrl of the server that has the extras; empty if the first has them
     * @param service its number. Service 1 reads the writes that it does not announce by a sync, and not by a fresh
     *     read.
     */
    Reads(Bloomgate gate, String jdbcUrl, String secondUrl, List<String> replicaUrls, int service, History history) {
        Pool primary = new Pool(Posts.dataSource(jdbcUrl));
        Pool second = new Pool(Posts.dataSource(secondUrl));
        Pool watchedPrimary = new Pool(gate.watch(primary.source()));
        Pool watchedSecond = new Pool(gate.watch(second.source()));
        IntPredicate isOnSecond = key -> !secondUrl.isEmpty() && Posts.isExtra(key);
        List<Pool> replicas =
                replicaUrls.stream().map(Posts::dataSource).map(Pool::new).toList();
        this.gate = gate;
        this.service = service;
        this.history = history;
        cache = gate.cache("pages", Integer.class, byte[].class)
                .filter(Posts.NAME)
                .replicaLoader(key -> {
                    history.add(Event.until(Event.Kind.REPLICA_LOAD, key, 0, System.nanoTime()));
                    return load(isOnSecond.test(key) ? second : replicas.get(key % replicas.size()), key);
                })
                .build(key -> load(isOnSecond.test(key) ? second : primary, key));
        Loader<Integer, byte[]> timeless = key -> load(isOnSecond.test(key) ? watchedSecond : watchedPrimary, key)
                .map(value -> ByteBuffer.wrap(value).putLong(Long.MIN_VALUE).array());
        watched = gate.cache("watched", Integer.class, byte[].class)
                .filter(Posts.NAME)
                .build(timeless);
        unfiltered = gate.cache("unfiltered", Integer.class, byte[].class).build(timeless);
    }

    void flood(RandomGenerator random, BooleanSupplier goOn) throws InterruptedException {
        while (goOn.getAsBoolean()) {
            for (int left = pace.awaitBatch(); left > 0; left--) {
                int dice = random.nextInt(100);
                read(
                        dice < 25 ? Posts.missing(random) : random.nextInt(dice < 28 ? Posts.HOT : Posts.READ),
                        random.nextInt(100) < FRESH_PERCENT);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A sync holds from its call on.
    void readOwnWrite(int key) throws InterruptedException {
        long start = System.nanoTime();
        // An announcement covers every earlier write, and so would hide a broken sync. All services leave a gap
        // together.
        if (Math.floorMod(TimeUnit.NANOSECONDS.toSeconds(start), SECONDS_BETWEEN_GAPS) != 0) {
            gate.announceWrite();
            history.add(Event.until(Event.Kind.ANNOUNCEMENT, service, 0, start));
            read(key, false);
            return;
        }
        boolean syncs = service == 1;
        if (syncs) {
            gate.syncAsync();
            history.add(Event.until(Event.Kind.SYNC, 0, 0, start));
        }
        read(key, !syncs);
    }

    void read(int key, boolean fresh) throws InterruptedException {
        if (!room.tryAcquire(Checker.LONGEST_CALL.toSeconds(), TimeUnit.SECONDS)) {
            return;
        }
        int staleHitsBefore = staleHits();
        long start = System.nanoTime();
        GatedCache<Integer, byte[]> chosen = choose(key, fresh);
        (fresh ? chosen.fresh() : chosen).getAsync(key).whenComplete((row, failure) -> {
            Event read = failure == null ? answer(key, row, start) : Event.until(kindOf(failure), key, 0, start);
            int staleHitsAfter = staleHits();
            // With no filter, "not found" is a value like any other, and may lag behind an insert.
            if (read.kind() != Event.Kind.ABSENT || !chosen.equals(unfiltered)) {
                history.add(read);
            }
            if (staleHitsAfter > staleHitsBefore) {
                history.add(new Event(Event.Kind.STALE_HITS, staleHitsBefore, staleHitsAfter, start, read.end()));
            }
            if (fresh && failure == null && row.isPresent()) {
                history.add(new Event(Event.Kind.FRESH_VALUE, key, read.value(), start, read.end()));
            }
            if (!fresh && read.kind() == Event.Kind.HIT) {
                pace.hitTook(read.end() - start);
            }
            room.release();
        });
    }

    private GatedCache<Integer, byte[]> choose(int key, boolean fresh) {
        int dice = ThreadLocalRandom.current().nextInt(100);
        if (dice < WATCHED_PERCENT) {
            return watched;
        }
        // All its tables change all the time, so only the hot keys can be hits.
        boolean isUnfiltered = key < Posts.HOT ? dice >= 100 - WATCHED_PERCENT : dice >= 100 - UNFILTERED_PERCENT;
        return isUnfiltered && !fresh && key < Posts.READ ? unfiltered : cache;
    }

    private int staleHits() {
        return count(CacheStats.Event.STALE_HIT);
    }

    private int count(CacheStats.Event event) {
        return Math.toIntExact(cache.stats().count(event)
                + watched.stats().count(event)
                + unfiltered.stats().count(event));
    }

    void awaitAll() throws InterruptedException {
        long start = System.nanoTime();
        if (!room.tryAcquire(MAX_WAITING, Checker.LONGEST_CALL.toSeconds(), TimeUnit.SECONDS)) {
            history.add(Event.until(Event.Kind.HUNG, 0, 0, start));
        }
        int judged = count(CacheStats.Event.AUDIT) - count(CacheStats.Event.VARYING_VALUE);
        history.add(Event.until(Event.Kind.AUDITS, judged, count(CacheStats.Event.WRONG_VALUE), start));
    }

    private static Event answer(int key, Optional<byte[]> row, long start) {
        if (row.isEmpty()) {
            return Event.until(Event.Kind.ABSENT, key, Event.NO_ROW, start);
        }
        ByteBuffer value = ByteBuffer.wrap(row.get());
        Event.Kind kind = value.getLong() < start ? Event.Kind.HIT : Event.Kind.FOUND;
        return Event.until(kind, key, value.getInt() == key ? value.getInt() : Event.NO_ROW, start);
    }

    private static Event.Kind kindOf(Throwable thrown) {
        Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        if (failure instanceof OverloadException) {
            return Event.Kind.OVERLOAD;
        }
        if (failure instanceof DeadlineException) {
            return Event.Kind.DEADLINE;
        }
        if (failure instanceof LoaderException) {
            return Event.Kind.LOADER_FAILED;
        }
        thrown.printStackTrace();
        return Event.Kind.SURPRISE;
    }

    private Optional<byte[]> load(Pool pool, int key) throws SQLException, InterruptedException {
        long start = System.nanoTime();
        int running = loading.incrementAndGet();
        try {
            return select(pool, key);
        } catch (SQLException e) {
            Thread.sleep(RECONNECT_PAUSE_MILLIS);
            throw e;
        } finally {
            loading.decrementAndGet();
            history.add(Event.until(Event.Kind.LOAD, key, running, start));
        }
    }

    /** A value is when it was loaded, its key and its version. */
    private static Optional<byte[]> select(Pool pool, int key) throws SQLException {
        Connection pooled = pool.idle().poll();
        Connection connection = pooled == null ? pool.source().getConnection() : pooled;
        Optional<byte[]> value = Optional.empty();
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(Posts.query(key))) {
            if (row.next()) {
                value = Optional.of(ByteBuffer.allocate(Long.BYTES + 2 * Integer.BYTES)
                        .putLong(System.nanoTime())
                        .putInt(key)
                        .putInt(row.getInt(1))
                        .array());
            }
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
        pool.idle().push(connection);
        return value;
    }
}
