package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The calls that do no I/O, for JMH. Each runs in a JVM of its own, beside the daemon and Redis. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters, and then calls connect.
public class InProcess {
    /** Whose call is measured. */
    public enum Subject {
        NEAR_HIT,
        FOLLOWING_HIT,
        JETCACHE,
        BARE_CAFFEINE,
        LAG_REJECTION
    }

    @Param
    public Subject subject;

    @Param("")
    public String redisUrl;

    @Param("")
    public String keyPrefix;

    @Param("0")
    public long rows;

    private final LongAdder loads = new LongAdder();
    private AutoCloseable connection;
    private Call call;
    private BooleanSupplier stayedInProcess;

    @Setup
    public void connect() throws Exception {
        Keys keys = new Keys(rows);
        RedisPlace redis = new RedisPlace(redisUrl, keyPrefix);
        Posts loader = id -> {
            loads.increment();
            return Posts.COMPUTED.get(id);
        };
        if (subject == Subject.BARE_CAFFEINE) {
            LoadingCache<Long, Optional<Post>> cache =
                    Caffeine.newBuilder().maximumSize(8L * Keys.HOT).build(loader::get);
            connection = () -> {};
            call = RedisHits.hits(keys, cache::get);
            stayedInProcess = () -> loads.sum() == 0;
        } else if (subject == Subject.JETCACHE) {
            TwoLevelJetCache jetCache = new TwoLevelJetCache(redis);
            connection = jetCache;
            call = RedisHits.hits(keys, jetCache.sharingCache("near", loader));
            jetCache.redisHits.reset();
            stayedInProcess = () -> jetCache.redisHits.sum() + loads.sum() == 0;
        } else {
            Gated reader = new Gated(redis.gate().connect());
            connection = reader;
            boolean hits = subject != Subject.LAG_REJECTION;
            GatedCache<Long, Post> cache = subject == Subject.FOLLOWING_HIT
                    ? following(reader, keys, loader)
                    : reader.cache("near", loader, hits ? Duration.ZERO : Gated.LAG);
            call = hits ? RedisHits.hits(keys, cache::get) : keys.absentFrom(cache::get);
            CacheStats stats = cache.stats();
            long preloaded = stats.count(Event.REDIS_HIT);
            stayedInProcess = () -> stats.count(hits ? Event.NEAR_HIT : Event.REJECTION)
                    > 100 * (stats.count(Event.REDIS_HIT) - preloaded + loads.sum());
        }
        loads.reset();
    }

    /** Each load also asks the filter about another key, so that its value follows the filter's table. */
    private static GatedCache<Long, Post> following(Gated reader, Keys keys, Posts loader) {
        reader.gate().watch(new HikariDataSource());
        GatedCache<Long, Post> other = reader.cache("other", loader);
        return reader.cache("following", id -> {
            checkState(other.mightExist(keys.scattered(Keys.HOT)));
            return loader.get(id);
        });
    }

    @Benchmark
    public void read() throws Exception {
        checkState(call.make(), "The answer was wrong.");
    }

    @TearDown
    public void close() throws Exception {
        connection.close();
        checkState(stayedInProcess.getAsBoolean(), "Too many calls left the process.");
    }
}
