package io.bloomgate.spring;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;

/** Runs a task when an asynchronous request ends, perhaps more than once. */
record AsyncEnd(Runnable end) implements AsyncListener {
    @Override
    public void onComplete(AsyncEvent event) {
        end.run();
    }

    /** A new asynchronous cycle drops the listeners. */
    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {
        end.run();
    }
}
