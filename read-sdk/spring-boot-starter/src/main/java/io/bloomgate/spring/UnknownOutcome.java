package io.bloomgate.spring;

import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * If a {@code TransactionException} comes just before a commit, Spring tells no listener that the transaction ended.
 */
record UnknownOutcome(Runnable action) implements TransactionSynchronization {
    /** Call it when the transaction has begun. The action may also run just before a listener's {@code afterCommit}. */
    static void on(TransactionExecution transaction, Runnable action) {
        if (transaction.isNewTransaction() && TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new UnknownOutcome(action));
        }
    }

    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_UNKNOWN) {
            action.run();
        }
    }
}
