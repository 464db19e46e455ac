package io.bloomgate.sdk.internal.read;

import com.google.common.collect.Maps;
import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.internal.announce.Announcer;
import io.bloomgate.sdk.internal.announce.Marks;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.feed.FencePacer;
import io.bloomgate.sdk.internal.feed.Mirror;
import io.bloomgate.sdk.internal.feed.NearCache;
import io.bloomgate.sdk.internal.gate.FreshnessPolicy;
import io.bloomgate.sdk.internal.gate.Gate;
import io.bloomgate.sdk.internal.gate.LastSync;
import io.bloomgate.sdk.internal.gate.TableGate;
import io.bloomgate.sdk.internal.gate.ValueFinder;
import io.bloomgate.sdk.internal.load.KeyRateLimiter;
import io.bloomgate.sdk.internal.load.LoadCap;
import io.bloomgate.sdk.internal.load.LoadCoordinator;
import io.bloomgate.sdk.internal.load.ReloadTimeout;
import io.bloomgate.sdk.internal.load.ReplicaPolicy;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.redis.Backend;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.selfcheck.Audit;
import io.bloomgate.sdk.internal.selfcheck.AuditCheck;
import io.bloomgate.sdk.internal.selfcheck.AuditTurns;
import io.bloomgate.sdk.internal.selfcheck.CacheDoubt;
import io.bloomgate.sdk.internal.selfcheck.RejectionCheck;
import io.bloomgate.sdk.internal.selfcheck.SpotCheckScheduler;
import io.bloomgate.sdk.internal.store.CacheClearer;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.store.LoadLease;
import io.bloomgate.sdk.internal.store.ScriptlessReader;
import io.bloomgate.sdk.internal.tables.TableFeed;
import io.bloomgate.sdk.internal.tables.TableFollower;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Holds what all caches of a process share, and wires each cache's {@link ReadPath} together. No part refers back to
 * this class: each is given only what it needs.
 */
public final class SdkCore {
    private final ReaderPort redis;
    private final Timers timers;
    private final Random jitter;
    private final Duration fenceWait;
    private final SpotCheckScheduler spotChecks;
    private final LoadCap cap;
    private final KeyRateLimiter keyRate;
    private final AtomicLong freeMirrorBytes;
    private final NearCache near;
    private final LastSync lastSync;
    private final FencePacer pacer;
    private final Marks marks;
    private final Announcer announcer;
    private final TableFeed tables;
    private final AuditTurns auditTurns;

    /** Gives nonces and lease tokens. They count up from a random number, so no other process uses them. */
    private final LongSupplier ids;

    private final Map<String, Feed> feeds = new ConcurrentHashMap<>();

    /** By filter and cache name, since caches of one name share their entries. */
    private final Map<List<String>, CacheDoubt> doubts = new ConcurrentHashMap<>();

    private final Map<List<String>, Audit> audits = new ConcurrentHashMap<>();

    public SdkCore(
            ReaderPort redis,
            Timers timers,
            Random jitter,
            long randomId,
            ProcessSettings settings,
            boolean makesSpotChecks) {
        this.redis = redis;
        this.timers = timers;
        this.jitter = jitter;
        spotChecks = new SpotCheckScheduler(timers, makesSpotChecks);
        ids = new AtomicLong(randomId)::incrementAndGet;
        fenceWait = settings.fenceWait();
        cap = new LoadCap(settings.maxConcurrentLoads(), settings.unconfirmedLoadsPerSecond(), timers);
        keyRate = new KeyRateLimiter(settings.loadsPerKeyPerSecond(), timers);
        freeMirrorBytes = new AtomicLong(settings.mirrorBytes());
        near = new NearCache(settings.nearCacheBytes());
        lastSync = new LastSync(timers);
        pacer = new FencePacer(timers);
        marks = new Marks(
                redis,
                timers,
                settings.keyPrefix(),
                ids.getAsLong(),
                round -> feeds.values().forEach(feed -> feed.onRound(round)));
        announcer = new Announcer(marks, timers);
        redis.listen(Layout.rounds(settings.keyPrefix()), announcer::onMessage);
        Feed ofTables = newFeed(Tables.layout(settings.keyPrefix()));
        tables = new TableFeed(redis, timers, ofTables, () -> subscribe(ofTables));
        auditTurns = new AuditTurns(timers.nanos());
    }

    public TableFeed tables() {
        return tables;
    }

    public LoadCap cap() {
        return cap;
    }

    public Announcer announcer() {
        return announcer;
    }

    public CacheClearer newClearer(Backend backend, CacheSettings settings) {
        return new CacheClearer(backend, settings, settings.filter() == null ? null : feedOf(settings.filter()), ids);
    }

