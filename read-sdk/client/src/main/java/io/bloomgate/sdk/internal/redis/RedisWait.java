package io.bloomgate.sdk.internal.redis;

import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.concurrent.CompletionStage;

/** Blocks for a reply, while connecting and subscribing. */
final class RedisWait {
    private RedisWait() {}

    /** Waits no longer than the limit, whatever the client's own timeouts are. */
    static <T> T await(CompletionStage<T> step, Duration limit) {
        if (!LettuceFutures.awaitAll(limit, step.toCompletableFuture())) {
            throw new RedisException("Redis did not answer within " + limit.toMillis() + " ms.");
        }
        return step.toCompletableFuture().join();
    }
}
