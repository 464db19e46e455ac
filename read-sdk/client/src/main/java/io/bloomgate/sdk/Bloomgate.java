package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/**
 * A service's connection to Redis, and the cap on its loads. Make one for the process and share it.
 *
 * <pre>{@code
 * Bloomgate gate = Bloomgate.connect("redis://127.0.0.1:6379");
 * GatedCache<Long, Post> posts = gate.cache("post-pages", Long.class, Post.class)
 *         .filter("posts")
 *         .build(id -> repository.findById(id));
 * }</pre>
 */
public final class Bloomgate implements AutoCloseable {
    private final Threads threads = new Threads();
    private final RedisLink redis;
    private final ReadContext context;

    private Bloomgate(Builder builder) {
        redis = new RedisLink(builder.urls, builder.redisTimeout);
        context = new ReadContext(
                redis,
                threads,
                new Random(new SecureRandom().nextLong()),
                new SecureRandom().nextLong(),
                new LoadCap(builder.maxConcurrentLoads, builder.unconfirmedLoadsPerSecond, threads),
                builder.fenceWait);
    }

    /**
     * Connects with the default settings. Redis and the daemon need not be up: until they are, calls load or throw.
     *
     * @param redisUrl {@code redis://}, {@code rediss://} or {@code redis-sentinel://}, as Lettuce reads it; for a
     *     Cluster, any of its nodes
     * @param moreClusterNodes other nodes of a Cluster, to try when the first is down
     * @throws IllegalArgumentException if a URL is malformed
     */
    public static Bloomgate connect(String redisUrl, String... moreClusterNodes) {
        return builder(redisUrl, moreClusterNodes).connect();
    }

    /** Like {@link #connect}, with settings. */
    public static Builder builder(String redisUrl, String... moreClusterNodes) {
        return new Builder(Lists.asList(redisUrl, moreClusterNodes));
    }

    /**
     * Starts to build a cache. Caches of one name and filter share their entries, in all processes.
     *
     * @param name 1 to 64 letters, digits, {@code _}, {@code .} or {@code -}
     * @param keyType {@code Long}, {@code Integer}, {@code BigInteger}, {@code String}, {@code UUID} or {@code byte[]}
     * @throws IllegalArgumentException for any other name or key type
     */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
        return new CacheBuilder<>(context, threads, name, keyType, valueType);
    }

    /** Interrupts running loaders and ends the SDK's threads. Waiting calls fail, and so do later ones. */
    @Override
    public void close() {
        threads.close();
        redis.close();
    }

    /** Settings for all caches of a process. */
    public static final class Builder {
        private final List<String> urls;
        private int maxConcurrentLoads = 32;
        private int unconfirmedLoadsPerSecond = 100;
        private Duration fenceWait = Duration.ofMillis(100);
        private Duration redisTimeout = Duration.ofSeconds(1);

        private Builder(List<String> urls) {
            this.urls = List.copyOf(urls);
        }

        /** How many loaders may run at once; 32 by default. Up to 4,096 more loads wait their turn. */
        public Builder maxConcurrentLoads(int loads) {
            checkArgument(loads > 0, "maxConcurrentLoads must be at least 1, not %s.", loads);
            maxConcurrentLoads = loads;
            return this;
        }

        /**
         * How many keys that the filter denies may be loaded each second while no fence confirms it; 100 by default.
         * They use at most an eighth of {@link #maxConcurrentLoads}. The rest get an {@link OverloadException}.
         */
        public Builder unconfirmedLoadsPerSecond(int loads) {
            checkArgument(loads >= 0, "unconfirmedLoadsPerSecond must not be negative, but is %s.", loads);
            unconfirmedLoadsPerSecond = loads;
            return this;
        }

        /** How long a negative answer waits for its fence before it counts as unconfirmed; 100 ms by default. */
        public Builder fenceWait(Duration wait) {
            fenceWait = Durations.checked("fenceWait", wait);
            return this;
        }

        /** How long Redis may take over a command before the call goes on without it; 1 s by default. */
        public Builder redisTimeout(Duration timeout) {
            redisTimeout = Durations.checked("redisTimeout", timeout);
            return this;
        }

        /** Returns once the first attempt to reach Redis has succeeded or failed. */
        public Bloomgate connect() {
            return new Bloomgate(this);
        }
    }
}
