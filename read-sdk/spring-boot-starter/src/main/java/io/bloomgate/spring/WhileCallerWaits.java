package io.bloomgate.spring;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A method call that counts only while its caller waits for it. A refresh or a slow load outlasts the caller, who may
 * then reuse an argument, and another key's row would be stored under this one.
 */
final class WhileCallerWaits implements Callable<Object> {
    /** Fails the load, so that nothing is stored. */
    static final class CallerLeft extends Exception {
        private static final long serialVersionUID = 1L;
    }

    private final Callable<?> method;
    private volatile boolean left;

    WhileCallerWaits(Callable<?> method) {
        this.method = method;
    }

    void callerLeaves() {
        left = true;
    }

    @Override
    public @Nullable Object call() throws Exception {
        checkCallerWaits();
        Object result = method.call();
        checkCallerWaits();
        return result;
    }

    private void checkCallerWaits() throws CallerLeft {
        if (left) {
            throw new CallerLeft();
        }
    }
}
