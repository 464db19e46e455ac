package io.bloomgate.sdk;

import io.bloomgate.format.RedisPort;

/** A process's way to Redis, or to what stands in for it. */
interface Link extends RedisPort {
    boolean isConnected();

    /** Whether a row can exist that the filter was never told of. */
    default boolean needsSpotChecks() {
        return true;
    }

    void close();
}
