package io.bloomgate.benchmark;

import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import org.awaitility.Awaitility;

/** One Bloomgate reader, with the benchmark's codec. */
record Gated(Bloomgate gate) implements AutoCloseable {
    static final Duration LAG = Duration.ofSeconds(1);

    Gated(Testbed testbed) {
        this(testbed.redis.gate().connect());
    }

    GatedCache<Long, Post> cache(String name, Posts loader) {
        return cache(name, loader, Duration.ZERO);
    }

    /** Waits until the feed has told of every partition. The mirror then fills within the warm-up. */
    GatedCache<Long, Post> cache(String name, Posts loader, Duration toleratedLag) {
        GatedCache<Long, Post> cache = cacheAtOnce(name, loader, toleratedLag);
        awaitDaemon();
        return cache;
    }

    BatchLoader<Long, Post> batchCache(String name, BatchLoader<Long, Post> loader) {
        GatedCache<Long, Post> cache =
                cache(name, id -> Optional.ofNullable(loader.load(Set.of(id)).get(id)));
        return ids -> cache.getAll(ids, loader);
    }

    GatedCache<Long, Post> cacheAtOnce(String name, Posts loader, Duration toleratedLag) {
        return gate.cache(name, Long.class, Post.class)
                .filter(Testbed.FILTER)
                .codec(Post.CODEC)
                .tolerateLag(toleratedLag)
                .build(id -> loader.get(id));
    }

    void awaitDaemon() {
        Awaitility.await("the reader hears the daemon")
                .atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .until(() -> gate.health().daemonsHeard().getOrDefault(Testbed.FILTER, false));
    }

    @Override
    public void close() {
        gate.close();
    }
}
