package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;
import static io.bloomgate.benchmark.TwoLevelJetCache.unchecked;

import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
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
        RECORD("Bloomgate, a record"),
        JETCACHE("JetCache, sharing the record"),
        ENTITY("Bloomgate, an entity with 10 children"),
        JETCACHE_KRYO("JetCache, holding that entity as Kryo's bytes"),
        JETCACHE_JSON("JetCache, holding it as JSON");

        final String title;

        Subject(String title) {
            this.title = title;
        }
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
        Function<Long, Article> article =
                id -> Article.of(unchecked(() -> loader.get(id)).orElseThrow());
        if (subject == Subject.RECORD || subject == Subject.ENTITY) {
            Gated reader = new Gated(redis.gate().connect());
            connection = reader;
            GatedCache<Long, Post> posts = reader.cache("near", loader);
            GatedCache<Long, Article> articles = reader.gate()
                    .cache("near-entity", Long.class, Article.class)
                    .filter(Testbed.FILTER)
                    .build(id -> Optional.of(article.apply(id)));
            boolean ofRecord = subject == Subject.RECORD;
            call = ofRecord
                    ? keys.hitsOf(posts::get)
                    : hits(keys, id -> articles.get(id).orElseThrow());
            CacheStats stats = (ofRecord ? posts : articles).stats();
            long preloaded = stats.count(Event.REDIS_HIT);
            stayedInProcess =
                    () -> stats.count(Event.NEAR_HIT) > 100 * (stats.count(Event.REDIS_HIT) - preloaded + loads.sum());
        } else {
            TwoLevelJetCache jetCache = new TwoLevelJetCache(redis);
            connection = jetCache;
            if (subject == Subject.JETCACHE) {
                call = keys.hitsOf(jetCache.sharingCache("near", loader));
            } else if (subject == Subject.JETCACHE_KRYO) {
                var bytes = jetCache.ofBytes("near-kryo", article.andThen(Kryo5ValueEncoder.INSTANCE));
                call = hits(keys, id -> (Article) Kryo5ValueDecoder.INSTANCE.apply(bytes.apply(id)));
            } else {
                ObjectMapper json = new ObjectMapper();
                ObjectReader decoder = json.readerFor(Article.class);
                var bytes =
                        jetCache.ofBytes("near-json", id -> unchecked(() -> json.writeValueAsBytes(article.apply(id))));
                call = hits(keys, id -> unchecked(() -> decoder.<Article>readValue(bytes.apply(id))));
            }
            jetCache.redisHits.reset();
            stayedInProcess = () -> jetCache.redisHits.sum() + loads.sum() == 0;
        }
        loads.reset();
    }

    private static Call hits(Keys keys, LongFunction<Article> cache) throws Exception {
        keys.preload(id -> Optional.of(new Post(cache.apply(id).id, 0)));
        return () -> {
            long id = keys.hot();
            return cache.apply(id).isWhole(id);
        };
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
