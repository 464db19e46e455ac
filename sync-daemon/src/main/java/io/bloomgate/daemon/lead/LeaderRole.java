package io.bloomgate.daemon.lead;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNullElseGet;

import io.bloomgate.daemon.config.Reloadable;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.publish.Backlogs;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.KeyChecks;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Rounds;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.publish.VisibilityTracker;
import io.bloomgate.daemon.rebuild.MemoryAdmission;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.daemon.source.connection.ChangeCapture;
import io.bloomgate.daemon.source.reads.Questions;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.daemon.threads.Workers;
import io.bloomgate.format.Layout;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** This daemon's role while it leads. It attaches a publisher to each filter, answers fences, and runs the rebuilds. */
public final class LeaderRole implements Role {
    private static final int DRIFT_THREADS = 2;

    /** How many quiet partitions are checked each second, over all filters. That covers eight filters. */
    private static final int CHECKS_PER_TICK = 512;

    private final Following following;
    private final RedisLink redis;
    private final RedisLeases leases;
    private final LedFilter.LeaderServices shared;
    private final LedTables tables;
    private final Coverage coverage;
    private final Workers workers = new Workers();
    private final Backlogs backlogs = new Backlogs();
    private final String announcements;

    /** Completes when no reader can still rely on what the last leader said that a filter covers. */
    private final CompletableFuture<Void> heardOfTakeover = new CompletableFuture<>();

    private volatile List<LedFilter> filters = List.of();
    private volatile CompletableFuture<?> takingOver;

    // The daemon's lock on its role guards these.
    private Rounds rounds;
    private Supplier<CompletableFuture<?>> takeOver;

    private long connectionsAtLastTick;

    public LeaderRole(Settings settings, Following following, RedisLink redis, RedisLeases leases) {
        this.following = following;
        this.redis = redis;
        this.leases = leases;
        this.connectionsAtLastTick = redis.connectionsMade();
        Fences fences = new Fences(captures()::catchUp, new FenceMeters());
        shared = new LedFilter.LeaderServices(
                settings,
                captures(),
                fences,
                workers.limitedTo(MemoryAdmission.MAX_SCANS),
                workers.limitedTo(DRIFT_THREADS),
                Throttle.Limits.of(settings),
                new MemoryAdmission(redis, this::filters),
                redis.eventLoop());
        filters = following.filters().stream().map(this::lead).toList();
        Storage ofTables = Storage.ofTables(redis, settings.keyPrefix());
        Questions questions = new Questions(
                following.databases(),
                following.filters().stream().map(FollowedFilter::spec).toList(),
                following.tables()::horizon,
                reading -> redis.publish(ofTables.layout().feed(), reading),
                workers.limitedTo(1));
        tables = new LedTables(
                following.tables(),
                publisher(ofTables, false),
                fences,
                questions,
                captures().clock()::now);
        coverage = new Coverage(tables, filters);
        fences.serve(workers, captures().paces(), redis.eventLoop());
        announcements = Layout.announcements(settings.keyPrefix());
        rounds = beginRounds();
        takeOver = this::takeOverAll;
        takingOver = takeOver.get();
        redis.listen(ofTables.layout().asks(), tables::onMessage);
    }

    private LedFilter lead(FollowedFilter followed) {
        Publisher publisher = publisher(followed.storage(), followed.spec().ignoresColumns());
        LedFilter filter = new LedFilter(followed, following.configurationOf(followed), publisher, shared);
        redis.listen(filter.spec().layout().asks(), filter::onMessage);
        return filter;
    }

    private void stopLeading(LedFilter filter) {
        redis.listen(filter.spec().layout().asks(), message -> {});
        filter.close();
    }

    private Publisher publisher(Storage storage, boolean ignoresColumns) {
        return new Publisher(
                storage,
                () -> leases.confirm(storage.layout()),
                new VisibilityTracker(
                                shared.settings().settleWindow(),
                                Layout.CHANGES_REMEMBERED,
                                captures().clock()::recordChange)
                        .ignoringColumns(ignoresColumns),
                new SecureRandom().nextLong(),
                redis.eventLoop(),
                backlogs);
    }

    private Rounds beginRounds() {
        Rounds next = new Rounds(
                redis,
                Stream.concat(filters.stream().map(LedFilter::publisher), Stream.of(tables.publisher()))
                        .toList(),
                shared.fences()::nextCatchUp,
                redis.eventLoop(),
                Workers::after);
        redis.listen(announcements, next::onMessage);
        return next;
    }

