package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.internal.announce.Announcer;
import io.bloomgate.sdk.internal.announce.ReadLease;
import io.bloomgate.sdk.internal.cache.DefaultGatedCache;
import io.bloomgate.sdk.internal.cache.TypedReader;
import io.bloomgate.sdk.internal.cache.UserCode;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.feed.StatsReporter;
import io.bloomgate.sdk.internal.jdbc.Announcements;
import io.bloomgate.sdk.internal.jdbc.Observer;
import io.bloomgate.sdk.internal.jdbc.PendingWrites;
import io.bloomgate.sdk.internal.jdbc.WatchedDataSource;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.KeyEncoder;
import io.bloomgate.sdk.internal.read.ProcessSettings;
import io.bloomgate.sdk.internal.read.ReadPath;
import io.bloomgate.sdk.internal.read.SdkCore;
import io.bloomgate.sdk.internal.redis.Backend;
import io.bloomgate.sdk.internal.redis.RedisBackend;
import io.bloomgate.sdk.internal.redis.RedisConnector;
import io.bloomgate.sdk.internal.redis.RedisUris;
import io.bloomgate.sdk.internal.runtime.Durations;
import io.bloomgate.sdk.internal.runtime.Threads;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * A service's connection to Redis, and the limit on its loads. Make one for the process and share it.
 *
 * <pre>{@code
 * Bloomgate gate = Bloomgate.connect("redis://127.0.0.1:6379");
 * GatedCache<Long, Post> posts = gate.cache("post-pages", Long.class, Post.class)
 *         .filter("posts")
 *         .build(id -> repository.findById(id));
 * }</pre>
 */
public final class Bloomgate implements AutoCloseable {
    /**
     * What this process can reach. A cache works without either, by loading under the load limit.
     *
     * @param daemonsHeard for each filter in use, whether a daemon has written to all of it in the last three seconds
     * @param doubtedCaches the caches that reject nothing, because a load has proved a rejection wrong; with the reason
     */
    public record Health(
            boolean redisConnected, Map<String, Boolean> daemonsHeard, Map<String, String> doubtedCaches) {}

    private static final String UNKNOWN_HOST = "unknown";

    private final String keyPrefix;
    private final Threads threads;
    private final Backend redis;
    private final SdkCore core;
    private final PendingWrites pendingWrites;

    private final long readerId = new SecureRandom().nextLong();
    private final CompletableFuture<String> host;
    private final StatsReporter withNoFilter;

    @GuardedBy("this")
    private final Map<String, CacheStats> stats = new LinkedHashMap<>();

    @GuardedBy("this")
    private final List<BiConsumer<String, CacheStats>> statsListeners = new ArrayList<>();

    @GuardedBy("this")
    private final Map<String, StatsReporter> filters = new LinkedHashMap<>();

    @GuardedBy("this")
    private final List<Consumer<String>> filterListeners = new ArrayList<>();

    private Bloomgate(Builder builder) {
        threads = new Threads(builder.loaderContext);
        redis = builder.backend.apply(threads, builder);
        keyPrefix = redis.isShared() ? builder.keyPrefix : Layout.DEFAULT_PREFIX;
        ProcessSettings settings = new ProcessSettings(
                keyPrefix,
                builder.maxConcurrentLoads,
                builder.unconfirmedLoadsPerSecond,
                builder.loadsPerKeyPerSecond,
                builder.fenceWait,
                builder.mirrorBytes,
                builder.nearCacheBytes);
        SecureRandom random = new SecureRandom();
        core = new SdkCore(
                redis, threads, new Random(random.nextLong()), random.nextLong(), settings, redis.isShared());
        pendingWrites = new PendingWrites(Announcements.of(core.announcer(), threads), threads);
        // Looking up the host's name can take seconds.
        host = redis.isShared()
                ? CompletableFuture.supplyAsync(Bloomgate::hostName, threads.loaders())
                : new CompletableFuture<>();
        withNoFilter = newReporter(core.tables().feed());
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
        return builder(
                Lists.asList(redisUrl, moreClusterNodes).stream()
                        .map(RedisUris::parse)
                        .toList(),
                SslOptions.create());
    }

    /**
     * Like {@link #builder(String, String...)}. The URIs are not changed, and {@link Builder#redisTimeout} stands in
     * for their timeouts.
     */
    public static Builder builder(RedisURI redis, RedisURI... moreClusterNodes) {
        return builder(Lists.asList(redis, moreClusterNodes), SslOptions.create());
    }

