package io.bloomgate.sdk.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ThreadsTest {
    @AutoClose
    private final Threads threads = new Threads(UnaryOperator::identity);

    @ParameterizedTest
    @ValueSource(ints = {100, 250})
    void neitherTimerRunsATaskEarlyOrStopsAtOneThatThrows(int millis) {
        Duration delay = Duration.ofMillis(millis);
        CompletableFuture<Long> ranAt = new CompletableFuture<>();
        long began = threads.nanos();
        threads.after(delay, () -> {
            throw new IllegalStateException("This task fails.");
        });
        threads.after(delay, () -> ranAt.complete(threads.nanos()));

        assertThat(ranAt.join() - began).isGreaterThanOrEqualTo(delay.toNanos());
    }

    @Test
    void aCloseFailsEveryCallerAndNothingElse() {
        long deadline = threads.nanos() + Duration.ofHours(1).toNanos();
        CompletableFuture<?> command = new CompletableFuture<>();
        List<CompletableFuture<?>> callers = Stream.<CompletableFuture<?>>generate(CompletableFuture::new)
                .limit(10_000)
                .toList();
        threads.unlessDone(command, deadline, () -> {});
        CompletableFuture<?> racing =
                CompletableFuture.runAsync(() -> callers.forEach(caller -> threads.watch(caller, deadline, () -> {})));
        threads.watch(callers.get(callers.size() - 1), deadline, () -> {});
        threads.close();
        racing.join();

        assertThat(callers).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(command).isNotDone();
    }

    @Test
    void theFirstLoadThatAnEndingOneStartsTakesOverItsThreadButNotItsInterrupt() {
        Threads sdk = new Threads(UnaryOperator::identity);
        CompletableFuture<Thread> first = new CompletableFuture<>();
        CompletableFuture<Thread> heir = new CompletableFuture<>();
        CompletableFuture<Thread> other = new CompletableFuture<>();
        sdk.load(
                () -> {
                    first.complete(Thread.currentThread());
                    Thread.currentThread().interrupt();
                },
                () -> {
                    // The heir blocks until the other load has run, so they cannot share a thread.
                    sdk.load(() -> heir.complete(Thread.interrupted() ? other.join() : threadAfter(other)), () -> {});
                    sdk.load(() -> other.complete(Thread.currentThread()), () -> {});
                });

        assertThat(heir.join()).isSameAs(first.join()).isNotSameAs(other.join());
        sdk.close();
    }

    private static Thread threadAfter(CompletableFuture<?> awaited) {
        awaited.join();
        return Thread.currentThread();
    }
}
