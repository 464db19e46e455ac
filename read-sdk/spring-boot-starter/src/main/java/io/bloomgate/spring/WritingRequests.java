package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.FreshScope;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The requests that may write and have not ended, and how current their reads must be. A request's reads share one
 * fence, unless this process writes meanwhile: the request may have waited for that write, as under a lock.
 */
final class WritingRequests {
    private final Bloomgate gate;
    private final AtomicInteger open = new AtomicInteger();
    private final AtomicLong lastBegunAt = new AtomicLong(System.nanoTime());
    private final AtomicLong lastWriteAt = new AtomicLong(System.nanoTime());

    WritingRequests(Bloomgate gate) {
        this.gate = gate;
    }

    void begin() {
        lastBegunAt.accumulateAndGet(System.nanoTime(), WritingRequests::later);
        open.incrementAndGet();
    }

    /** For an asynchronous request, this is after its first thread has left it. */
    void end() {
        open.decrementAndGet();
    }

    void noteWrite() {
        lastWriteAt.accumulateAndGet(System.nanoTime(), WritingRequests::later);
    }

    /** For a request's own thread. */
    FreshScope scopeOfRequest() {
        Supplier<Long> firstReadAt = Suppliers.memoize(System::nanoTime);
        return scopeSince(firstReadAt::get);
    }

    /** For a thread that is in no request, and so may be working for any of them. Null if there is none. */
    @Nullable
    FreshScope scopeOfUnknownThread() {
        return open.get() == 0 ? null : scopeSince(lastBegunAt::get);
    }

    private FreshScope scopeSince(LongSupplier time) {
        return gate.freshScope(() -> later(time.getAsLong(), lastWriteAt.get()));
    }

    private static long later(long one, long other) {
        return one - other < 0 ? other : one;
    }
}
