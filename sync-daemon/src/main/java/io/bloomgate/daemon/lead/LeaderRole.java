package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Rounds;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.publish.VisibilityTracker;
import io.bloomgate.daemon.rebuild.MemoryAdmission;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.daemon.source.connection.ChangeCapture;
import io.bloomgate.daemon.source.reads.Questions;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.daemon.threads.Workers;
import io.bloomgate.format.Layout;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** This daemon's role while it leads. It attaches a publisher to each filter, answers fences, and runs the rebuilds. */
public final class LeaderRole implements Role {
    private static final int DRIFT_THREADS = 2;

    /** How many quiet partitions are checked each second, over all filters. That covers eight filters. */
    private static final int CHECKS_PER_TICK = 512;

    private final Following following;
    private final RedisLink redis;
    private final List<LedFilter> filters = new ArrayList<>();
    private final LedTables tables;
    private final Workers workers = new Workers();
    private final Rounds rounds;
    private final String announcements;
    private CompletableFuture<?> reading;
    private long connectionsAtLastTick;

    public LeaderRole(Settings settings, Following following, RedisLink redis, RedisLeases leases) {
        this.following = following;
        this.redis = redis;
        this.connectionsAtLastTick = redis.connectionsMade();
        Fences fences = new Fences(captures()::catchUp, new FenceMeters());
        LedFilter.LeaderServices shared = new LedFilter.LeaderServices(
                settings,
                captures(),
                fences,
                workers.limitedTo(MemoryAdmission.MAX_SCANS),
                workers.limitedTo(DRIFT_THREADS),
                Throttle.Limits.of(settings),
                new MemoryAdmission(redis, filters),
                redis.eventLoop());
        for (FollowedFilter followed : following.filters()) {
            Publisher publisher = publisher(followed.storage(), followed.spec().ignoresColumns(), settings, leases);
            filters.add(new LedFilter(followed, publisher, shared));
        }
        Storage ofTables = Storage.ofTables(redis, settings.keyPrefix());
        Questions questions = new Questions(
                following.databases(),
                following.filters().stream().map(FollowedFilter::spec).toList(),
                following.tables()::horizon,
                reading -> redis.publish(ofTables.layout().feed(), reading),
                workers.limitedTo(1));
        tables = new LedTables(following.tables(), publisher(ofTables, false, settings, leases), fences, questions);
        fences.serve(workers, captures().paces(), redis.eventLoop());
        rounds = new Rounds(
                redis,
                Stream.concat(filters.stream().map(LedFilter::publisher), Stream.of(tables.publisher()))
                        .toList(),
                fences::nextCatchUp,
                redis.eventLoop(),
                Workers::after);
        announcements = Layout.announcements(settings.keyPrefix());
        redis.listen(announcements, rounds::onMessage);
        reading = takeOver();
        for (LedFilter filter : filters) {
            redis.listen(filter.spec().layout().asks(), filter::onMessage);
        }
        redis.listen(ofTables.layout().asks(), tables::onMessage);
    }

    private Publisher publisher(Storage storage, boolean ignoresColumns, Settings settings, RedisLeases leases) {
        return new Publisher(
                storage,
                () -> leases.confirm(storage.layout()),
                new VisibilityTracker(
                                settings.settleWindow(),
                                Layout.CHANGES_REMEMBERED,
                                captures().clock()::recordChange)
                        .ignoringColumns(ignoresColumns),
                new SecureRandom().nextLong(),
                redis.eventLoop());
    }

    private CompletableFuture<?> takeOver() {
        return following
                .read(following.filters())
                .thenAccept(handovers -> captures().restart(canReplay -> {
                    for (int nth = 0; nth < filters.size(); nth++) {
                        filters.get(nth).takeLead(handovers.get(nth), canReplay);
                    }
                    tables.takeLead();
                }));
    }

    public List<LedFilter> filters() {
        return Collections.unmodifiableList(filters);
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
        if (reading.isCompletedExceptionally()) {
            reading = takeOver();
        }
        // A restart or a failover of Redis may have rolled any partition back.
        long connections = redis.connectionsMade();
        int checks = connections == connectionsAtLastTick
                ? Math.max(1, CHECKS_PER_TICK / Math.max(1, filters.size()))
                : Layout.PARTITIONS;
        connectionsAtLastTick = connections;
        filters.forEach(filter -> filter.tick(Math.min(checks, Layout.PARTITIONS)));
        tables.tick();
        rounds.tick();
    }

    @Override
    public void close() {
        redis.listen(announcements, message -> {});
        rounds.stop();
        for (LedFilter filter : filters) {
            redis.listen(filter.spec().layout().asks(), message -> {});
            filter.close();
        }
        redis.listen(tables.publisher().storage().layout().asks(), message -> {});
        tables.close();
        workers.stop();
    }
}
