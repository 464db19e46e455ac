package io.bloomgate.sdk.internal.jdbc;

import io.bloomgate.sdk.internal.jdbc.PendingWrites.Commit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows one connection's transaction, to tell when a write is committed. A call that fails may have committed all the
 * same, so it counts. Like its connection, it is used by one thread at a time.
 */
final class CommitTracker {
    /** A call of the driver. */
    interface Call {
        @Nullable
        Object run() throws Throwable;
    }

    private final Connection connection;
    private final Observer observer;

    /** Whether a statement has run with autocommit off since the last commit or rollback. */
    private boolean isInTransaction;

    /** It is also set under autocommit, where the application may have sent {@code BEGIN} as text. */
    private boolean hasWritten;

    /** Lets the thread that began the transaction wait again. Another thread may end the transaction. */
    private @Nullable Runnable releaseThread;

    CommitTracker(Connection connection, Observer observer) {
        this.connection = connection;
        this.observer = observer;
    }

    /** Every statement of every watched connection runs through here, on the thread that asked for it. */
    @Nullable
    Object run(List<Sql> statements, Call call) throws Throwable {
        boolean autocommits = autocommits();
        if (!autocommits && !isInTransaction) {
            beginTransaction();
        }
        boolean hasSucceeded = false;
        try {
            Object result = call.run();
            hasSucceeded = true;
            return result;
        } finally {
            for (Sql sql : statements) {
                observer.onStatement().accept(sql.text(), sql.mayWrite());
                apply(sql, autocommits, hasSucceeded);
            }
        }
    }

    /** Drivers answer this from memory. */
    private boolean autocommits() {
        try {
            return connection.getAutoCommit();
        } catch (SQLException closed) {
            // The caller must get the statement's own exception.
            return !isInTransaction;
        }
    }

    private void apply(Sql sql, boolean autocommits, boolean hasSucceeded) {
        hasWritten |= sql.mayWrite();
        if (sql.mayWrite() && autocommits) {
            noteCommit(Commit.AUTOCOMMIT);
        } else if (sql.effect() == Sql.Effect.ANYTHING || (sql.effect() == Sql.Effect.COMMITS && hasWritten)) {
            noteCommit(Commit.TRANSACTION);
        }
        if (hasSucceeded && (sql.effect() == Sql.Effect.COMMITS || sql.effect() == Sql.Effect.ROLLS_BACK)) {
            // The transaction stays counted, since the rest of a batch, or AND CHAIN, may have begun the next one.
            hasWritten = false;
        }
    }

    @Nullable
    Object commit(Call call) throws Throwable {
        boolean commitsWrite = hasWritten;
        try {
            return end(call);
        } finally {
            if (commitsWrite) {
                noteCommit(Commit.TRANSACTION);
            }
        }
    }

    @Nullable
    Object rollBack(Call call) throws Throwable {
        return end(call);
    }

    @Nullable
    Object turnAutocommitOn(Call call) throws Throwable {
        return isInTransaction ? commit(call) : call.run();
    }

    private @Nullable Object end(Call call) throws Throwable {
        PendingWrites writes = observer.writes().get();
        if (writes != null) {
            writes.noteEndOfTransaction(this);
        }
        Object result = asOuterCall(writes, call);
        forgetTransaction();
        return result;
    }

    @Nullable
    Object close(Call call) throws Throwable {
        PendingWrites writes = observer.writes().get();
        boolean leavesWrite = isInTransaction && hasWritten;
        try {
            return asOuterCall(writes, call);
        } finally {
            forgetTransaction();
            if (writes != null) {
                if (leavesWrite) {
                    writes.noteCommit(Commit.PERHAPS_LATER);
                }
                writes.afterClose(this);
            }
        }
    }

    /** The call may reach other watched connections, as through a routing data source. */
    private static @Nullable Object asOuterCall(@Nullable PendingWrites writes, Call call) throws Throwable {
        if (writes == null) {
            return call.run();
        }
        writes.enterCall();
        try {
            return call.run();
        } finally {
            writes.leaveCall();
        }
    }

    private void beginTransaction() {
        PendingWrites writes = observer.writes().get();
        isInTransaction = true;
        hasWritten = false;
        releaseThread = writes == null ? null : writes.beginTransaction();
    }

    private void forgetTransaction() {
        isInTransaction = false;
        hasWritten = false;
        if (releaseThread != null) {
            releaseThread.run();
            releaseThread = null;
        }
    }

    private void noteCommit(Commit commit) {
        PendingWrites writes = observer.writes().get();
        if (writes != null) {
            writes.noteCommit(commit);
        }
        observer.onCommit().run();
    }
}