    public ReadPath newPath(CacheSettings settings, EventCounts stats, Predicate<Value> decodes) {
        Feed feed = settings.filter() == null ? null : feedOf(settings.filter());
        Fence fence = feed == null ? null : feed.fence();
        if (fence != null && !settings.toleratedLag().isZero()) {
            fence.keepKeysRecent(settings.toleratedLag());
        }
        EntryStore entries = new EntryStore(redis, timers, settings, feed);
        ScriptlessReader scriptless = new ScriptlessReader(redis, timers, entries);
        TableFollower follower = new TableFollower(tables, timers, settings, stats);
        FreshnessPolicy ofTables = new FreshnessPolicy(timers, lastSync, marks, tables.feed(), settings);
        Gate gate = new Gate(
                timers,
                entries,
                new ValueFinder(timers, entries, scriptless, feed, settings.maxStaleness()),
                new TableGate(timers, tables, follower, ofTables, settings.maxStaleness()),
                feed);
        FreshnessPolicy policy = new FreshnessPolicy(timers, lastSync, marks, feed, settings);

        CacheDoubt doubt = feed == null ? null : doubtOf(feed, settings.name());

        BooleanSupplier isDoubted = doubt == null ? () -> false : doubt::holds;

        LoadLease.Issuer leases =
                new LoadLease.Issuer(redis, timers, settings, entries, feed, marks.lease(), jitter, ids, isDoubted);
        ReplicaPolicy replicas = new ReplicaPolicy(timers, settings, feed);
        LoadCoordinator loads = new LoadCoordinator(leases, stats, cap, keyRate, replicas, follower);
        RejectionCheck check = feed == null || doubt == null
                ? null
                : new RejectionCheck(entries, gate, policy, loads, doubt, stats, feed);
        ReloadTimeout reloads = new ReloadTimeout(timers, settings.deadline());
        AuditCheck audit = new AuditCheck(
                auditOf(feed == null ? tables.feed() : feed, settings, stats), entries, gate, policy, loads, decodes);
        GetOperation.Parts parts = new GetOperation.Parts(
                timers, settings, stats, loads, spotChecks, replicas, reloads, audit, doubt, check);
        return new ReadPath(entries, gate, policy, parts);
    }

    /**
     * Makes later reads show every commit so far, whether or not anyone waits for the result. That completes when each
     * filter's fence has been answered or given up, after which the reads need no fence of their own.
     */
    public CompletableFuture<Void> sync() {
        lastSync.note();
        List<CompletableFuture<?>> fences = new ArrayList<>();
        pacer.together(() -> feeds.values().stream()
                .map(Feed::fence)
                .filter(fence -> fence.epoch() != 0)
                .forEach(fence -> fences.add(fence.askForValues(Fence.LONGEST_WAIT))));
        return CompletableFuture.allOf(fences.toArray(CompletableFuture<?>[]::new));
    }

    /** Asks each filter for a fence for values, with nobody waiting, unless it has been asked since that time. */
    public void askFencesSince(long time) {
        pacer.together(() -> feeds.values()
                .forEach(feed -> feed.fence().renewValues(feed.fence().epoch(), time)));
    }

    /** The lock keeps a second cache from using the feed before it has been subscribed to. */
    public synchronized Feed feedOf(Layout filter) {
        Feed feed = feeds.get(filter.filter());
        if (feed == null) {
            feed = newFeed(filter);
            subscribe(feed);
        }
        return feed;
    }

    private Feed newFeed(Layout filter) {
        Fence fence = new Fence(filter, redis, timers, pacer, ids, fenceWait);
        return new Feed(filter, redis, timers, fence, new Mirror(filter, redis, freeMirrorBytes), near);
    }

    private void subscribe(Feed feed) {
        feeds.put(feed.filter().filter(), feed);
        redis.listen(feed.filter().feed(), feed::onMessage);
        marks.beginReading();
    }

    private Audit auditOf(Feed feed, CacheSettings settings, EventCounts stats) {
        return audits.computeIfAbsent(
                List.of(feed.filter().filter(), settings.name()),
                unused -> new Audit(timers, auditTurns, settings, stats, feed));
    }

    private CacheDoubt doubtOf(Feed feed, String cache) {
        return doubts.computeIfAbsent(List.of(feed.filter().filter(), cache), unused -> {
            CacheDoubt doubt = new CacheDoubt(cache, feed, timers, ids.getAsLong());
            feed.onDoubted(cache, doubt::begin);
            return doubt;
        });
    }

    /**
     * For each filter in use, whether its daemon is being heard. That of tables counts if it is the only one, and has
     * had a daemon.
     */
    public Map<String, Boolean> daemonsHeard() {
        boolean countsTables = feeds.size() == 1 && tables.feed().fence().epoch() != 0;
        return Map.copyOf(Maps.transformValues(
                Maps.filterKeys(feeds, filter -> countsTables || !filter.equals(Tables.FILTER)), Feed::isLive));
    }

    /** Each cache that rejects nothing now, with the reason. */
    public Map<String, String> doubtedCaches() {
        return doubts.values().stream()
                .filter(CacheDoubt::holds)
                .collect(Collectors.toUnmodifiableMap(CacheDoubt::cache, CacheDoubt::reason, (one, other) -> one));
    }
}
