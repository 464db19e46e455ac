package io.bloomgate.sdk.internal.cache;

import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A time such that each read of the current thread must show every commit before it. A {@code FreshScope} sets one. So
 * does a loader, since its result is kept for a whole TTL and must not contain a stale value.
 */
public final class ThreadFreshness {
    private static final ThreadLocal<@Nullable LongSupplier> CURRENT = new ThreadLocal<>();

    private ThreadFreshness() {}

    static boolean isSet() {
        return CURRENT.get() != null;
    }

    static OptionalLong get() {
        LongSupplier asOf = CURRENT.get();
        return asOf == null ? OptionalLong.empty() : OptionalLong.of(asOf.getAsLong());
    }

    /** Returns the previous setting, which the caller must put back. */
    public static @Nullable LongSupplier replace(@Nullable LongSupplier asOf) {
        LongSupplier outer = CURRENT.get();
        CURRENT.set(asOf);
        return outer;
    }

    /** Runs a task that continues another thread's work, with the time that {@link #get} gave on that thread. */
    static void carry(OptionalLong asOf, Runnable task) {
        LongSupplier own = replace(asOf.isPresent() ? asOf::getAsLong : null);
        try {
            task.run();
        } finally {
            replace(own);
        }
    }
}