    private CompletableFuture<?> takeOverAll() {
        List<LedFilter> all = filters;
        Set<String> held = new HashSet<>();
        return following
                .read(following.filters())
                .thenCompose(handovers -> captures().restart(canReplay -> {
                    for (int nth = 0; nth < all.size(); nth++) {
                        if (handovers.get(nth).mayChangeCoverage()) {
                            held.add(all.get(nth).name());
                            all.get(nth).claimOnlyAfter(heardOfTakeover);
                        }
                        all.get(nth).takeLead(handovers.get(nth), canReplay);
                    }
                    if (!held.isEmpty()) {
                        // Their old entries stay until they are claimed, and only then do they cover reads again.
                        coverage.withdraw(held);
                        coverage.endWithdrawal();
                    }
                    tables.takeLead();
                }))
                .thenCompose(done -> held.isEmpty() ? CompletableFuture.completedFuture(null) : heardOfTakeover);
    }

    /** The other filters wait for the stream meanwhile, so only one that has its bits already is replayed. */
    private CompletableFuture<?> takeOverReloaded(List<LedFilter> reloaded) {
        return Replies.all(reloaded.stream()
                        .map(filter ->
                                Handover.readWithoutBits(filter.followed().storage(), filter.state()))
                        .toList())
                .thenCompose(handovers -> captures().restart(canReplay -> {
                    for (int nth = 0; nth < reloaded.size(); nth++) {
                        LedFilter filter = reloaded.get(nth);
                        if (!heardOfTakeover.isDone() && handovers.get(nth).mayChangeCoverage()) {
                            filter.claimOnlyAfter(heardOfTakeover);
                        }
                        filter.takeLead(
                                handovers.get(nth), filter.state().serving().isPresent() ? canReplay : from -> false);
                    }
                }));
    }

    /** Whether every filter has been taken over. Two handovers of one filter must not overlap. */
    public boolean hasTakenOver() {
        CompletableFuture<?> last = takingOver;
        return last.isDone() && !last.isCompletedExceptionally();
    }

    /**
     * Hands each filter that has changed over from this daemon to itself, as from one leader to the next. The others
     * keep their publishers and their rebuilds, and see only a new binlog connection.
     */
    public void reload(Reloadable next) {
        checkState(hasTakenOver());
        Map<FollowedFilter, LedFilter> kept = new HashMap<>();
        for (LedFilter filter : filters) {
            if (next.filter(filter.name()).filter(filter.configured()::isSameAs).isPresent()) {
                kept.put(filter.followed(), filter);
            } else {
                // This brings the checkpoints in Redis up to date, which keeps the replay short.
                filter.publisher().check();
                stopLeading(filter);
            }
        }
        leases.setFilters(next.specs());
        following.configure(next);
        filters = following.filters().stream()
                .map(followed -> requireNonNullElseGet(kept.get(followed), () -> lead(followed)))
                .toList();
        rounds.stop();
        rounds = beginRounds();
        rounds.tick();
        List<LedFilter> reloaded = filters.stream()
                .filter(filter -> !kept.containsKey(filter.followed()))
                .toList();
        takeOver = () -> takeOverReloaded(reloaded);
        takingOver = takeOver.get();
    }

    public Coverage coverage() {
        return coverage;
    }

    public List<LedFilter> filters() {
        return filters;
    }

    public LedTables tables() {
        return tables;
    }

    public ChangeCapture captures() {
        return following.captures();
    }

    public RedisLink redis() {
        return redis;
    }

    /** False once a bug has ended one of its threads. */
    public boolean isAlive() {
        return workers.areAlive();
    }

    @Override
    public void tick() {
        if (takingOver.isCompletedExceptionally()) {
            takingOver = takeOver.get();
        }
        if (!heardOfTakeover.isDone() && tables.publisher().hasClaimedAll()) {
            Workers.after(Coverage.HEARD_WITHIN, () -> heardOfTakeover.complete(null));
        }
        coverage.extendTo(filters);
        // A restart or a failover of Redis may have rolled any partition back.
        long connections = redis.connectionsMade();
        int checks = connections == connectionsAtLastTick
                ? Math.max(1, CHECKS_PER_TICK / Math.max(1, filters.size()))
                : Layout.PARTITIONS;
        connectionsAtLastTick = connections;
        KeyChecks atRest = new KeyChecks(redis, !redis.isCluster(), Duration.ZERO);
        filters.forEach(filter -> filter.tick(Math.min(checks, Layout.PARTITIONS), atRest));
        atRest.send();
        tables.tick();
        rounds.tick();
    }

    @Override
    public void close() {
        redis.listen(announcements, message -> {});
        rounds.stop();
        filters.forEach(this::stopLeading);
        redis.listen(tables.publisher().storage().layout().asks(), message -> {});
        tables.close();
        workers.stop();
    }
}
