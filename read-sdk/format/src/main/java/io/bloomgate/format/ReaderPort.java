package io.bloomgate.format;

import java.util.concurrent.CompletableFuture;

/** What a reader needs of Redis beyond scripts. */
public interface ReaderPort extends RedisPort {
    /** {@code HMGET} of two fields, on the terms of {@link #run}. One that is missing comes as empty. */
    CompletableFuture<Reply> fields(String key, byte[] first, byte[] second);
}
