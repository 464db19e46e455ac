package io.bloomgate.daemon.source.dispatch;

/**
 * Takes the changes that an {@link EventDispatcher} has for the filters, and has them applied one by one in the order
 * in which they were added. That may be much later, and on another thread.
 */
public interface ChangeSink {
    /** About what a change takes of the heap, without a stored key. */
    int CHANGE_BYTES = 64;

    /**
     * Blocks while too many changes wait. The caller may hold the dispatcher's lock, so applying must never need it.
     *
     * @param keyBytes what it keeps in memory beyond {@link #CHANGE_BYTES}
     */
    void add(FilterStep change, int keyBytes);

    default void add(FilterStep change) {
        add(change, 0);
    }

    /** A transaction is complete. Its changes are due, but under load they may wait a moment for further ones. */
    void flush();

    /** Someone waits for the changes so far, so they are due at once. */
    void hurry();
}
