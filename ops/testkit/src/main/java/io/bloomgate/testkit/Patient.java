package io.bloomgate.testkit;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Limits so long that a busy machine never reaches them. */
public final class Patient {
    public static final Duration WAIT = Duration.ofMinutes(2);

    /** How many denied keys a new cache loads before it rejects one. */
    public static final int TRIAL_LOADS = 8;

    private Patient() {}

    public static Bloomgate.Builder gate(RedisServer redis) {
        return gate(redis.url());
    }

    public static Bloomgate.Builder gate(String url) {
        return Bloomgate.builder(url).fenceWait(WAIT).redisTimeout(WAIT);
    }

    public static void awaitNearHit(GatedCache<Long, ?> cache, long id) {
        long before = cache.stats().count(Event.NEAR_HIT);
        await("a hit in the process")
                .until(() -> cache.get(id).isPresent() && cache.stats().count(Event.NEAR_HIT) > before);
    }

    public static CacheBuilder<Long, String> cache(Bloomgate gate, String name) {
        return unaudited(gate.cache(name, Long.class, String.class))
                .deadline(WAIT)
                .maxStaleness(Duration.ofHours(1));
    }

    /** The audit would add to the loads that a slow test counts. A cache that ignores some table has none. */
    public static <K, V> CacheBuilder<K, V> unaudited(CacheBuilder<K, V> cache) {
        return cache.ignoreTables("no such table");
    }

    public static ConditionFactory await(String description) {
        return await().alias(description);
    }

    /** How tests wait for a condition. It is polled on another thread, so one that hangs fails in time too. */
    public static ConditionFactory await() {
        return Awaitility.await()
                .atMost(ChildProcess.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .dontCatchUncaughtExceptions();
    }
}
