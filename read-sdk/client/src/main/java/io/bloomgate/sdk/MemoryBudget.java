package io.bloomgate.sdk;

/** The bytes that all mirrors of a process may still take. */
final class MemoryBudget {
    private long free;

    MemoryBudget(long bytes) {
        free = bytes;
    }

    synchronized boolean tryTake(long bytes) {
        if (bytes > free) {
            return false;
        }
        free -= bytes;
        return true;
    }

    synchronized void giveBack(long bytes) {
        free += bytes;
    }
}
