package io.bloomgate.simulation;

import com.google.common.base.Ticker;
import java.util.ArrayList;
import java.util.List;

/** A simulated process. All its work goes through here, so it can be frozen or killed between any two steps. */
public final class Node {
    private final String name;
    private final Clock clock;
    private final Node whole;
    private final List<Runnable> heldBack = new ArrayList<>();
    private boolean frozen;
    private boolean dead;

    /** A step that is yet to run. */
    public static final class Task {
        private boolean cancelled;

        public void cancel() {
            cancelled = true;
        }
    }

    Node(String name, Clock clock) {
        this(name, clock, null);
    }

    private Node(String name, Clock clock, Node whole) {
        this.whole = whole;
        this.name = name;
        this.clock = clock;
    }

    /** Some of this process's work, which freezes and dies with it, and can also be killed alone. */
    Node part() {
        return new Node(name, clock, this);
    }

    Ticker ticker() {
        return new Ticker() {
            @Override
            public long read() {
                return nanos();
            }
        };
    }

    public long nanos() {
        return clock.nanos();
    }

    public Task afterNanos(long delay, Runnable action) {
        Task task = new Task();
        if (whole == null) {
            clock.afterNanos(delay, () -> run(task, action));
        } else {
            whole.afterNanos(delay, () -> run(task, action));
        }
        return task;
    }

    Task after(double millis, Runnable action) {
        return afterNanos((long) (millis * Clock.NANOS_PER_MILLI), action);
    }

    void freeze() {
        frozen = true;
    }

    void thaw() {
        frozen = false;
        heldBack.forEach(step -> clock.after(0, step));
        heldBack.clear();
    }

    void kill() {
        dead = true;
    }

    boolean isRunning() {
        return !dead && !frozen;
    }

    @Override
    public String toString() {
        return name;
    }

    private void run(Task task, Runnable action) {
        if (dead || task.cancelled) {
            return;
        }
        if (frozen) {
            heldBack.add(() -> run(task, action));
        } else {
            action.run();
        }
    }
}
