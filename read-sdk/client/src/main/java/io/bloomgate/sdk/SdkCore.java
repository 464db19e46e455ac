package io.bloomgate.sdk;

import com.google.common.collect.Maps;
import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Holds what all caches of a process share, and wires each cache's parts together. No part refers back to it: each is
 * given what it needs.
 */
final class SdkCore {

    private final ReaderPort redis;
    private final Timers timers;
    private final Random jitter;
    private final Duration fenceWait;
    private final SpotCheckScheduler spotChecks;
    private final LoadCap cap;
    private final KeyRateLimiter keyRate;
    private final MemoryBudget mirrorBudget;
    private final NearCache near;
    private final KnownWrites knownWrites;
    /** Nonces and lease tokens. They count up from a random number, so no other process uses them. */
    private final LongSupplier ids;

    private final Map<String, Feed> filters = new ConcurrentHashMap<>();

    SdkCore(
            ReaderPort redis,
            Timers timers,
            Random jitter,
            long randomId,
            ProcessSettings limits,
            SpotCheckScheduler spotChecks) {
        this.redis = redis;
        this.timers = timers;
        this.jitter = jitter;
        this.spotChecks = spotChecks;
        ids = new AtomicLong(randomId)::incrementAndGet;
        fenceWait = limits.fenceWait();
        cap = new LoadCap(limits.maxConcurrentLoads(), limits.unconfirmedLoadsPerSecond(), timers);
        keyRate = new KeyRateLimiter(limits.loadsPerKeyPerSecond(), timers);
        mirrorBudget = new MemoryBudget(limits.mirrorBytes());
        knownWrites = new KnownWrites(timers);
        near = new NearCache(limits.nearCacheBytes());
    }

    <K, V> GatedCache<K, V> newCache(
            CacheSettings settings,
            CacheStats stats,
            Threads threads,
            Backend backend,
            UserCode<K, V> userCode,
            boolean fresh) {
        Layout filter = settings.filter();
        CacheClearer clearer = new CacheClearer(backend, settings, filter == null ? null : follow(filter), ids);
        return new DefaultGatedCache<>(
                newPath(settings, stats), clearer, cap, settings, stats, threads, userCode, fresh);
    }

    StatsReporter newReporter(Layout layout, long reader, Supplier<String> name) {
        Feed feed = follow(layout);
        return new StatsReporter(
                layout, redis, timers, () -> feed.isLive() ? feed.fence().epoch() : 0, reader, name);
    }

    Announcements newAnnouncements(String keyPrefix) {
        return new Announcements(redis, keyPrefix, knownWrites, ids);
    }

    ReadPath newPath(CacheSettings settings, CacheStats stats) {
        Layout layout = settings.filter();
        Feed feed = layout == null ? null : follow(layout);
        Fence fence = feed == null ? null : feed.fence();
        CacheDoubt doubt = layout == null ? null : doubtOf(layout, settings.name());
        if (fence != null && !settings.toleratedLag().isZero()) {
            fence.keepKeysRecent(settings.toleratedLag());
        }
        BooleanSupplier doubted = doubt == null ? () -> false : doubt::holds;
        EntryStore entries = new EntryStore(redis, timers, jitter, settings, feed);
        ValueFinder finder = new ValueFinder(
                timers, entries, new ScriptlessReader(redis, timers, entries), feed, settings.maxStaleness());
        Gate gate = new Gate(timers, entries, finder, feed);
        FreshnessPolicy policy = new FreshnessPolicy(timers, knownWrites, fence, settings);
        ReplicaPolicy replicas = new ReplicaPolicy(timers, settings, feed);
        LoaderLag lag = new LoaderLag(timers, feed == null ? new RecentChanges() : feed.recentChanges());
        LoadCoordinator loads = new LoadCoordinator(
                timers,
                settings,
                stats,
                cap,
                keyRate,
                replicas,
                slot -> new LoadLease(entries, timers, slot, ids.getAsLong(), doubted, lag::mayHide));
        RejectionCheck rejectionCheck = layout == null || doubt == null
                ? null
                : new RejectionCheck(
                        entries, gate, policy, loads, doubt, stats, message -> redis.publish(layout.asks(), message));
        LoaderLagDetector lagDetector =
                feed == null ? null : new LoaderLagDetector(timers, stats, feed, entries, loads, lag);
        ReloadTimeout reloads = new ReloadTimeout(timers, settings.deadline());
        return new ReadPath(
                entries,
                gate,
                policy,
                new GetOperation.Parts(
                        timers,
                        settings,
                        stats,
                        loads,
                        spotChecks,
                        replicas,
                        reloads,
                        doubt,
                        rejectionCheck,
                        lagDetector));
    }

    /**
     * Later reads are current as of now, whether or not anyone waits. Completes when each filter's fence has been
     * answered or given up, after which they need no fence of their own.
     */
    CompletableFuture<Void> sync() {
        knownWrites.mark();
        return CompletableFuture.allOf(filters.values().stream()
                .map(Feed::fence)
                .filter(fence -> fence.epoch() != 0)
                .map(fence -> fence.askForValues(Fence.LONGEST_WAIT))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Asks each filter for a fence for values, with nobody waiting, unless it has been asked since that time. */
    void askFencesSince(long time) {

        filters.values().stream().map(Feed::fence).forEach(fence -> fence.renewValues(fence.epoch(), time));
    }

    CacheDoubt doubtOf(Layout filter, String cache) {
        return follow(filter).doubtOf(cache);
    }

    /** The lock keeps a second cache from using the feed before it has been subscribed to. */
    private synchronized Feed follow(Layout layout) {
        Feed feed = filters.get(layout.filter());
        if (feed == null) {
            Fence fence = new Fence(layout, redis, timers, ids, fenceWait);
            feed = new Feed(layout, redis, timers, ids, fence, new Mirror(layout, redis, mirrorBudget), near);
            filters.put(layout.filter(), feed);
            redis.listen(layout.feed(), feed::onMessage);
        }
        return feed;
    }

    /** For each filter in use, whether its daemon is being heard. */
    Map<String, Boolean> daemonsHeard() {
        return Map.copyOf(Maps.transformValues(filters, Feed::isLive));
    }

    Map<String, String> doubtedCaches() {
        Map<String, String> all = new HashMap<>();
        filters.values().forEach(feed -> all.putAll(feed.doubtedCaches()));
        return Map.copyOf(all);
    }
}
