package io.bloomgate.daemon.operate;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.bloomgate.daemon.config.Refusal;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one kind of command that blocks, each on a thread of its own, and only so many at a time. */
final class CommandThreads {
    private static final Logger LOG = LoggerFactory.getLogger(CommandThreads.class);

    private final ThreadFactory threads;
    private final Semaphore room;
    private final String whenBusy;

    CommandThreads(String name, int atOnce, String whenBusy) {
        this.threads = new ThreadFactoryBuilder()
                .setNameFormat("bloomgate-" + name + "-%d")
                .setDaemon(true)
                .build();
        this.room = new Semaphore(atOnce);
        this.whenBusy = whenBusy;
    }

    /** Cancelling the result interrupts the work. */
    <T> CompletableFuture<T> start(Callable<T> work) {
        if (!room.tryAcquire()) {
            throw new Refusal(whenBusy);
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = threads.newThread(() -> {
            try {
                result.complete(callAndMakeRoom(work));
            } catch (Refusal e) {
                result.completeExceptionally(e);
            } catch (Exception e) {
                result.completeExceptionally(new Refusal("The command failed (" + Throwables.getRootCause(e) + ")."));
            }
        });
        result.whenComplete((done, failure) -> {
            if (result.isCancelled()) {
                thread.interrupt();
            }
        });
        thread.start();
        return result;
    }

    /** Frees the permit before the answer is sent, so that the caller's next command is not refused. */
    private <T> T callAndMakeRoom(Callable<T> work) throws Exception {
        try {
            return work.call();
        } catch (Exception e) {
            LOG.debug("The failure in full:", e);
            throw e;
        } finally {
            room.release();
        }
    }
}
