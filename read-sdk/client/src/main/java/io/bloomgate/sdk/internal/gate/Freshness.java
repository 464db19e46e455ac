package io.bloomgate.sdk.internal.gate;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Value;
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
 */
public record Freshness(long wanted, boolean isStrict, long needed) {
    /** A load is timed by Redis's clock, which after a failover is another server's and may differ by this much. */
    private static final long CLOCK_MARGIN_NANOS = Duration.ofSeconds(1).toNanos();

    boolean isFresh() {
        return isStrict && needed == wanted;
    }

    /** True if a fence that was asked for at this time, or a load that this process began then, is late enough. */
    public boolean isMetAt(long time) {
        return time - wanted >= 0 && allows(time);
    }

    /** The confirmation's stamp if it is recent enough, and otherwise {@link Stamp#NONE}. */
    Stamp stampIfMet(Fence.@Nullable Confirmation fence) {
        return fence != null && isMetAt(fence.askedAt()) ? fence.stamp() : Stamp.NONE;
    }

    boolean allows(long time) {
        return !isStrict || time - needed >= 0;
    }

    /** For a hit whose stamp covers that fence. A strict call refuses one loaded before its change was visible. */
    boolean isMetAt(long fenceAskedAt, KeyState.Hit hit) {
        return fenceAskedAt - wanted >= 0 && allows(fenceAskedAt, hit);
    }

    boolean allows(long fenceAskedAt, KeyState.Hit hit) {
        return allowsByAge(hit.value()) || (hit.isExact() && hit.value().wasSettled() && allows(fenceAskedAt));
    }

    boolean isMetByAge(Value value) {
        return value.loadedAt() - wanted >= 0 && allowsByAge(value);
    }

    boolean allowsByAge(Value value) {
        return allows(value.loadedAt() - CLOCK_MARGIN_NANOS);
    }
}
