package io.bloomgate.sdk;

import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of one thread's work that must not act on a stale value, such as a request that may write. It is made by
 * {@link Bloomgate#freshScope}, and must be closed by the same thread.
 *
 * <p>Until then, each read of a cache on a filter shows every commit from before the scope's first read. That read asks
 * all filters for a fence at once, so the scope waits for one, however much it reads. With no daemon, its reads load or
 * throw.
 */
public final class FreshScope implements AutoCloseable {
    private final LongSupplier askFences;
    private final @Nullable LongSupplier outer;
    private OptionalLong firstReadAt = OptionalLong.empty();

    /** @param askFences asks each filter for a fence, and returns a time from before it did */
    FreshScope(LongSupplier askFences) {
        this.askFences = askFences;
        this.outer = ReadFloor.replace(this::floor);
    }

    private long floor() {
        if (firstReadAt.isEmpty()) {
            firstReadAt = OptionalLong.of(askFences.getAsLong());
        }
        return firstReadAt.getAsLong();
    }

    /** Makes the next read count as the first. Call it after a commit, so that later reads show that too. */
    public void renew() {
        firstReadAt = OptionalLong.empty();
    }

    @Override
    public void close() {
        ReadFloor.replace(outer);
    }
}
