package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.micrometer.core.instrument.Timer;
import io.netty.util.HashedWheelTimer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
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

/** The SDK's threads. Users' code runs on the loader and callback threads only, so it cannot stall a timer or Redis. */
@SuppressWarnings("CollectionUndefinedEquality") // Waiting futures are told apart by identity.
final class Threads implements Timers {
    private static final long WHEEL_TICK_MILLIS = 10;
    private static final Duration SHORTEST_ON_WHEEL = Duration.ofMillis(250);
    private static final int CALLBACK_THREADS =
            Math.max(16, Runtime.getRuntime().availableProcessors());

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    // Each call and each command sets a long timer and cancels it, which costs a wheel no lock.
    private final HashedWheelTimer wheel = new HashedWheelTimer(named("timeouts"), WHEEL_TICK_MILLIS, MILLISECONDS);

    // The load cap bounds this pool.
    private final ExecutorService loaders = Executors.newCachedThreadPool(named("loader-%d"));
    // This kind of pool adds a thread when a callback blocks on another future.
    private final ForkJoinPool callbacks = new ForkJoinPool(CALLBACK_THREADS, callbackThreads(), null, true);
    private final Set<CompletableFuture<?>> waiting = ConcurrentHashMap.newKeySet();
    private final Supplier<UnaryOperator<Runnable>> loaderContext;
    private final RunningLoaders running = new RunningLoaders();
    private volatile boolean closed;

    Threads(Supplier<UnaryOperator<Runnable>> loaderContext) {
        this.loaderContext = loaderContext;
        timer.setRemoveOnCancelPolicy(true);
        // A lazy start that met the close would wait for ever.
        wheel.start();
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
        if (delay.compareTo(SHORTEST_ON_WHEEL) >= 0) {
            try {
                return wheel.newTimeout(due -> task.run(), delay.toNanos(), NANOSECONDS)::cancel;
            } catch (IllegalStateException stopped) {
                return () -> {};
            }
        }
        Future<?> scheduled = timer.schedule(task, delay.toNanos(), NANOSECONDS);
        return () -> scheduled.cancel(false);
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

    /**
     * Waits for a future that nobody else does. It fails at {@link #close}, after which no timer would end the wait.
     */
    <T> T await(CompletableFuture<T> own, long deadline)
            throws InterruptedException, ExecutionException, TimeoutException {
        failAtClose(own);
        try {
            return own.get(deadline - nanos(), NANOSECONDS);
        } finally {
            waiting.remove(own);
        }
    }

    /** Waits for a future that has a time limit of its own, however it ends. */
    void awaitEnd(CompletableFuture<?> future) {
        awaitEnd(future, Duration.ofDays(1));
    }

    /** False if the time has run out. A close also ends the wait, and so does an interrupt, whose flag stays set. */
    boolean awaitEnd(CompletableFuture<?> future, Duration limit) {
        if (future.isDone()) {
            return true;
        }
        CompletableFuture<?> ended = future.handle((value, failure) -> null);
        waiting.add(ended);
        try {
            if (!closed) {
                ended.get(limit.toNanos(), NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            return closed;
        } finally {
            waiting.remove(ended);
        }
        return true;
    }

    /** The same result, handed over on a callback thread unless it is there already. It fails at {@link #close}. */
    <T> CompletableFuture<T> handOver(CompletableFuture<T> source) {
        if (source.isDone() && !closed) {
            return source;
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        failAtClose(result);
        source.whenCompleteAsync(
                (value, failure) -> {
                    waiting.remove(result);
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
        waiting.add(future);
        if (closed) {
            waiting.remove(future);
            checkOpen();
        }
    }

    void close() {
        closed = true;
        waiting.forEach(result -> result.completeExceptionally(new BloomgateException("Bloomgate was closed.", null)));
        timer.shutdownNow();
        wheel.stop();
        loaders.shutdownNow();
        callbacks.shutdownNow();
    }
}
