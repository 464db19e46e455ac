package io.bloomgate.sdk.internal.gate;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.internal.announce.Announced;
import io.bloomgate.sdk.internal.announce.Announcer;
import io.bloomgate.sdk.internal.announce.Marks;
import io.bloomgate.sdk.internal.feed.Coverage;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Works out each call's {@link Freshness}, from its cache's settings, the last sync and the announced writes. The last
 * two do not apply without a filter, which has no fence to satisfy them.
 */
public final class FreshnessPolicy {
    private final Timers timers;
    private final LastSync lastSync;
    private final Marks marks;
    private final @Nullable Feed feed;
    private final Duration fenceLimit;
    private final long maxStalenessNanos;
    private final long toleratedLagNanos;

    public FreshnessPolicy(Timers timers, LastSync lastSync, Marks marks, @Nullable Feed feed, CacheSettings settings) {
        this.timers = timers;
        this.lastSync = lastSync;
        this.marks = marks;
        this.feed = feed;
        // The other half of the deadline is for the load, should no fence come.
        this.fenceLimit = settings.deadline().dividedBy(2);
        this.maxStalenessNanos = settings.maxStaleness().toNanos();
        this.toleratedLagNanos = settings.toleratedLag().toNanos();
    }

    public CallFences begin(boolean fresh) {
        long now = timers.nanos();
        if (feed == null) {
            return new CallFences(
                    now,
                    null,
                    fenceLimit,
                    new Freshness(now - maxStalenessNanos, false, now, null, Coverage.NONE),
                    null,
                    null);
        }
        return fresh
                ? new CallFences(now, feed.fence(), fenceLimit, Freshness.asOf(now), null, null)
                : new CallFences(
                        now,
                        feed.fence(),
                        fenceLimit,
                        upToAge(maxStalenessNanos, now, null),
                        toleratedLagNanos == 0 ? null : upToAge(toleratedLagNanos, now, null),
                        this::learnAnnounced);
    }

    /** For a call that is not fresh by itself, but whose thread may ask for more than a plain read gives. */
    public CallFences begin(Demand demand) {
        CompletableFuture<?> ownWrites = feed == null ? null : demand.ownWrites();
        if (ownWrites != null && fenceLimit.compareTo(Announcer.LONGEST_WAIT) < 0) {
            // The announcement could use the deadline up. A fence shows those commits too, and leaves time for a load.
            return currentAsOf(demand.began()).meeting(demand);
        }
        CallFences fences = feed != null && demand.asOf().isPresent()
                ? currentAsOf(demand.asOf().getAsLong())
                : begin(false);
        return (ownWrites == null ? fences : fences.after(ownWrites)).meeting(demand);
    }

    /** For a fresh call, which the load with these reads may be making. */
    public CallFences beginFresh(@Nullable LoadReads outer) {
        long now = timers.nanos();
        return begin(true).meeting(new Demand(now, OptionalLong.of(now), null, outer));
    }

    /** For a call that must show every commit before that time, and what a plain read must. It needs a filter. */
    public CallFences currentAsOf(long time) {
        Long synced = lastSync.at();
        Freshness asOf = Freshness.asOf(synced == null ? time : Timers.later(time, synced));
        long now = timers.nanos();
        return new CallFences(now, requireNonNull(feed).fence(), fenceLimit, asOf, null, this::learnAnnounced)
                .sharingEarlierAsks();
    }

    private CompletableFuture<UnaryOperator<Freshness>> learnAnnounced() {
        return marks.announced().thenApply(writes -> {
            Coverage coverage = requireNonNull(feed).coverage();
            return freshness -> freshness.showing(writes, coverage);
        });
    }

    /** The freshness of a plain read. Null if that cannot be known without asking Redis, or there is no filter. */
    public @Nullable Freshness underLease(long now) {
        Announced writes = feed == null ? null : marks.lease().ifHeld(now);
        return writes == null ? null : upToAge(maxStalenessNanos, now, writes);
    }

    /** How recent a fence must be to confirm "absent" for that read; null if the cache tolerates no lag. */
    public @Nullable Freshness toleratedLag(Freshness ofRead, long now) {
        return toleratedLagNanos == 0 ? null : upToAge(toleratedLagNanos, now, ofRead.announced());
    }

    private Freshness upToAge(long ageNanos, long now, @Nullable Announced writes) {
        Long synced = lastSync.at();
        return new Freshness(
                now - ageNanos,
                synced != null,
                synced == null ? now : synced,
                writes,
                requireNonNull(feed).coverage());
    }
}
