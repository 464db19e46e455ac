package io.bloomgate.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.KeyTypeException;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs one cache's evictions when their transaction has ended. One that Redis does not take fails no write, and is
 * tried again.
 */
final class Evictions {
    private static final Logger LOG = LoggerFactory.getLogger(Evictions.class);
    private static final int MAX_WAITING = 10_000;
    private static final Executor IN_A_SECOND = CompletableFuture.delayedExecutor(
            1,
            SECONDS,
            Executors.newCachedThreadPool(new ThreadFactoryBuilder()
                    .setNameFormat("bloomgate-evictions")
                    .setDaemon(true)
                    .build()));

    private final String cache;
    private final Queue<Runnable> waiting = new LinkedBlockingQueue<>(MAX_WAITING);
    private final AtomicBoolean isRetrying = new AtomicBoolean();

    Evictions(String cache) {
        this.cache = cache;
    }

    /** At once if there is no transaction. An unknown outcome evicts too. */
    void afterCommit(Runnable eviction) {
        if (!unless(TransactionSynchronization.STATUS_ROLLED_BACK, eviction)) {
            run(eviction);
        }
    }

    void afterRollback(Runnable eviction) {
        unless(TransactionSynchronization.STATUS_COMMITTED, eviction);
    }

    /** False if there is no transaction. */
    private boolean unless(int outcome, Runnable eviction) {
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return false;
        }
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            // Not afterCommit, whose failure would look like that of the commit.
            @Override
            public void afterCompletion(int status) {
                if (status != outcome) {
                    run(eviction);
                }
            }
        });
        return true;
    }

    private void run(Runnable eviction) {
        try {
            eviction.run();
        } catch (BloomgateException e) {
            if (e instanceof KeyTypeException || !waiting.offer(eviction)) {
                throw e;
            }
            if (isRetrying.compareAndSet(false, true)) {
                LOG.warn("Cache '{}' keeps its evictions until Redis takes them: {}", cache, e.getMessage());
                IN_A_SECOND.execute(this::retry);
            }
        }
    }

    private void retry() {
        try {
            for (Runnable first = waiting.peek(); first != null; first = waiting.peek()) {
                runOrDrop(first);
                waiting.remove();
            }
        } catch (BloomgateException stillDown) {
            LOG.debug("Cache '{}' could not evict yet.", cache, stillDown);
        }
        isRetrying.set(false);
        if (!waiting.isEmpty() && isRetrying.compareAndSet(false, true)) {
            IN_A_SECOND.execute(this::retry);
        }
    }

    private void runOrDrop(Runnable eviction) {
        try {
            eviction.run();
        } catch (KeyTypeException | IllegalStateException hopeless) {
            LOG.warn("Cache '{}' gives an eviction up: {}", cache, hopeless.getMessage());
        }
    }
}
