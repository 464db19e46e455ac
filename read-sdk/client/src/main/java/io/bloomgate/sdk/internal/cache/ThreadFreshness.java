package io.bloomgate.sdk.internal.cache;

import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The instant that the current thread's reads must be current as of, whichever call they come through. A loader has
 * one, since its result is kept for a whole TTL and must hold no value that lags. So has a {@code FreshScope}.
 */
public final class ThreadFreshness {
    private static final ThreadLocal<@Nullable LongSupplier> CURRENT = new ThreadLocal<>();

    private ThreadFreshness() {}

    static boolean isSet() {
        return CURRENT.get() != null;
    }

    /** In the nanoseconds of {@code Timers}. */
    static OptionalLong get() {
        LongSupplier floor = CURRENT.get();
        return floor == null ? OptionalLong.empty() : OptionalLong.of(floor.getAsLong());
    }

    /** Returns the floor that was in force, which the caller must put back. */
    public static @Nullable LongSupplier replace(@Nullable LongSupplier floor) {
        LongSupplier outer = CURRENT.get();
        CURRENT.set(floor);
        return outer;
    }

    /** Runs a task that continues another thread's work, under the floor that that thread had. */
    static void carry(OptionalLong floor, Runnable task) {
        LongSupplier own = replace(floor.isPresent() ? floor::getAsLong : null);
        try {
            task.run();
        } finally {
            replace(own);
        }
    }
}
