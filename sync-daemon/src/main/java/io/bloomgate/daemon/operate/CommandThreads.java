package io.bloomgate.daemon.operate;

import com.google.common.base.Throwables;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.threads.Workers;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one kind of command that blocks, each on a thread of its own, and only so many at a time. */
final class CommandThreads {
    private static final Logger LOG = LoggerFactory.getLogger(CommandThreads.class);

    private final Semaphore room;
    private final String whenBusy;

    CommandThreads(int atOnce, String whenBusy) {
        this.room = new Semaphore(atOnce);
        this.whenBusy = whenBusy;
    }

    /** Cancelling the result interrupts the work. */
    <T> CompletableFuture<T> start(Callable<T> work) {
        if (!room.tryAcquire()) {
            throw new Refusal(whenBusy);
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        Workers worker = new Workers();
        worker.start(() -> {
            // Listen only from here on, since a task that is stopped before it begins would never free the permit.
            result.whenComplete((done, failure) -> {
                if (result.isCancelled()) {
                    worker.stop();
                }
            });
            try {
                result.complete(callAndMakeRoom(work));
            } catch (Refusal e) {
                result.completeExceptionally(e);
            } catch (Exception e) {
                result.completeExceptionally(new Refusal("The command failed (" + Throwables.getRootCause(e) + ")."));
            }
        });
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