    /** Like {@link #builder(RedisURI, RedisURI...)}, with the keys and trusted certificates for URIs that use TLS. */
    public static Builder builder(List<RedisURI> redis, SslOptions tls) {
        checkArgument(!redis.isEmpty(), "Give at least one URI.");
        List<RedisURI> uris = List.copyOf(redis);
        Objects.requireNonNull(tls);
        return connecting(timeout -> RedisConnector.withOwnClient(uris, tls, timeout));
    }

    /**
     * Opens two connections of its own with your client, and so with its threads, TLS settings and tracing. The
     * client's options are never changed, and {@link #close} leaves it running. Whatever they are,
     * {@link Builder#redisTimeout} ends each wait and only a bounded number of commands is queued.
     *
     * @param redis one Redis, Sentinels, or any node of a Cluster
     */
    public static Builder builder(RedisClient client, RedisURI redis) {
        Objects.requireNonNull(client);
        Objects.requireNonNull(redis);
        return connecting(timeout -> RedisConnector.borrowing(client, redis, timeout));
    }

    /**
     * Like {@link #builder(RedisClient, RedisURI)}, for a Cluster. When commands fail, the client is asked to refresh
     * its view of the topology.
     */
    public static Builder builder(RedisClusterClient client) {
        Objects.requireNonNull(client);
        return connecting(timeout -> RedisConnector.borrowing(client, timeout));
    }

    private static Builder connecting(Function<Duration, RedisConnector> connector) {
        return new Builder((timers, settings) -> new RedisBackend(
                connector.apply(settings.redisTimeout), settings.keyPrefix, timers, settings.redisTimeout));
    }

