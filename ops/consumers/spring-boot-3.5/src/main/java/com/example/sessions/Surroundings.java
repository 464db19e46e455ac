package com.example.sessions;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Runs a request's work with or without open-in-view, which binds its session only to the request's own thread. */
@Component
class Surroundings {
    enum Kind {
        VIEW,
        TRANSACTION,
        BOTH,
        /** Open-in-view, and a scope that has no transaction of its own. */
        SUPPORTS,
        NOTHING
    }

    private final TransactionTemplate readOnly;
    private final TransactionTemplate supports;

    Surroundings(PlatformTransactionManager transactions) {
        readOnly = new TransactionTemplate(transactions);
        readOnly.setReadOnly(true);
        supports = new TransactionTemplate(transactions, readOnly);
        supports.setPropagationBehavior(TransactionDefinition.PROPAGATION_SUPPORTS);
    }

    <T> T run(Kind kind, Supplier<T> work) {
        return switch (kind) {
            case VIEW -> work.get();
            case BOTH -> readOnly.execute(status -> work.get());
            case SUPPORTS -> supports.execute(status -> work.get());
            case TRANSACTION -> run(Kind.NOTHING, () -> run(Kind.BOTH, work));
            case NOTHING -> CompletableFuture.supplyAsync(work).join();
        };
    }
}
