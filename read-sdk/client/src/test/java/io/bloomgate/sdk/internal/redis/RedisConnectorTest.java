package io.bloomgate.sdk.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class RedisConnectorTest {
    @Test
    void aShutdownThatNeverEndsOrFailsDoesNotKeepTheNextFromRunning() {
        CompletableFuture<Void> last = new CompletableFuture<>();
        Deque<Supplier<Future<?>>> steps = new ArrayDeque<>();
        steps.add(CompletableFuture::new);
        steps.add(() -> CompletableFuture.failedFuture(new IllegalStateException()));
        steps.add(() -> CompletableFuture.completedFuture(last.complete(null)));

        RedisConnector.shutDown(steps, Duration.ofMillis(1));

        assertThat(last).isDone();
    }
}
