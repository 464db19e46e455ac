package io.bloomgate.sdk.internal.redis;

import io.bloomgate.format.ReaderPort;
import java.util.concurrent.CompletableFuture;

/** A process's way to Redis, or to what stands in for it. */
public interface Backend extends ReaderPort {
    /** Searches all keys, so its time grows with their number. */
    CompletableFuture<?> deleteMatching(String pattern);

    boolean isConnected();

    /** False for a stand-in, which holds one deployment and is told of every row. */
    default boolean isShared() {
        return true;
    }

    void close();
}
