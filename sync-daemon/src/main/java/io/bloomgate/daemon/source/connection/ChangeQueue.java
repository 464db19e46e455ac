package io.bloomgate.daemon.source.connection;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.source.dispatch.ChangeSink;
import io.bloomgate.daemon.source.dispatch.FilterStep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Carries one session's changes from the dispatcher to the thread that applies them, which takes all that wait as one
 * batch. A lone transaction goes at once. Waking that thread costs more than a small transaction does, so those that
 * follow closely gather for a moment, unless a fence waits for one of them.
 *
 * <p>While Redis is slow, applying blocks, the queue fills, and the dispatcher stops reading the binlog.
 */
public final class ChangeQueue implements ChangeSink {
    static final int MAX_BYTES = 512 << 10;

    private static final Duration SHORTEST_INTERVAL = Duration.ofMillis(2);
    private static final Duration LONGEST_INTERVAL = Duration.ofMillis(500);

    /** After a batch of this many changes the next gathers for longer, as writes to Redis do anyway at such a rate. */
    private static final int LARGE_BATCH = 100;

    private static final int LARGE_BATCH_INTERVALS = 5;

    /** Changes that follow each other. */
    public interface Batch {
        /** Applies them in order, and stops as soon as the queue is closed. */
        void apply() throws InterruptedException;
    }

    private final Lock lock = new ReentrantLock();
    private final Condition hasRoom = lock.newCondition();
    private final Condition isDueSooner = lock.newCondition();
    private final long shortestInterval;
    private final long longestInterval;

    @GuardedBy("lock")
    private List<FilterStep> waiting = new ArrayList<>();

    @GuardedBy("lock")
    private long waitingBytes;

    /** How many nanoseconds after the last batch the next is due. It shrinks as its changes get more urgent. */
    @GuardedBy("lock")
    private long interval;

    @GuardedBy("lock")
    private long lastTaken = System.nanoTime();

    private volatile boolean lastWasLarge;
    private volatile boolean isClosed;

    ChangeQueue() {
        this(SHORTEST_INTERVAL, LONGEST_INTERVAL);
    }

    /**
     * @param shortest the time between two batches, if the second was flushed but not hurried
     * @param longest the same if it was not even flushed, as amid a long transaction
     */
    ChangeQueue(Duration shortest, Duration longest) {
        shortestInterval = shortest.toNanos();
        longestInterval = longest.toNanos();
    }

    @Override
    public void add(FilterStep change, int keyBytes) {
        lock.lock();
        try {
            while (waitingBytes >= MAX_BYTES && !isClosed) {
                hurry();
                // To give up would leave a gap among the changes. Closing ends the wait.
                hasRoom.awaitUninterruptibly();
            }
            if (!isClosed) {
                waiting.add(change);
                waitingBytes += CHANGE_BYTES + keyBytes;
            }
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void flush() {
        shortenInterval(lastWasLarge ? LARGE_BATCH_INTERVALS * shortestInterval : shortestInterval);
    }

    @Override
    public void hurry() {
        shortenInterval(0);
    }

    private void shortenInterval(long nanos) {
        lock.lock();
        try {
            if (nanos < interval && !waiting.isEmpty()) {
                interval = nanos;
                isDueSooner.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Waits until a batch is due, which may be empty. Only one thread may take and apply batches. */
    public Batch take() throws InterruptedException {
        lock.lock();
        try {
            for (long left; !isClosed && (left = lastTaken + interval - System.nanoTime()) > 0; ) {
                isDueSooner.awaitNanos(left);
            }
            lastTaken = System.nanoTime();
            lastWasLarge = waitingBytes >= LARGE_BATCH * CHANGE_BYTES;
            interval = longestInterval;
            List<FilterStep> taken = waiting;
            waiting = new ArrayList<>();
            waitingBytes = 0;
            hasRoom.signalAll();
            return () -> apply(taken);
        } finally {
            lock.unlock();
        }
    }

    private void apply(List<FilterStep> changes) throws InterruptedException {
        for (int nth = 0; nth < changes.size() && !isClosed; nth++) {
            changes.get(nth).run();
        }
    }

    /**
     * Drops the changes that have not been applied. No checkpoint has passed them, so the next session repeats them.
     */
    void close() {
        lock.lock();
        try {
            isClosed = true;
            hasRoom.signalAll();
            isDueSooner.signal();
        } finally {
            lock.unlock();
        }
    }
}
