package io.bloomgate.spring;

import java.util.regex.Pattern;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What the current thread has asked of the database, as {@link DataSourceWatch} sees it. */
final class Statements {
    private static final Pattern BEGINS_AS_A_READ =
            Pattern.compile("(?is)(?:[\\s(]+|/\\*(?!M?!).*?\\*/|(?:--|#)[^\\n]*)*+"
                    + "(?:select|show|explain|desc|describe|values|table|do|set(?!\\s+statement)"
                    + "|with(?!.*\\b(?:update|delete)\\b))\\b");

    private static final class Counts {
        long all;
        long writes;
    }

    @SuppressWarnings("ThreadLocalUsage") // One for each application.
    private final ThreadLocal<Counts> counts = ThreadLocal.withInitial(Counts::new);

    private volatile Runnable onWrite = () -> {};
    private volatile boolean hasDataSource;
    private volatile boolean hasUnwatchedDataSource;

    /** Marks a transaction that has written. Some drivers let a read-only one do so. */
    private final TransactionSynchronization hasWritten = new TransactionSynchronization() {
        @Override
        public void afterCompletion(int status) {
            onWrite.run();
        }
    };

    /** False only if the SQL looks like a single statement that only reads. */
    static boolean mayWrite(String sql) {
        int end = sql.indexOf(';');
        return !BEGINS_AS_A_READ.matcher(sql).lookingAt()
                || (end >= 0 && !sql.substring(end + 1).isBlank());
    }

    void addDataSource(boolean isWatched) {
        hasDataSource = true;
        if (!isWatched) {
            hasUnwatchedDataSource = true;
        }
    }

    boolean hasDataSource() {
        return hasDataSource;
    }

    /** The listener runs on the thread that wrote, after each statement and at the end of its transaction. */
    void onWrite(Runnable listener) {
        onWrite = listener;
    }

    void note(String sql) {
        noteRead();
        if (mayWrite(sql)) {
            counts.get().writes++;
            if (TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(hasWritten);
            }
            onWrite.run();
        }
    }

    /** Counts a statement, or a cache hit that takes the place of a query. */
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
