package io.bloomgate.spring;

import com.google.common.base.Suppliers;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.FreshScope;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The requests that may write and have not ended, and how current their reads must be. A request's reads share one
 * fence, unless this process writes meanwhile: the request may have waited for that write, as under a lock.
 */
final class WritingRequests {
    private static final Set<String> READING_METHODS = Set.of("GET", "HEAD", "OPTIONS", "TRACE");

    private final Bloomgate gate;
    private final Set<Object> open = ConcurrentHashMap.newKeySet();
    private final AtomicLong lastBegunAt = new AtomicLong(System.nanoTime());
    private final AtomicLong lastWriteAt = new AtomicLong(System.nanoTime());

    WritingRequests(Bloomgate gate) {
        this.gate = gate;
    }

    static boolean mayWrite(String httpMethod) {
        return !READING_METHODS.contains(httpMethod);
    }

    /** Returns what ends the request, which may be run more than once. */
    Runnable begin() {
        lastBegunAt.accumulateAndGet(System.nanoTime(), WritingRequests::later);
        Object request = new Object();
        open.add(request);
        return () -> open.remove(request);
    }

    void noteWrite() {
        lastWriteAt.accumulateAndGet(System.nanoTime(), WritingRequests::later);
    }

    boolean areUnderWay() {
        return !open.isEmpty();
    }

    /** For a request's own thread. */
    FreshScope scopeOfRequest() {
        Supplier<Long> firstReadAt = Suppliers.memoize(System::nanoTime);
        return scopeSince(firstReadAt::get);
    }

    /** For a thread that is in no request, and so may be working for any of them. Null if there is none. */
    @Nullable
    FreshScope scopeOfUnknownThread() {
        return areUnderWay() ? scopeSince(lastBegunAt::get) : null;
    }

    private FreshScope scopeSince(LongSupplier time) {
        return gate.freshScope(() -> later(time.getAsLong(), lastWriteAt.get()));
    }

    private static long later(long one, long other) {
        return one - other < 0 ? other : one;
    }
}
