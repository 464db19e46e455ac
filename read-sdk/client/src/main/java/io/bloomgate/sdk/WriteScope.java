package io.bloomgate.sdk;

import io.bloomgate.sdk.internal.jdbc.PendingWrites;

/**
 * A stretch of one thread's work, such as a request or a batch, whose commits on {@linkplain Bloomgate#watch watched}
 * connections share one wait. It is made by {@link Bloomgate#writeScope}, and must be closed by the same thread.
 *
 * <p>Once the outermost scope is closed, every read in every process shows those commits. The thread's own reads show
 * them at once. A scope that committed nothing does no I/O. A wait takes at most a second and never fails; an interrupt
 * ends it, and its flag stays set.
 *
 * <p>All methods but {@link #close} are meant for frameworks.
 */
public final class WriteScope implements AutoCloseable {
    private final PendingWrites writes;
    private final PendingWrites.Scope scope;

    WriteScope(PendingWrites writes) {
        this.writes = writes;
        this.scope = writes.openScope();
    }

    /** Counts a commit that this thread has just made, and that no watched connection has seen. */
    public void noteCommit() {
        writes.noteCommit(PendingWrites.Commit.TRANSACTION);
    }

    /**
     * For work that is handed to other threads. The scope then also waits for any commit that a thread has made since
     * the scope began, if that thread is in no scope and has not waited itself. It does so once for each call of this.
     */
    public void includeOtherThreads() {
        scope.includeOtherThreads();
    }

    /** Whether {@link #await} has anything to wait for. */
    public boolean isPending() {
        return scope.isPending();
    }

    /** Waits now, as before a response is sent. Any thread may call it, also after the scope is closed. */
    public void await() {
        scope.await();
    }

    /**
     * Like {@link #close}, for a caller that is told of a transaction's end before its connection is closed. If such a
     * connection is still open, the thread waits when it has closed that, and not now.
     */
    public void closeBeforeConnection() {
        scope.close(true);
    }

    /** Waits for the scope's commits, unless it lies within another scope. */
    @Override
    public void close() {
        scope.close(false);
    }
}
