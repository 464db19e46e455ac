package io.bloomgate.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WatchdogTest {
    private final Watchdog watchdog = new Watchdog();
    private final List<String> late = new ArrayList<>();

    private CompletableFuture<Void> watch(String name, long deadline, boolean hasCaller) {
        CompletableFuture<Void> future = new CompletableFuture<>();
        watchdog.watch(future, deadline, () -> late.add(name), hasCaller);
        return future;
    }

    @Test
    void aLimitRunsOutOnceAndNeverEarly() {
        watch("long", 30, false);
        watch("first", 10, false);
        watch("second", 10, true);

        watchdog.tick(9);
        assertThat(late).isEmpty();
        watchdog.tick(10);
        assertThat(late).containsExactly("first", "second");
        watchdog.tick(40);
        watchdog.tick(50);
        assertThat(late).containsExactly("first", "second", "long");
    }

    @Test
    void whatIsDoneIsForgotten() {
        watch("before a tick", 10, true).complete(null);
        CompletableFuture<Void> slower = watch("after a tick", 10, true);
        watchdog.tick(1);
        slower.cancel(false);

        watchdog.tick(20);
        assertThat(late).isEmpty();
    }

    @Test
    void aTaskThatThrowsStopsNoOther() {
        watchdog.watch(
                new CompletableFuture<>(),
                1,
                () -> {
                    throw new OutOfMemoryError("unable to create native thread");
                },
                false);
        watch("next", 1, false);

        watchdog.tick(1);
        assertThat(late).containsExactly("next");
    }

    @Test
    void aCloseFindsEveryCallerAndNothingElse() {
        CompletableFuture<Void> old = watch("old", 10, true);
        watch("a command", 10, false);
        watchdog.tick(1);
        CompletableFuture<Void> recent = watch("recent", 10, true);

        assertThat(List.<Object>copyOf(watchdog.takeCallers())).containsExactly(old, recent);
    }

    @Test
    void noLimitIsLostBesideTheTicks() {
        LongAdder fired = new LongAdder();
        CompletableFuture<Void> never = new CompletableFuture<>();
        CompletableFuture<Void> setting = CompletableFuture.runAsync(() -> IntStream.range(0, 100_000)
                .parallel()
                .forEach(nth -> watchdog.watch(never, 0, fired::increment, false)));
        while (!setting.isDone()) {
            watchdog.tick(0);
        }
        watchdog.tick(0);

        assertThat(fired.sum()).isEqualTo(100_000);
    }
}
