package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.JdbcWatcher;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What the current thread has asked of the database, through the connections that {@link DataSourceWatch} wraps. */
final class Statements extends JdbcWatcher {
    private static final class Counts {
        long all;
        long writes;
        boolean hasSeenCommitSinceWrite;
    }

    @SuppressWarnings("ThreadLocalUsage") // One for each application.
    private final ThreadLocal<Counts> counts = ThreadLocal.withInitial(Counts::new);

    private final OwnWrites ownWrites;
    private final List<Bloomgate> gates = new ArrayList<>();
    private volatile Runnable onWrite = () -> {};
    private volatile boolean hasDataSource;
    private volatile boolean hasUnwatchedDataSource;

    /** Marks a transaction that has written. Some drivers let a read-only one do so. */
    private final TransactionSynchronization hasWritten = new TransactionSynchronization() {
        @Override
        public void afterCompletion(int status) {
            onWrite.run();
            // A JTA manager commits past the connection.
            if (status != STATUS_ROLLED_BACK && !counts.get().hasSeenCommitSinceWrite) {
                ownWrites.noteUnseenCommit();
            }
        }
    };

    Statements(OwnWrites ownWrites) {
        this.ownWrites = ownWrites;
    }

    /** An application with no data source has no tables to follow, and so need not hear of their changes. */
    synchronized void addGate(Bloomgate gate) {
        gates.add(gate);
        if (hasDataSource) {
            informLoadsOf(gate);
        }
    }

    synchronized void addDataSource(boolean isWatched) {
        hasDataSource = true;
        gates.forEach(this::informLoadsOf);
        if (!isWatched) {
            hasUnwatchedDataSource = true;
        }
    }

    boolean hasDataSource() {
        return hasDataSource;
    }

    /** The listener runs on the thread that wrote, after each statement that may write and after its commit. */
    void onWrite(Runnable listener) {
        onWrite = listener;
    }

    @Override
    protected @Nullable Bloomgate gate() {
        return ownWrites.gate();
    }

    @Override
    protected void onStatement(String sql, boolean mayWrite) {
        Counts own = counts.get();
        own.all++;
        if (mayWrite) {
            own.writes++;
            own.hasSeenCommitSinceWrite = false;
            if (TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(hasWritten);
            }
            onWrite.run();
        }
    }

    @Override
    protected void onCommit() {
        counts.get().hasSeenCommitSinceWrite = true;
        ownWrites.noteIfEarly();
        onWrite.run();
    }

    /** Counts a cache hit that takes the place of a query. */
    void noteRead() {
        counts.get().all++;
    }

    /** It grows whenever this thread reads or writes a table. */
    long count() {
        return counts.get().all;
    }

    long writeCount() {
        return counts.get().writes;
    }

    /** Whether a method may have read a table although the {@link #count} has not grown. */
    boolean mayMissReads(boolean usesOtherThreads) {
        // With no data source among the beans, the application reaches its database in some other way.
        return usesOtherThreads || hasUnwatchedDataSource || !hasDataSource;
    }

    boolean transactionHasWritten() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.getSynchronizations().contains(hasWritten);
    }
}
