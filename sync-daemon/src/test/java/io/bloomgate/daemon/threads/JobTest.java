package io.bloomgate.daemon.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class JobTest {
    private final Workers workers = new Workers();
    private final Semaphore begun = new Semaphore(0);
    private final Semaphore mayEnd = new Semaphore(0);
    private final AtomicInteger ended = new AtomicInteger();
    private final Job job = workers.job(Duration.ZERO, () -> {
        begun.release();
        mayEnd.acquireUninterruptibly();
        ended.incrementAndGet();
    });

    @Test
    void callsDuringARunShareOneMoreRunAfterIt() throws InterruptedException {
        job.wake();
        begun.acquire();
        job.wake();
        job.wake();

        mayEnd.release();
        begun.acquire();

        assertThat(ended).hasValue(1);
        assertThat(runsAtCleanUp()).isEqualTo(2);
    }

    @Test
    void aStoppedJobIsCleanedUpAfterItsLastRunAndRunsNoMore() throws InterruptedException {
        job.wake();
        begun.acquire();
        job.wake();

        assertThat(runsAtCleanUp()).isOne();
        assertThat(begun.availablePermits()).isZero();
    }

    private int runsAtCleanUp() {
        CompletableFuture<Integer> runs = new CompletableFuture<>();
        workers.stop();
        job.cleanUp(() -> runs.complete(ended.get()));
        mayEnd.release(10);
        return runs.join();
    }
}
