package io.bloomgate.sdk.internal.runtime;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/** A clock that moves only when a test tells it to. */
public final class ManualTimers implements Timers {
    private record Task(long due, long number, Runnable work) {}

    private final Queue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::due).thenComparingLong(Task::number));
    private long now;
    private long scheduled;

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public Timer after(Duration delay, Runnable work) {
        Task task = new Task(now + delay.toNanos(), scheduled++, work);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    /** Runs all that falls due within this time. */
    public void pass(Duration time) {
        long end = now + time.toNanos();
        while (!tasks.isEmpty() && tasks.element().due() <= end) {
            Task task = tasks.remove();
            now = Math.max(now, task.due());
            task.work().run();
        }
        now = end;
    }
}
