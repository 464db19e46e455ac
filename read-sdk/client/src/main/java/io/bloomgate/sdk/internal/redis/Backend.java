package io.bloomgate.sdk.internal.redis;

import io.bloomgate.format.ReaderPort;
import java.util.concurrent.CompletableFuture;

/** A process's connection to Redis, or to the stand-in for it in memory. */
public interface Backend extends ReaderPort {
    /** Deletes the keys that match. It scans all keys, so its time grows with their number. */
    CompletableFuture<?> deleteMatching(String pattern);

    boolean isConnected();

    /** False for the stand-in, which holds one deployment, never lags, and is told of every row. */
    default boolean isShared() {
        return true;
    }

    void close();
}
