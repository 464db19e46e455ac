package io.bloomgate.sdk.internal.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoadCapTest {
    private final List<String> started = new ArrayList<>();
    private final ManualTimers timers = new ManualTimers();

    @Test
    void loadsBeyondTheLimitWaitInOrder() {
        LoadCap cap = new LoadCap(2, 0, timers);
        LoadCap.Permit first = request(cap, "a", false);
        Stream.of("b", "c", "d").forEach(name -> request(cap, name, false));
        assertThat(started).containsExactly("a", "b");

        end(first);
        assertThat(started).containsExactly("a", "b", "c");
    }

    @Test
    void deniedKeysGetAnEighthOfTheLimitAndCountTowardsIt() {
        LoadCap cap = new LoadCap(16, 0, timers);
        IntStream.range(0, 20).forEach(nth -> request(cap, "denied", true));
        IntStream.range(0, 20).forEach(nth -> request(cap, "ordinary", false));

        assertThat(started).hasSize(16).filteredOn("denied"::equals).hasSize(2);
    }

    @Test
    void aDeniedKeyIsNotStarvedEvenUnderALimitOfOne() {
        LoadCap cap = new LoadCap(1, 0, timers);
        LoadCap.Permit first = request(cap, "a", false);
        request(cap, "b", false);
        request(cap, "denied", true);

        end(first);
        assertThat(started).containsExactly("a", "denied");
    }

    @Test
    void aBypassingPermitStartsAtOnceAndFreesNoPlace() {
        LoadCap cap = new LoadCap(1, 0, timers);
        LoadCap.Permit outer = request(cap, "outer", false);
        request(cap, "other", false);
        LoadCap.Permit nested = request(cap, "nested", false);

        nested.bypassCap();
        nested.bypassCap();
        end(nested);
        assertThat(started).containsExactly("outer", "nested");
        end(outer);
        assertThat(started).containsExactly("outer", "nested", "other");
    }

    @Test
    void aBypassingPermitThatOutlastsTheOuterLoadKeepsAPlace() {
        LoadCap cap = new LoadCap(1, 0, timers);
        LoadCap.Permit outer = request(cap, "outer", false);
        request(cap, "other", false);
        LoadCap.Permit nested = request(cap, "nested", false);

        nested.bypassCap();
        end(outer);
        assertThat(started).containsExactly("outer", "nested");
        end(nested);
        assertThat(started).containsExactly("outer", "nested", "other");
    }

    @Test
    void onlyAPermitThatStillWaitsCanBeWithdrawn() {
        LoadCap cap = new LoadCap(1, 0, timers);
        LoadCap.Permit running = request(cap, "a", false);
        LoadCap.Permit waiting = request(cap, "b", false);
        request(cap, "c", false);

        assertThat(running.withdraw()).isFalse();
        assertThat(waiting.withdraw()).isTrue();
        end(running);
        assertThat(started).containsExactly("a", "c");
    }

    @Test
    void theQueueIsBounded() {
        LoadCap cap = new LoadCap(1, 0, timers);
        IntStream.rangeClosed(0, LoadCap.MAX_WAITING).forEach(nth -> request(cap, "a", false));

        assertThat(cap.permit(() -> {}).request(LoadCap.Kind.ORDINARY)).isFalse();
    }

    @Test
    void deniedKeysCannotFillTheQueue() {
        LoadCap cap = new LoadCap(1, 0, timers);
        IntStream.rangeClosed(0, LoadCap.MAX_WAITING)
                .forEach(nth -> cap.permit(() -> {}).request(LoadCap.Kind.DENIED));

        assertThat(cap.permit(() -> {}).request(LoadCap.Kind.ORDINARY)).isTrue();
    }

    @Test
    void theAllowanceOfUnconfirmedLoadsRefillsAndSavesUpOneSecond() {
        LoadCap cap = new LoadCap(1, 10, timers);
        assertThat(drain(() -> cap.allowsUnconfirmedLoad(true))).isEqualTo(10);

        timers.pass(Duration.ofMillis(500));
        assertThat(drain(() -> cap.allowsUnconfirmedLoad(true))).isEqualTo(5);

        timers.pass(Duration.ofHours(1));
        assertThat(drain(() -> cap.allowsUnconfirmedLoad(true))).isEqualTo(10);
    }

    @Test
    void aFloodLeavesAQuarterOfTheAllowanceToKeysThatLookLikeRows() {
        LoadCap cap = new LoadCap(1, 100, timers);

        assertThat(drain(() -> cap.allowsUnconfirmedLoad(false))).isEqualTo(75);
        assertThat(drain(() -> cap.allowsUnconfirmedLoad(true))).isEqualTo(25);
    }

    private LoadCap.Permit request(LoadCap cap, String name, boolean denied) {
        LoadCap.Permit permit = cap.permit(() -> started.add(name));
        assertThat(permit.request(denied ? LoadCap.Kind.DENIED : LoadCap.Kind.ORDINARY))
                .isTrue();
        return permit;
    }

    private void end(LoadCap.Permit permit) {
        permit.end();
        timers.pass(Duration.ZERO);
    }

    private static long drain(Supplier<Boolean> allowance) {
        return Stream.generate(allowance)
                .limit(1_000)
                .filter(allowed -> allowed)
                .count();
    }
}
