package io.bloomgate.sdk;

import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a user's loader on a thread of the SDK, and knows which loaders led to it. */
final class ThreadLoad implements Load {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadLoad.class);
    private static final ThreadLocal<ThreadLoad> RUNNING = new ThreadLocal<>();

    private final Threads threads;
    private final String cache;
    private final String spelling;
    private final Callable<Optional<byte[]>> loader;
    private final @Nullable Runnable onAbsent;
    private final @Nullable ThreadLoad parent = RUNNING.get();
    private final boolean callerBlocks;
    private @Nullable Thread thread;

    /** Made on the caller's thread. */
    ThreadLoad(
            Threads threads,
            String cache,
            String spelling,
            Callable<Optional<byte[]>> loader,
            @Nullable Runnable onAbsent,
            boolean callerBlocks) {
        this.threads = threads;
        this.cache = cache;
        this.spelling = spelling;
        this.loader = loader;
        this.onAbsent = onAbsent;
        this.callerBlocks = callerBlocks;
        for (ThreadLoad outer = parent; outer != null; outer = outer.parent) {
            if (outer.cache.equals(cache) && outer.spelling.equals(spelling)) {
                throw new IllegalStateException("A loader of cache '" + cache + "' asked for the key that it loads.");
            }
        }
    }

    @Override
    public CompletableFuture<Optional<byte[]>> start() {
        CompletableFuture<Optional<byte[]>> row = new CompletableFuture<>();
        try {
            threads.loaders().execute(() -> run(row));
        } catch (RejectedExecutionException closed) {
            row.completeExceptionally(new BloomgateException("Bloomgate was closed.", closed));
        }
        return row;
    }

    private void run(CompletableFuture<Optional<byte[]>> row) {
        try {
            row.complete(callLoader());
        } catch (BloomgateException nested) {
            row.completeExceptionally(nested);
        } catch (Throwable failure) {
            row.completeExceptionally(new LoaderException(cache, failure));
        }
    }

    private Optional<byte[]> callLoader() throws Exception {
        RUNNING.set(this);
        setThread(Thread.currentThread());
        try {
            return loader.call();
        } finally {
            setThread(null);
            RUNNING.remove();
        }
    }

    private synchronized void setThread(@Nullable Thread current) {
        thread = current;
    }

    @Override
    public synchronized void interrupt() {
        if (thread != null) {
            thread.interrupt();
        }
    }

    @Override
    public CompletableFuture<?> reportAbsent() {
        if (onAbsent == null) {
            return Load.super.reportAbsent();
        }
        return CompletableFuture.runAsync(onAbsent, threads.callbacks()).exceptionally(failure -> {
            LOG.warn("The absent callback of cache '{}' failed.", cache, failure.getCause());
            return null;
        });
    }

    @Override
    public boolean isNested() {
        return parent != null && callerBlocks;
    }
}
