package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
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
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The SDK's threads. Users' code runs on the loader and callback threads only, so it cannot stall a timer or Redis. */
final class Threads implements Timers {
    /** For a longer timer, the watchdog is exact enough. */
    private static final Duration LONGEST_EXACT = Duration.ofMillis(250);

    private static final Duration NO_LIMIT = Duration.ofDays(1);
    private static final int CALLBACK_THREADS =
            Math.max(16, Runtime.getRuntime().availableProcessors());

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final Watchdog watchdog = new Watchdog();
    private final ScheduledExecutorService ticks = Executors.newSingleThreadScheduledExecutor(named("timeouts"));

    // The load cap bounds this pool.
    private final ExecutorService loaders = Executors.newCachedThreadPool(named("loader-%d"));
    // This kind of pool adds a thread when a callback blocks on another future.
    private final ForkJoinPool callbacks = new ForkJoinPool(CALLBACK_THREADS, callbackThreads(), null, true);

    private final Supplier<UnaryOperator<Runnable>> loaderContext;
    private final RunningLoaders running = new RunningLoaders();
    private volatile boolean closed;

    Threads(Supplier<UnaryOperator<Runnable>> loaderContext) {
        this.loaderContext = loaderContext;
        timer.setRemoveOnCancelPolicy(true);
        ticks.scheduleWithFixedDelay(() -> watchdog.tick(nanos()), 0, Watchdog.TICK.toMillis(), MILLISECONDS);
    }

    static ThreadFactory named(String name) {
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
            CompletableFuture<Void> cancelled = new CompletableFuture<>();
            unlessDone(cancelled, nanos() + delay.toNanos(), task);
            return () -> cancelled.complete(null);
        }
        Future<?> scheduled = timer.schedule(task, delay.toNanos(), NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public void unlessDone(CompletableFuture<?> future, long deadline, Runnable task) {
        if (!closed) {
            watchdog.watch(future, deadline, task, false);
        }
    }

    /** The same for a future that a caller has. It fails at {@link #close}, after which no timer would end it. */
    void unlessAnswered(CompletableFuture<?> future, long deadline, Runnable task) {
        watchdog.watch(future, deadline, task, true);
        if (closed) {
            failCallers();
        }
    }

    void checkOpen() {
        checkState(!closed, "This Bloomgate is closed.");
    }

    /** Captures the calling thread's context for a loader that may run later. */
    UnaryOperator<Runnable> callersContext() {
        return loaderContext.get();
    }

    RunningLoaders running() {
        return running;
    }

    Executor loaders() {
        return loaders;
    }

    Executor callbacks() {
        return callbacks;
    }

    /** Waits for a future that nobody else does. It fails at {@link #close}. */
    <T> T await(CompletableFuture<T> own, long deadline)
            throws InterruptedException, ExecutionException, TimeoutException {
        checkOpen();
        failAtClose(own);
        return own.get(deadline - nanos(), NANOSECONDS);
    }

    /** Waits for a future that has a time limit of its own, however it ends. */
    void awaitEnd(CompletableFuture<?> future) {
        awaitEnd(future, NO_LIMIT);
    }

    /** False if the time has run out. A close also ends the wait, and so does an interrupt, whose flag stays set. */
    boolean awaitEnd(CompletableFuture<?> future, Duration limit) {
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

    /** The same result, handed over on a callback thread unless it is there already. It fails at {@link #close}. */
    <T> CompletableFuture<T> handOver(CompletableFuture<T> source) {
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
        unlessAnswered(future, nanos() + NO_LIMIT.toNanos(), () -> {});
    }

    private void failCallers() {
        watchdog.takeCallers()
                .forEach(future -> future.completeExceptionally(
                        new CompletionException(new BloomgateException("Bloomgate was closed.", null))));
    }

    void close() {
        closed = true;
        failCallers();
        timer.shutdownNow();
        ticks.shutdownNow();
        loaders.shutdownNow();
        callbacks.shutdownNow();
    }
}
