package io.bloomgate.daemon.threads;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A group of background tasks that are stopped together. All groups share the daemon's one executor, which has a thread
 * for each task that is running, so a task that hangs holds up no other.
 */
public final class Workers {
    private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

    static final Executor THREADS = Executors.newCachedThreadPool(daemonThreads("bloomgate-worker-%d"));

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, daemonThreads("bloomgate-timer"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    /** Work that may block. It is interrupted when its group is stopped. */
    public interface Task {
        void run() throws InterruptedException;
    }

    @GuardedBy("this")
    private final Set<Thread> running = new HashSet<>();

    private volatile boolean isStopped;
    private volatile boolean hasFailed;

    private static ThreadFactory daemonThreads(String name) {
        return new ThreadFactoryBuilder().setDaemon(true).setNameFormat(name).build();
    }

    /** Runs an action after a delay. The action must not block, since all timers share one thread. */
    @CanIgnoreReturnValue
    public static ScheduledFuture<?> after(Duration delay, Runnable action) {
        return TIMER.schedule(action, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Runs the task at once, unless the group has been stopped. */
    public void start(Task task) {
        THREADS.execute(() -> run(task));
    }

    private void run(Task task) {
        try {
            if (enter()) {
                // A pooled thread has the class loader of whichever thread made it, and Debezium loads classes by name.
                Thread.currentThread().setContextClassLoader(Workers.class.getClassLoader());
                task.run();
            }
        } catch (InterruptedException stopped) {
            LOG.trace("A task was stopped.", stopped);
        } catch (RuntimeException | Error bug) {
            if (!isStopped) {
                hasFailed = true;
                LOG.error("A background task has failed.", bug);
            }
        } finally {
            leave();
        }
    }

    private synchronized boolean enter() {
        return !isStopped && running.add(Thread.currentThread());
    }

    private synchronized void leave() {
        running.remove(Thread.currentThread());
    }

    /** Returns an executor that starts its tasks in order, and runs at most {@code width} of them at a time. */
    public Executor limitedTo(int width) {
        Queue<Runnable> waiting = new ConcurrentLinkedQueue<>();
        Semaphore room = new Semaphore(width);
        Task drain = () -> {
            while (!isStopped && !waiting.isEmpty() && room.tryAcquire()) {
                try {
                    Optional.ofNullable(waiting.poll()).ifPresent(Runnable::run);
                } finally {
                    room.release();
                }
            }
        };
        return task -> {
            waiting.add(task);
            start(drain);
        };
    }

    /** Returns a job that runs the task whenever it is woken, and rests for {@code pause} after each run. */
    public Job job(Duration pause, Task task) {
        return new Job(this, pause, task);
    }

    boolean isStopped() {
        return isStopped;
    }

    /** False once a bug has ended one of the tasks. */
    public boolean areAlive() {
        return !hasFailed;
    }

    /** Interrupts the running tasks, and starts no more. It does not wait for them to end. */
    public synchronized void stop() {
        isStopped = true;
        running.forEach(Thread::interrupt);
    }
}
