package io.bloomgate.daemon.lead;

import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.ConfiguredFilter;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Schedule;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.KeyChecks;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.bloomgate.daemon.readers.Reads;
import io.bloomgate.daemon.rebuild.DriftCheck;
import io.bloomgate.daemon.rebuild.MemoryAdmission;
import io.bloomgate.daemon.rebuild.Rebuildable;
import io.bloomgate.daemon.rebuild.Rebuilder;
import io.bloomgate.daemon.redis.RedisErrors;
import io.bloomgate.daemon.source.connection.ChangeCapture;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Report;
import io.bloomgate.format.Shape;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One filter while this daemon leads: its publisher, its rebuilds, and what its readers report. */
public final class LedFilter implements Rebuildable {
    private static final Logger LOG = LoggerFactory.getLogger(LedFilter.class);

    /** Fences count as late once readers have given up for this many seconds in a row. */
    private static final int LATE_TICKS = 3;

    private static final String LATE_FENCES = "Its fences come too late for a reader. Check the stream's lag, the way"
            + " from that reader to Redis, and that its caches' deadlines are at least twice a fence's time.";
    private static final int MAX_CLEAR_REASONS = 64;

    /** What all filters of a leader share. */
    record LeaderServices(
            Settings settings,
            ChangeCapture captures,
            Fences fences,
            Executor scans,
            Executor driftChecks,
            Throttle.Limits scanLimits,
            MemoryAdmission memory,
            Executor completions) {}

    private final FollowedFilter followed;
    private final ConfiguredFilter configured;
    private final Publisher publisher;
    private final LeaderServices services;
    private final Rebuilder rebuilder;
    private final DriftCheck driftCheck;
    private final ReaderCounts readerCounts;
    private final LongAdder changes = new LongAdder();
    private final AtomicBoolean aReaderGaveUp = new AtomicBoolean();
    private final Cache<String, String> clearReasonsLogged = CacheBuilder.newBuilder()
            .expireAfterWrite(Duration.ofMinutes(1))
            .maximumSize(MAX_CLEAR_REASONS)
            .build();
    private volatile int lateTicks;
    private volatile boolean handedOver;
    private volatile CompletableFuture<?> mayClaim = CompletableFuture.completedFuture(null);
    private volatile String whyUntrusted = "start";

    @GuardedBy("this")
    private boolean closed;

    // Only the daemon's main thread, which calls tick, uses these two.
    private long repairsLogged;
    private final Set<String> failuresLogged = new HashSet<>();

    LedFilter(FollowedFilter followed, ConfiguredFilter configured, Publisher publisher, LeaderServices services) {
        this.configured = configured;
        this.followed = followed;
        this.publisher = publisher;
        this.services = services;
        this.rebuilder = new Rebuilder(followed.spec().filter(), this, services.scans(), services.completions());
        this.driftCheck = new DriftCheck(followed.spec().filter(), this, services.driftChecks());
        this.readerCounts = new ReaderCounts(
                Ticker.systemTicker(),
                Instant.now(),
                new ReaderMeters(followed.spec().filter()));
    }

    /** Call this before {@link #takeLead}. Until then, readers treat the filter as if no daemon led. */
    void claimOnlyAfter(CompletableFuture<?> heard) {
        LOG.info("Filter '{}' waits about 4 s for its readers, since its settings may have changed.", name());
        mayClaim = heard;
    }

    /** Whether every change before these positions, one for each server, has been followed to its keys. */
    public boolean hasPassed(List<BinlogPosition> ends) {
        return IntStream.range(0, ends.size())
                .noneMatch(nth -> state().source(nth)
                        .checkpoint()
                        .filter(at -> at.position().isBefore(ends.get(nth)))
                        .isPresent());
    }

    /** Call this between two binlog connections. */
    synchronized void takeLead(Handover handover, Predicate<Checkpoints> canReplay) {
        if (closed) {
            return;
        }
        followed.forgetInspections();
        handover.takeLead(canReplay, publisher, settings().mode());
        followed.setLeader(new Leading());
        handedOver = true;
        state().serving().ifPresentOrElse(this::inherit, () -> {
            handover.whyNoBits().ifPresent(reason -> LOG.info("Filter '{}' needs a scan: {}.", name(), reason));
            rebuilder.request(whyUntrusted);
        });
    }

    /** Keeps the last leader's bits. They go on serving during any rebuild that this requests. */
    private void inherit(Generation bits) {
        rebuilder.inherited(bits.build());
        Instant builtAt = bits.build().finishedAt();
        if (!spec().gate()) {
            return;
        }
        LOG.info("Filter '{}' was taken over with {} keys, and no scan.", name(), bits.keys());
        if (bits.capacity() < settings().capacity()
                || !bits.shape().equals(Shape.sized(bits.capacity(), settings().falsePositiveRate()))) {
            rebuilder.request("its capacity or false-positive rate was changed");
        } else if (new Schedule(services.settings().rebuildCron()).wasDueSince(builtAt)) {
            rebuilder.request("schedule");
        }
    }

    FollowedFilter followed() {
        return followed;
    }

    ConfiguredFilter configured() {
        return configured;
    }

    synchronized void close() {
        closed = true;
        followed.stopLeading();
        publisher.stop();
        rebuilder.stop();
    }

    void onMessage(Message message) {
        if (message instanceof Message.Ask ask) {
            services.fences().ask(publisher, ask);
        } else if (message instanceof Message.GaveUp late && publisher.issued(late.epoch())) {
            aReaderGaveUp.set(true);
        } else if (message instanceof Report report && publisher.issued(report.epoch())) {
            readerCounts.noteMode(publisher.mode());
            readerCounts.hear(report);
        } else if (message instanceof Message.Drift drift) {
            driftCheck.report(drift.key(), null);
        } else if (message instanceof Message.Objection objection
                && publisher.issued(objection.epoch())
                && publisher.objections().hear(objection)) {
            driftCheck.report(objection.key(), objection.cache());
        }
    }

