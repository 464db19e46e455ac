package io.bloomgate.sdk.internal.runtime;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.bloomgate.sdk.BloomgateException;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import io.netty.util.TimerTask;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The SDK's threads. Users' code runs only on the loader and callback threads, so it cannot stall a timer or Redis.
 *
 * <p>Short delays, such as the 5 ms between fences, need an exact timer. Timeouts go on a timer wheel instead: every
 * call and command sets one and nearly always cancels it, and the exact timer's lock would halve the rate of
 * asynchronous reads.
 */
public final class Threads implements Timers {
    /** From this delay on, the wheel's 10 ms are exact enough. */
    private static final Duration LONGEST_EXACT = Duration.ofMillis(250);

    private static final Duration NO_LIMIT = Duration.ofDays(1);
    private static final int CALLBACK_THREADS =
            Math.max(16, Runtime.getRuntime().availableProcessors());

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final HashedWheelTimer wheel = new HashedWheelTimer(named("timeouts"), 10, MILLISECONDS);

    // The load limit bounds this pool.
    private final ExecutorService loaders = Executors.newCachedThreadPool(named("loader-%d"));
    // This kind of pool adds a thread when a callback blocks on another future.
    private final ForkJoinPool callbacks = new ForkJoinPool(CALLBACK_THREADS, callbackThreads(), null, true);

    private final Supplier<UnaryOperator<Runnable>> loaderContext;
    private final LoaderThreads running = new LoaderThreads();
    private volatile boolean closed;

    @SuppressWarnings("ThreadLocalUsage") // A load must not pass to a thread of another Bloomgate.
    private final ThreadLocal<@Nullable Load> nowEnding = new ThreadLocal<>();

    private static final class Load {
        final Runnable loading;
        final Runnable ending;

        @Nullable
        Load next;

        Load(Runnable loading, Runnable ending) {
            this.loading = loading;
            this.ending = ending;
        }

        /** Unlinks it, or the first load would keep all that follow in memory. */
        @Nullable
        Load takeNext() {
            Load taken = next;
            next = null;
            return taken;
        }
    }

    /** The timeout of a future that a caller waits for. {@link #close} finds these on the wheel, and fails them. */
    private record CallerTimeout(CompletableFuture<?> future, Runnable onLate) implements TimerTask {
        @Override
        public void run(Timeout timeout) {
            onLate.run();
        }

        void failAsClosed() {
            future.completeExceptionally(
                    new CompletionException(new BloomgateException("Bloomgate was closed.", null)));
        }
    }

    public Threads(Supplier<UnaryOperator<Runnable>> loaderContext) {
        this.loaderContext = loaderContext;
        timer.setRemoveOnCancelPolicy(true);
        wheel.start();
    }

    public static ThreadFactory named(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat("bloomgate-" + name)
                .setDaemon(true)
                .build();
    }

    private static ForkJoinPool.ForkJoinWorkerThreadFactory callbackThreads() {
        ClassLoader application = Thread.currentThread().getContextClassLoader();
        return pool -> {
            ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
            thread.setName("bloomgate-callback");
            thread.setContextClassLoader(application);
            return thread;
        };
    }

    @Override
    public long nanos() {
        return System.nanoTime();
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        if (delay.compareTo(LONGEST_EXACT) >= 0) {
            return onWheel(timeout -> task.run(), delay.toNanos());
        }
        Future<?> scheduled = timer.schedule(task, delay.toNanos(), NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    /**
     * Runs the task at the deadline, unless the timer is cancelled. The future is one that a caller holds, so it fails
     * at {@link #close}, when all timers stop.
     */
    public Timer watch(CompletableFuture<?> future, long deadline, Runnable task) {
        CallerTimeout caller = new CallerTimeout(future, task);
        Timer timeout = onWheel(caller, deadline - nanos());
        if (closed) {
            caller.failAsClosed();
        }
        return timeout;
    }

    private Timer onWheel(TimerTask task, long delayNanos) {
        try {
            return wheel.newTimeout(task, delayNanos, NANOSECONDS)::cancel;
        } catch (IllegalStateException stopped) {
            return () -> {};
        }
    }

    public void checkOpen() {
        checkState(!closed, "This Bloomgate is closed.");
    }

    /** Captures the calling thread's context for a loader that may run later. */
    public UnaryOperator<Runnable> callersContext() {
        return loaderContext.get();
    }

    public LoaderThreads running() {
        return running;
    }

    public Executor loaders() {
        return loaders;
    }

    /**
     * Runs both parts of a load on a loader thread. {@code ending} must not block. If it starts another load, as by
     * passing its permit on, the same thread runs that one next, so no thread has to sleep and none to be woken.
     */
    public void load(Runnable loading, Runnable ending) {
        Load load = new Load(loading, ending);
        Load ended = nowEnding.get();
        if (ended != null && ended.next == null) {
            ended.next = load;
        } else {
            loaders.execute(() -> runInTurn(load));
        }
    }

    private void runInTurn(Load first) {
        for (Load load = first; load != null; load = load.takeNext()) {
            load.loading.run();
            // An interrupt was meant for this loader alone, unless it came from a close.
            Thread.interrupted();
            nowEnding.set(closed ? null : load);
            try {
                load.ending.run();
            } finally {
                nowEnding.set(null);
            }
        }
    }

    public Executor callbacks() {
        return callbacks;
    }

    /** Waits for a future that only this caller holds. It fails at {@link #close}. */
    public <T> T await(CompletableFuture<T> own, long deadline)
            throws InterruptedException, ExecutionException, TimeoutException {
        checkOpen();
        Timer untilClose = watch(own, deadline + NO_LIMIT.toNanos(), () -> {});
        try {
            return own.get(deadline - nanos(), NANOSECONDS);
        } finally {
            untilClose.cancel();
        }
    }

    /** Blocks until a future has ended, in any way. It must have a timeout of its own. */
    public void awaitEnd(CompletableFuture<?> future) {
        awaitEnd(future, NO_LIMIT);
    }

    /** False if the limit has passed. A close also ends the wait, and so does an interrupt, whose flag stays set. */
    public boolean awaitEnd(CompletableFuture<?> future, Duration limit) {
        if (future.isDone()) {
            return true;
        }
        CompletableFuture<?> ended = future.handle((value, failure) -> null);
        failAtClose(ended);
        try {
            ended.get(limit.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            return closed;
        } finally {
            ended.complete(null);
        }
        return true;
    }

    /** Gives the result on a callback thread, unless it is there already. It fails at {@link #close}. */
    public <T> CompletableFuture<T> handOver(CompletableFuture<T> source) {
        if (source.isDone() && !closed) {
            return source;
        }
        checkOpen();
        CompletableFuture<T> result = new CompletableFuture<>();
        failAtClose(result);
        source.whenCompleteAsync(
                (value, failure) -> {
                    if (failure == null) {
                        result.complete(value);
                    } else {
                        result.completeExceptionally(failure);
                    }
                },
                callbacks);
        return result;
    }

    private void failAtClose(CompletableFuture<?> future) {
        Timer untilClose = watch(future, nanos() + NO_LIMIT.toNanos(), () -> {});
        future.whenComplete((value, failure) -> untilClose.cancel());
    }

    public void close() {
        closed = true;
        for (Timeout pending : wheel.stop()) {
            if (pending.task() instanceof CallerTimeout caller) {
                caller.failAsClosed();
            }
        }
        timer.shutdownNow();

        loaders.shutdownNow();
        callbacks.shutdownNow();
    }
}
