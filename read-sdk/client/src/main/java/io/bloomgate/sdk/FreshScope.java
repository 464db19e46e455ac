package io.bloomgate.sdk;

import io.bloomgate.sdk.internal.cache.ThreadFreshness;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of one thread's work that must not act on a stale value, such as a request that may write. It is made by
 * {@link Bloomgate#freshScope()}, and must be closed by the same thread.
 *
 * <p>Until then, each read of a cache on a filter shows every commit from before the scope's first read, and from
 * before any later {@linkplain Bloomgate#sync sync}. The first read asks all filters for a fence at once, so the scope
 * waits for one, however much it reads. With no daemon, its reads load or throw.
 */
public final class FreshScope implements AutoCloseable {
    private final LongSupplier asOf;
    private final LongConsumer askFencesSince;
    private final @Nullable LongSupplier outer;
    private OptionalLong askedSince = OptionalLong.empty();

    FreshScope(LongSupplier asOf, LongConsumer askFencesSince) {
        this.asOf = asOf;
        this.askFencesSince = askFencesSince;
        this.outer = ThreadFreshness.replace(this::currentAsOf);
    }

    private long currentAsOf() {
        long own = asOf.getAsLong();
        if (askedSince.isEmpty() || askedSince.getAsLong() != own) {
            askedSince = OptionalLong.of(own);
            askFencesSince.accept(own);
        }
        return outer == null ? own : Timers.later(own, outer.getAsLong());
    }

    @Override
    public void close() {
        ThreadFreshness.replace(outer);
    }
}
