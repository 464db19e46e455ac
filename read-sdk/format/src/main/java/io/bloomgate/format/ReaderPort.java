package io.bloomgate.format;

import java.util.concurrent.CompletableFuture;

/** What a reader needs of Redis beyond scripts. */
public interface ReaderPort extends RedisPort {
    /** {@code HMGET} of two fields, with the same time limit as {@link #run}. A missing field comes back empty. */
    CompletableFuture<Reply> fields(String key, byte[] first, byte[] second);

    /**
     * Publishes again a message that a script has published. On a Cluster, readers listen on another node than the
     * script's, so later messages could overtake the first copy. Never fails.
     */
    default CompletableFuture<?> repeatInOrder(String channel, Message message) {
        return CompletableFuture.completedFuture(null);
    }
}
