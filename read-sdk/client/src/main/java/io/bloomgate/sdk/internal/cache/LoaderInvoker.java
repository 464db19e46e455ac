package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkState;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.runtime.LoaderThreads;
import io.bloomgate.sdk.internal.runtime.Threads;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs a user's loader. It is made on the caller's thread, so it knows the chain of loaders that led to this one. */
public final class LoaderInvoker {
    private static final ThreadLocal<@Nullable LoaderInvoker> RUNNING = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable Route> ROUTE = new ThreadLocal<>();

    private final String cache;
    private final Predicate<String> loadsSpelling;
    private final Threads sdk;
    private final UnaryOperator<Runnable> inContext;
    private final LoaderThreads running;
    private final @Nullable LoaderInvoker parent = RUNNING.get();
    private final @Nullable LoadReads outerReads = LoadReads.current();

    /** The threads that run this loader. There can be two, since one that was given up may not have returned. */
    @GuardedBy("this")
    private final List<Thread> threads = new ArrayList<>(1);

    private volatile @Nullable CompletableFuture<?> unfinished;

    LoaderInvoker(Threads sdk, String cache, Predicate<String> loadsSpelling) {
        this(sdk, cache, loadsSpelling, sdk.callersContext());
    }

    LoaderInvoker(Threads sdk, String cache, Predicate<String> loadsSpelling, UnaryOperator<Runnable> inContext) {
        this.cache = cache;
        this.loadsSpelling = loadsSpelling;
        this.sdk = sdk;
        this.inContext = inContext;
        this.running = sdk.running();
    }

    /** Throws if this thread is loading this key, directly or through other loaders. It would wait for itself. */
    static void checkNotLoading(String cache, Key key) {
        checkState(!isLoading(cache, key), "A loader of cache '%s' asked for the key that it loads.", cache);
    }

    static boolean isLoading(String cache, Key key) {
        for (LoaderInvoker outer = RUNNING.get(); outer != null; outer = outer.parent) {
            if (outer.cache.equals(cache) && outer.loadsSpelling.test(key.spelling())) {
                return true;
            }
        }
        return false;
    }

    public static Route currentRoute() {
        return Objects.requireNonNullElse(ROUTE.get(), Route.PRIMARY);
    }

    boolean hasParent() {
        return parent != null;
    }

    /** For one run of the loader, for these keys. */
    LoadReads newReads(Collection<Key> keys, boolean isHidden) {
        return new LoadReads(outerReads, keys, isHidden);
    }

    /** Runs the loader on a thread of the SDK. The result fails only with a {@link BloomgateException}. */
    <T> CompletableFuture<T> start(Route route, LoadReads reads, Callable<? extends CompletionStage<T>> loader) {
        CompletableFuture<T> result = new CompletableFuture<>();
        CompletableFuture<CompletionStage<T>> called = new CompletableFuture<>();
        Runnable loading = () -> {
            try {
                inContext
                        .apply(() -> called.complete(call(route, reads, loader)))
                        .run();
                unfinished = result;
            } catch (Throwable hookFailure) {
                // The user's loaderContext hook threw. The load must end, or it would keep its permit for ever.
                called.completeExceptionally(hookFailure);
            }
        };
        Runnable ending = () -> called.thenCompose(stage -> stage).whenComplete((value, failure) -> {
            if (failure == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(explained(failure));
            }
        });
        try {
            sdk.load(loading, ending);
        } catch (RejectedExecutionException closed) {
            result.completeExceptionally(new BloomgateException("Bloomgate was closed.", closed));
        } catch (OutOfMemoryError noThread) {
            // This may be the thread of another load that is ending, which must still give its lease up.
            result.completeExceptionally(new BloomgateException("No thread could be made for a load.", noThread));
        }
        return result;
    }

    private Throwable explained(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return cause instanceof BloomgateException ? cause : new LoaderException(cache, cause);
    }

    /** Runs the loader on this thread. Its own reads show every commit from before now. */
    <T> CompletionStage<T> call(Route route, LoadReads reads, Callable<? extends CompletionStage<T>> loader) {
        LoaderInvoker outer = RUNNING.get();
        Route outerRoute = ROUTE.get();
        long began = System.nanoTime();
        LongSupplier outerAsOf = ThreadFreshness.replace(() -> began);
        LoadReads threadsReads = LoadReads.replace(reads);
        reads.begin();
        running.enter();
        RUNNING.set(this);
        ROUTE.set(route);
        addThread();
        try {
            return loader.call();
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        } finally {
            removeThread();
            running.leave();
            ROUTE.set(outerRoute);
            RUNNING.set(outer);
            LoadReads.replace(threadsReads);
            ThreadFreshness.replace(outerAsOf);
        }
    }

    private synchronized void addThread() {
        threads.add(Thread.currentThread());
    }

    private synchronized void removeThread() {
        threads.remove(Thread.currentThread());
    }

    /** Interrupts the loader's thread, or fails the stage that it has returned. False if it was not running. */
    boolean interrupt() {
        synchronized (this) {
            if (!threads.isEmpty()) {
                threads.get(threads.size() - 1).interrupt();
                return true;
            }
        }
        CompletableFuture<?> stage = unfinished;
        return stage != null
                && stage.completeExceptionally(new LoaderException(cache, new TimeoutException("It did not finish.")));
    }
}
