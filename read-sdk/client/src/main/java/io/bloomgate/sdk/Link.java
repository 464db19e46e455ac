package io.bloomgate.sdk;

import io.bloomgate.format.ReaderPort;

/** A process's way to Redis, or to what stands in for it. */
interface Link extends ReaderPort {
    boolean isConnected();

    /** False for a stand-in, which holds one deployment and is told of every row. */
    default boolean isShared() {
        return true;
    }

    void close();
}
