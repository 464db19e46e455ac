package io.bloomgate.sdk.internal.gate;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Value;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How current one call's value must be. Times are in the nanoseconds of {@code Timers}.
 *
 * <p>A value is current as of some time on either of two grounds: a fence that was asked for then has been passed with
 * no eviction of it, or its load read the primary from then on.
 *
 * @param wanted an older value is loaded again
 * @param isStrict whether there is a time {@code needed}, as for a fresh read or after a sync
 * @param needed an older value is never given
 */
public record Freshness(long wanted, boolean isStrict, long needed) {
    /** A load is dated by Redis's clock, which may be another server's after a failover. */
    private static final long CLOCK_MARGIN_NANOS = Duration.ofSeconds(1).toNanos();

    boolean isFresh() {
        return isStrict && needed == wanted;
    }

    /** Whether a fence that was asked for then, or a load that this process began then, is late enough. */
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

    /**
     * The same, for a hit whose stamp covers that fence. A value that was loaded while unsettled may be the old row.
     */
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