    /**
     * Starts to build a cache. Caches of one name and filter share their entries, in all processes.
     *
     * @param name 1 to 64 letters, digits, {@code _}, {@code .} or {@code -}
     * @param keyType {@code Long}, {@code Integer}, {@code Short}, {@code BigInteger}, {@code String}, {@code UUID},
     *     {@code byte[]}, {@code LocalDate}, {@code LocalDateTime} or {@code Year}; or a record of those, with a
     *     component for each of the filter's columns, in their order
     * @throws IllegalArgumentException for any other name or key type
     */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Class<V> valueType) {
        return new CacheBuilder<>(this, keyPrefix, name, KeyEncoder.of(keyType), valueType);
    }

    /** Like {@link #cache(String, Class, Class)}, for a generic value type such as {@code List<Comment>}. */
    public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, ValueType<V> valueType) {
        return new CacheBuilder<>(this, keyPrefix, name, KeyEncoder.of(keyType), valueType.type());
    }

    /**
     * Like {@link #cache(String, Class, ValueType)}, for a framework that learns the key's columns only at run time. A
     * key is a list with a part of each of these types, and must not be changed afterwards.
     */
    public <V> CacheBuilder<List<?>, V> cacheOfParts(
            String name, List<? extends Class<?>> partTypes, ValueType<V> valueType) {
        return new CacheBuilder<>(this, keyPrefix, name, KeyEncoder.of(List.copyOf(partTypes)), valueType.type());
    }

    <K, V> GatedCache<K, V> newCache(CacheSettings settings, UserCode<K, V> userCode, boolean fresh) {
        CacheStats shown = statsOf(settings.name());
        ReadPath path = core.newPath(
                settings, shown.counts(), value -> userCode.decode(value).isPresent());
        (settings.filter() == null ? withNoFilter : follow(settings.filter())).add(settings.name(), shown.counts());
        TypedReader<K, V> reader =
                new TypedReader<>(path, settings, shown.counts(), threads, core.cap(), userCode, pendingWrites);
        return new DefaultGatedCache<>(reader, core.newClearer(redis, settings), shown, fresh);
    }

    private synchronized CacheStats statsOf(String cache) {
        CacheStats created = new CacheStats();
        CacheStats known = stats.putIfAbsent(cache, created);
        if (known != null) {
            return known;
        }
        statsListeners.forEach(listener -> listener.accept(cache, created));
        return created;
    }

    private synchronized StatsReporter follow(Layout filter) {
        StatsReporter reporter = filters.get(filter.filter());
        if (reporter == null) {
            reporter = newReporter(core.feedOf(filter));
            filters.put(filter.filter(), reporter);
            filterListeners.forEach(listener -> listener.accept(filter.filter()));
        }
        return reporter;
    }

    private StatsReporter newReporter(Feed feed) {
        return new StatsReporter(
                feed, threads, readerId, () -> ProcessHandle.current().pid() + "@" + host.getNow(UNKNOWN_HOST));
    }

    private synchronized List<StatsReporter> reporters() {
        return Stream.concat(Stream.of(withNoFilter), filters.values().stream()).toList();
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return UNKNOWN_HOST;
        }
    }

    /** Like {@link #forEachStats}, with the name of each filter in use. */
    synchronized void forEachFilter(Consumer<String> listener) {
        filters.keySet().forEach(listener);
        filterListeners.add(listener);
    }

    /**
     * Gives the listener the name and statistics of each cache, once: now for those built so far, and later for the
     * rest.
     */
    public synchronized void forEachStats(BiConsumer<String, CacheStats> listener) {
        stats.forEach(listener);
        statsListeners.add(listener);
    }

    /**
     * Call it after a commit, to read your own writes. No read that begins after this returns, in any cache of this
     * process that has a filter or follows tables, gives anything older than the commit.
     *
     * <p>It waits for one fence of each filter, which takes milliseconds, and at most three seconds. It does not fail
     * when no daemon answers: later reads then load or throw.
     *
     * @throws BloomgateException if the thread is interrupted, whose flag stays set
     */
    public void sync() {
        threads.checkOpen();
        try {
            threads.await(core.sync(), threads.nanos() + Fence.LONGEST_WAIT.toNanos());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BloomgateException("Interrupted while waiting for a fence.", e);
        } catch (ExecutionException e) {
            throw new BloomgateException("Bloomgate was closed.", e.getCause());
        } catch (TimeoutException slowDaemon) {
            // Each later read waits for a fence of its own, or loads.
        }
    }

    /**
     * Like {@link #sync}, but holds no thread. Its promise holds as soon as this method returns, so the future may be
     * ignored: a read that comes before it completes waits for the fence itself.
     */
    public CompletableFuture<Void> syncAsync() {
        threads.checkOpen();
        return threads.handOver(core.sync());
    }

    /** Makes this thread's reads fresh until the result is closed, at the cost of one fence for them all. */
    public FreshScope freshScope() {
        return freshScope(Suppliers.memoize(threads::nanos)::get);
    }

    /**
     * Like {@link #freshScope()}, for a framework that knows what the thread must see.
     *
     * @param asOf is asked at each read, and gives a {@link System#nanoTime} that has passed. The read shows every
     *     commit from before it.
     */
    public FreshScope freshScope(LongSupplier asOf) {
        return new FreshScope(Objects.requireNonNull(asOf), core::askFencesSince);
    }

    /**
     * Call it after a commit that no watched data source has seen. Once it has returned, every read in every process
     * shows that commit, in caches that have a filter or follow tables.
     *
     * <p>It waits for a few milliseconds, and never for over a second. It never fails, and needs no daemon. An
     * interrupt ends the wait, and its flag stays set.
     */
    public void announceWrite() {
        threads.awaitEnd(core.announcer().announce(), Announcer.LONGEST_WAIT);
    }

    /**
     * Like {@link #announceWrite}, but holds no thread, as after a commit through R2DBC. Its promise holds once the
     * future has completed.
     *
     * @throws IllegalStateException if this is closed
     */
    public CompletableFuture<Void> announceWriteAsync() {
        threads.checkOpen();
        return threads.handOver(core.announcer().announce()).exceptionally(closedMeanwhile -> null);
    }

    /**
     * Gives a data source whose commits are {@linkplain #announceWrite announced}, so that they show at once in every
     * process, and whose queries are noted, so that a change to any table that a load has read ends its entry. Wrap the
     * pool, and use the result for all of the application's work.
     *
     * <p>A thread that has committed a write waits once: when it has closed its connection and has no other in a
     * transaction, or at the end of its {@link #writeScope}. Outside a scope it waits for at most five autocommit
     * writes a second, and the rest are announced in the background. Its own reads show all its commits at once. No
     * call fails because of Bloomgate, even after {@link #close}.
     *
     * <p>It does not see a write by a function within a query, or through an object that is the driver's own, as from
     * {@code unwrap} or {@code ResultSet.getStatement}.
     */
    public DataSource watch(DataSource dataSource) {
        watchLoads();
        return WatchedDataSource.of(Objects.requireNonNull(dataSource), Observer.of(pendingWrites));
    }

    /** The stand-in for unit tests has no database whose tables it could follow. */
    void watchLoads() {
        if (redis.isShared()) {
            core.tables().watchLoads();
        }
    }

    /**
     * Makes this thread's commits on {@linkplain #watch watched} connections share one wait, when the result is closed.
     */
    public WriteScope writeScope() {
        return new WriteScope(pendingWrites);
    }

    PendingWrites pendingWrites() {
        return pendingWrites;
    }

    /** Does no I/O. */
    public Health health() {
        return new Health(redis.isConnected(), core.daemonsHeard(), core.doubtedCaches());
    }

    /** Interrupts running loaders and ends the SDK's threads. Waiting calls fail, and so do later ones. */
    @Override
    public void close() {
        reporters().forEach(reporter -> reporter.report(true));
        threads.awaitEnd(core.announcer().leave(), ReadLease.LENGTH);
        threads.close();
        redis.close();
    }

    /** Settings for all caches of a process. */
    public static final class Builder {
        private final BiFunction<Timers, Builder, Backend> backend;
        private String keyPrefix = Layout.DEFAULT_PREFIX;
        private int maxConcurrentLoads = 32;
        private int unconfirmedLoadsPerSecond = 100;
        private int loadsPerKeyPerSecond = 20;
        private long mirrorBytes = 64L << 20;
        private long nearCacheBytes = 32L << 20;
        private Supplier<UnaryOperator<Runnable>> loaderContext = UnaryOperator::identity;
        private Duration fenceWait = Duration.ofMillis(100);
        private Duration redisTimeout = Duration.ofSeconds(1);

        Builder(BiFunction<Timers, Builder, Backend> backend) {
            this.backend = backend;
        }

        /**
         * The first part of every key and channel, so that several deployments can share a Redis; {@code bloomgate} by
         * default. It must be the daemon's {@code bloomgate.key-prefix}.
         *
         * @param prefix 1 to 64 letters, digits, {@code _}, {@code .}, {@code -} or {@code :}
         */
        public Builder keyPrefix(String prefix) {
            keyPrefix = Layout.checkPrefix(prefix);
            return this;
        }

        /** How many loaders may run at once; 32 by default. Up to 4,096 more loads wait their turn. */
        public Builder maxConcurrentLoads(int loads) {
            checkArgument(loads > 0, "maxConcurrentLoads must be at least 1, not %s.", loads);
            maxConcurrentLoads = loads;
            return this;
        }

        /**
         * How many keys that are not in the filter may be loaded each second while no fence confirms it; 100 by
         * default. They use at most an eighth of {@link #maxConcurrentLoads}. The rest get an
         * {@link OverloadException}. Keys that look like new rows go first.
         */
        public Builder unconfirmedLoadsPerSecond(int loads) {
            checkArgument(loads >= 0, "unconfirmedLoadsPerSecond must not be negative, but is %s.", loads);
            unconfirmedLoadsPerSecond = loads;
            return this;
        }

        /**
         * How often one key may be loaded each second; 20 by default, and ten times that to replace a value that a
         * write has ended. Beyond that, calls wait and share the next load.
         */
        public Builder loadsPerKeyPerSecond(int loads) {
            checkArgument(loads > 0, "loadsPerKeyPerSecond must be at least 1, not %s.", loads);
            loadsPerKeyPerSecond = loads;
            return this;
        }

        /** The memory for copies of all filters' bits; 64 MiB by default. What does not fit is probed in Redis. */
        public Builder mirrorBytes(long bytes) {
            checkArgument(bytes >= 0, "mirrorBytes must not be negative, but is %s.", bytes);
            mirrorBytes = bytes;
            return this;
        }

        /** The memory for values of all caches on filters; 32 MiB by default. Zero sends every hit to Redis. */
        public Builder nearCacheBytes(long bytes) {
            checkArgument(bytes >= 0, "nearCacheBytes must not be negative, but is %s.", bytes);
            nearCacheBytes = bytes;
            return this;
        }

        /**
         * Carries context, such as a trace, to the loader's thread. {@code capture} runs on the caller's thread in each
         * call. What it returns is given the task that runs the loader, and must return one that runs it once; if that
         * throws, the load fails. With OpenTelemetry: {@code () -> Context.current()::wrap}. Never carry a transaction.
         */
        public Builder loaderContext(Supplier<UnaryOperator<Runnable>> capture) {
            loaderContext = Objects.requireNonNull(capture);
            return this;
        }

        /**
         * The least time for which a negative answer waits for its fence before it counts as unconfirmed; 100 ms by
         * default. It waits longer if fences have lately taken longer, or the daemon says that it is busy.
         */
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
