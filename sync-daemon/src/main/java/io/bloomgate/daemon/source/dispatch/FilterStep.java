package io.bloomgate.daemon.source.dispatch;

/** Something to tell a filter later, such as the eviction of one key. It may block while Redis catches up. */
public interface FilterStep {
    void run() throws InterruptedException;
}
