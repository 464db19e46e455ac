package io.bloomgate.daemon.source.connection;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.source.dispatch.ChangeSink;
import io.bloomgate.daemon.source.dispatch.FilterStep;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Carries one session's changes from the dispatcher to the thread that applies them. That thread takes all that wait,
 * so a lone change goes at once, and batches grow with the load.
 *
 * <p>While Redis is slow, applying blocks, the queue fills, and the dispatcher stops reading the binlog.
 */
public final class ChangeQueue implements ChangeSink {
    static final int MAX_BYTES = 512 << 10;

    /** About what a change takes of the heap, without a stored key. */
    static final int CHANGE_BYTES = 64;

    /** Changes that follow each other. */
    public interface Batch {
        /** Applies them in order, and stops as soon as the queue is closed. */
        void apply() throws InterruptedException;
    }

    private final Lock lock = new ReentrantLock();
    private final Condition hasRoom = lock.newCondition();
    private final Condition hasChanges = lock.newCondition();

    @GuardedBy("lock")
    private List<FilterStep> waiting = new ArrayList<>();

    @GuardedBy("lock")
    private long waitingBytes;

    private volatile boolean isClosed;

    @Override
    public void add(FilterStep change, int keyBytes) {
        lock.lock();
        try {
            while (waitingBytes >= MAX_BYTES && !isClosed) {
                hasChanges.signal();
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
        lock.lock();
        try {
            if (!waiting.isEmpty()) {
                hasChanges.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Waits until there are changes, or the queue is closed. Only one thread may take and apply batches. */
    public Batch take() throws InterruptedException {
        lock.lock();
        try {
            while (waiting.isEmpty() && !isClosed) {
                hasChanges.await();
            }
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
            hasChanges.signal();
        } finally {
            lock.unlock();
        }
    }
}
