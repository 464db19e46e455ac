package io.bloomgate.sdk.internal.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Suppliers;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The threads that are in a loader now. If one of them waits for a database connection, a caller that holds one must
 * not wait for loads: its connection may be the one that is needed.
 */
public final class LoaderThreads {
    public static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    /** A loader may call another on its own thread. */
    private final Multiset<Thread> threads = ConcurrentHashMultiset.create();

    @SuppressWarnings("PreferJavaTimeOverload") // An application's Guava may lack that overload.
    private final Supplier<Boolean> lastPoll = Suppliers.memoizeWithExpiration(
            () -> threads.elementSet().stream().anyMatch(LoaderThreads::awaitsConnection),
            POLL_INTERVAL.toMillis(),
            MILLISECONDS);

    public void enter() {
        threads.add(Thread.currentThread());
    }

    public void leave() {
        threads.remove(Thread.currentThread());
    }

    public boolean anyAwaitsConnection() {
        return lastPoll.get();
    }

    /** Connection pools have no common way to list their waiters, but each is entered through this method name. */
    private static boolean awaitsConnection(Thread thread) {
        return thread.getState() != Thread.State.RUNNABLE
                && Stream.of(thread.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("getConnection"));
    }
}
