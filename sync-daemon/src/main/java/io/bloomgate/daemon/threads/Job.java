package io.bloomgate.daemon.threads;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;

/**
 * A task that runs whenever there is work for it. Runs never overlap, and each {@link #wake} is followed by a run that
 * begins after it. Calls that come close together share one run.
 */
public final class Job {
    private final Workers workers;
    private final Duration pause;
    private final Workers.Task task;
    private final Object runLock = new Object();

    @GuardedBy("this")
    private boolean isWanted;

    /** True from the moment that a run is started until the pause after it has ended. */
    @GuardedBy("this")
    private boolean isBusy;

    Job(Workers workers, Duration pause, Workers.Task task) {
        this.workers = workers;
        this.pause = pause;
        this.task = task;
    }

    /** Never blocks, so it may be called under any lock. */
    public synchronized void wake() {
        isWanted = true;
        if (!isBusy) {
            isBusy = true;
            workers.start(this::run);
        }
    }

    /** Wakes the job now, and then at this interval until its group is stopped. */
    public void wakeEvery(Duration interval) {
        if (!workers.isStopped()) {
            wake();
            Workers.after(interval, () -> wakeEvery(interval));
        }
    }

    public boolean isStopped() {
        return workers.isStopped();
    }

    private void run() throws InterruptedException {
        synchronized (this) {
            isWanted = false;
        }
        synchronized (runLock) {
            if (!workers.isStopped()) {
                task.run();
            }
        }
        if (pause.isZero()) {
            rested();
        } else {
            Workers.after(pause, this::rested);
        }
    }

    private synchronized void rested() {
        isBusy = false;
        if (isWanted) {
            wake();
        }
    }

    /** For a job whose group has been stopped: frees what the task uses, as soon as its last run has ended. */
    public void cleanUp(Runnable release) {
        Workers.THREADS.execute(() -> {
            synchronized (runLock) {
                release.run();
            }
        });
    }
}
