package io.bloomgate.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/**
 * Tells {@link Callers} when a transaction begins, and when one has written. Spring has had such listeners since 6.1.
 */
record TransactionWatch(Callers callers) implements TransactionExecutionListener {
    static void install(Callers callers, Iterable<TransactionManager> managers) {
        for (TransactionManager manager : managers) {
            if (manager instanceof AbstractPlatformTransactionManager blocking) {
                blocking.addListener(new TransactionWatch(callers));
            }
        }
    }

    @Override
    public void beforeBegin(TransactionExecution transaction) {
        callers.begin(transaction, Callers.Kind.TRANSACTION);
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null) {
            callers.end(transaction);
        } else {
            UnknownOutcome.on(transaction, () -> afterCommit(transaction, null));
        }
    }

    /** A commit that failed may have gone through all the same. */
    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        if (!transaction.isReadOnly()) {
            callers.noteWrite();
        }
        callers.end(transaction);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        callers.end(transaction);
    }
}
