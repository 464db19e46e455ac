package io.bloomgate.daemon.source.binlog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/**
 * Fails work that uses too much processor time or allocates too much heap. Both are counted for the working thread
 * alone, so a busy machine does not change the outcome.
 */
public final class Caps {
    private static final Duration MAX_PROCESSOR_TIME = Duration.ofSeconds(5);
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final ExecutorService WORKERS = Executors.newCachedThreadPool(
            new ThreadFactoryBuilder().setDaemon(true).build());

    private final long maxBytesPerStep;
    private long allocatedBefore;
    private long timeBefore;
    private volatile Thread worker;

    public Caps(long maxBytesPerStep) {
        this.maxBytesPerStep = maxBytesPerStep;
    }

    /** Runs the work on another thread, so that an endless loop fails too. */
    public <T> T run(Callable<T> work) throws Throwable {
        Future<T> result = WORKERS.submit(() -> {
            allocatedBefore = THREADS.getCurrentThreadAllocatedBytes();
            timeBefore = THREADS.getCurrentThreadCpuTime();
            worker = Thread.currentThread();
            T value = work.call();
            endStep();
            return value;
        });
        while (true) {
            try {
                return result.get(100, MILLISECONDS);
            } catch (ExecutionException e) {
                throw e.getCause();
            } catch (TimeoutException stillRunning) {
                if (worker != null
                        && THREADS.getThreadCpuTime(worker.getId()) - timeBefore > MAX_PROCESSOR_TIME.toNanos()) {
                    AssertionError tooSlow = new AssertionError("It took over " + MAX_PROCESSOR_TIME);
                    tooSlow.setStackTrace(worker.getStackTrace());
                    result.cancel(true);
                    throw tooSlow;
                }
            }
        }
    }

    /** Checks what the work has allocated since its last step, and starts a new count. */
    public void endStep() {
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedBefore;
        allocatedBefore += allocated;
        if (allocated > maxBytesPerStep) {
            throw new AssertionError("One step allocated " + (allocated >> 20) + " MiB");
        }
    }
}
