package io.bloomgate.format;

import java.util.concurrent.CompletableFuture;

/** What a reader needs of Redis beyond scripts. */
public interface ReaderPort extends RedisPort {
    /** {@code HMGET} of two fields, on the terms of {@link #run}. One that is missing comes as empty. */
    CompletableFuture<Reply> fields(String key, byte[] first, byte[] second);

    /**
     * Repeats a message that a script has published, where that could be overtaken by the channel's later messages: on
     * a Cluster, whose readers listen on another node. Never fails.
     */
    default CompletableFuture<?> repeatInOrder(String channel, Message message) {
        return CompletableFuture.completedFuture(null);
    }
}