    /** Call this once a second. {@code checks}: how many quiet partitions to compare with Redis. */
    void tick(int checks, KeyChecks atRest) {
        publisher.check(checks, atRest);
        noteLateFences();
        publisher.objections().tick();
        publisher.sendDoubtedCaches();
        if (handedOver
                && state().serving()
                        .filter(bits -> bits.keys() > bits.capacity())
                        .isPresent()) {
            rebuilder.requestIfIdle("full");
        } else if (handedOver && state().serving().isEmpty()) {
            // A scan or look-up from before a reload shares the state, and may have found drift only now.
            rebuilder.requestIfIdle(whyUntrusted);
        }
        logRedisTrouble();
    }

    private void noteLateFences() {
        int ticks = aReaderGaveUp.getAndSet(false) ? lateTicks + 1 : 0;
        lateTicks = ticks;
        if (ticks == LATE_TICKS) {
            LOG.warn("Filter '{}' does not shield its readers. {}", name(), LATE_FENCES);
        }
    }

    /** Why a filter that is trusted rejects nothing, for some or all of its readers. */
    public Optional<String> whyNoFences() {
        return state().uncertainty()
                .map(reason -> "No fence passes for now: " + reason + ".")
                .or(() -> mayClaim.isDone()
                        ? Optional.empty()
                        : Optional.of("It waits until its readers have heard of this leader."))
                .or(() -> lateTicks >= LATE_TICKS ? Optional.of(LATE_FENCES) : Optional.empty());
    }

    private void logRedisTrouble() {
        // An outage of Redis is logged once for all filters. These two errors affect only this filter's scripts.
        Optional<String> lasting = publisher
                .failure()
                .filter(error -> RedisErrors.isRefusal(error)
                        || Layout.unknownVersionIn(error).isPresent());
        if (lasting.isEmpty()) {
            failuresLogged.clear();
        } else if (failuresLogged.add(RedisErrors.explain(lasting.get()))) {
            LOG.warn("Filter '{}' cannot be kept. {}", name(), RedisErrors.explain(lasting.get()));
        }
        long repairs = publisher.repairs();
        if (repairs > repairsLogged && publisher.confirmsAll()) {
            LOG.warn(
                    "Redis had lost or rolled back {} partitions of filter '{}'. They were repaired from memory.",
                    repairs - repairsLogged,
                    name());
            repairsLogged = repairs;
        }
    }

    public String name() {
        return spec().filter();
    }

    public Rebuilder rebuilder() {
        return rebuilder;
    }

    public DriftCheck driftCheck() {
        return driftCheck;
    }

    public Reads reads() {
        readerCounts.noteMode(publisher.mode());
        return readerCounts.read();
    }

    /** How many changed keys the stream has delivered. */
    public long changes() {
        return changes.sum();
    }

    public Optional<String> refusal() {
        return followed.refusal();
    }

    /** Why the filter was last without a trusted generation. */
    public String whyUntrusted() {
        return whyUntrusted;
    }

    @Override
    public void lacksKeys() {
        if (state().serving().isPresent()) {
            noteDrift();
            state().withdrawTrust();
            rebuilder.requestAfterLoss("drift");
        }
    }

    @Override
    public void scanFoundDrift() {
        noteDrift();
        state().distrustServing();
    }

    private void noteDrift() {
        whyUntrusted = "it lacks the keys of committed rows";
        LOG.warn(
                "Filter '{}' is not trusted until it has been rebuilt: {}. Does something write with sql_log_bin=0?",
                name(),
                whyUntrusted);
    }

    @Override
    public FilterSpec spec() {
        return followed.spec();
    }

    @Override
    public Settings.FilterSettings settings() {
        return configured.settings();
    }

    @Override
    public Throttle.Limits scanLimits() {
        return services.scanLimits();
    }

    @Override
    public MemoryAdmission memory() {
        return services.memory();
    }

    @Override
    public FilterState state() {
        return followed.state();
    }

    @Override
    public Publisher publisher() {
        return publisher;
    }

    @Override
    public Optional<Shards> shards() {
        return handedOver ? followed.shards() : Optional.empty();
    }

    @Override
    public CompletableFuture<?> catchUp() {
        return services.captures().catchUp();
    }

    /** Its methods run on the thread that applies the stream's changes. */
    private final class Leading implements FollowedFilter.Leader {
        @Override
        public void inspected() {
            mayClaim.thenRun(publisher::start);
            rebuilder.wake();
        }

        @Override
        public void beforeChanges(List<ChangedKey> keys) throws InterruptedException {
            publisher.awaitRoom(keys);
            changes.add(keys.size());
        }

        @Override
        public void trustWithdrawn(String reason, boolean wasServing) {
            whyUntrusted = reason;
            if (wasServing) {
                LOG.warn("Filter '{}' is not trusted until it has been rebuilt: {}.", name(), reason);
                rebuilder.requestAfterLoss(reason);
            } else {
                rebuilder.request(reason);
            }
        }

        @Override
        public void entriesCleared(String reason) {
            if (clearReasonsLogged.asMap().putIfAbsent(reason, reason) == null) {
                LOG.warn(
                        "All entries of filter '{}' were cleared (logged once a minute for each cause): {}",
                        name(),
                        reason);
            }
        }

        @Override
        public void onVisible(VisibilityHorizon horizon) {
            publisher.onVisible(horizon);
        }
    }
}
