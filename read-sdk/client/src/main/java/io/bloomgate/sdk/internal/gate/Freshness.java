package io.bloomgate.sdk.internal.gate;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.announce.Announced;
import io.bloomgate.sdk.internal.feed.Coverage;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How current one call's value must be.
 *
 * <p>A value is current as of a time in two cases: a fence that was asked for at that time has passed without evicting
 * it, or its load read the primary at that time or later. The {@code isMet} methods say whether a value can be given
 * without a load. The {@code allows} methods say whether it can be given if that load fails.
 *
 * @param wanted a value that is not current as of this time is loaded again
 * @param isStrict whether {@code needed} applies, as for a fresh read or after a sync
 * @param needed a value that is not current as of this time is never given
 * @param announced a value that may lack these writes is loaded again; null where none apply
 * @param coverage says which fences show those writes
 */
public record Freshness(
        long wanted,
        boolean isStrict,
        long needed,
        @Nullable Announced announced,
        Coverage coverage) {
    /** A load is timed by Redis's clock, which after a failover is another server's and may differ by this much. */
    private static final long CLOCK_MARGIN_NANOS = Duration.ofSeconds(1).toNanos();

    static Freshness asOf(long time) {
        return new Freshness(time, true, time, null, Coverage.NONE);
    }

    Freshness showing(Announced writes, Coverage ofFilter) {
        return new Freshness(wanted, isStrict, needed, writes, ofFilter);
    }

    boolean isFresh() {
        return isStrict && needed == wanted;
    }

    /** Whether writes are being announced at all. If not, a plain read may bear with a rollback of Redis. */
    boolean heedsAnnouncements() {
        return announced != null && announced.areInUse();
    }

    /** A fence that is asked for at this time or later is enough for a strict call. */
    long fenceNeededFrom() {
        return announced == null || showsAnnounced(needed) ? needed : Timers.later(needed, announced.learnedAt());
    }

    /** True if a load that this process began at this time is late enough. */
    public boolean isMetByLoadAt(long time) {
        return isRecentEnough(time) && (announced == null || time - announced.learnedAt() >= 0);
    }

    /** True if a fence that was asked for at this time is late enough. */
    public boolean isMetByFenceAt(long askedAt) {
        return isRecentEnough(askedAt) && showsAnnounced(askedAt);
    }

    /** The confirmation's stamp if it is recent enough, and otherwise {@link Stamp#NONE}. */
    Stamp stampIfMet(Fence.@Nullable Confirmation fence) {
        return fence != null && isMetByFenceAt(fence.askedAt()) ? fence.stamp() : Stamp.NONE;
    }

    boolean showsAnnounced(long fenceAskedAt) {
        return announced == null || coverage.shows(announced, fenceAskedAt);
    }

    private boolean isRecentEnough(long time) {
        return time - wanted >= 0 && allows(time);
    }

    private boolean allows(long time) {
        return !isStrict || time - needed >= 0;
    }

    /** For a hit whose stamp covers that fence. One that was loaded before its change was visible may be older. */
    boolean isMetAt(long fenceAskedAt, KeyState.Hit hit) {
        Value value = hit.value();
        return ((fenceAskedAt - wanted >= 0 && allows(fenceAskedAt, hit)) || isYoungEnough(value))
                && (wasLoadedAfterMark(value)
                        || (value.wasSettled()
                                && (hit.isExact() || !heedsAnnouncements())
                                && showsAnnounced(fenceAskedAt)));
    }

    boolean allows(long fenceAskedAt, KeyState.Hit hit) {
        return allowsByAge(hit.value()) || (hit.isExact() && hit.value().wasSettled() && allows(fenceAskedAt));
    }

    boolean isMetWithNoFence(Value value) {
        return isYoungEnough(value) && wasLoadedAfterMark(value);
    }

    /** True if the value needs a fence for announced writes, and the daemon is known to be behind them. */
    boolean wouldWaitLongFor(Value value) {
        return coverage.isLate() && !isStrict && !wasLoadedAfterMark(value);
    }

    private boolean wasLoadedAfterMark(Value value) {
        return announced == null
                || value.mark() >= announced.mark()
                || value.loadedAt() - CLOCK_MARGIN_NANOS - announced.learnedAt() >= 0;
    }

    private boolean isYoungEnough(Value value) {
        return value.loadedAt() - wanted >= 0 && allowsByAge(value);
    }

    boolean allowsByAge(Value value) {
        return allows(value.loadedAt() - CLOCK_MARGIN_NANOS);
    }
}
