package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.HostAndPort;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SentinelWatchTest {
    private static final HostAndPort OLD = HostAndPort.fromParts("old", 6379);
    private static final HostAndPort NEW = HostAndPort.fromParts("new", 6379);

    private final Scripted first = new Scripted();
    private final Scripted second = new Scripted();
    private final Scripted third = new Scripted();
    private int switches;
    private final SentinelWatch watch =
            new SentinelWatch(List.of(first, second, third), Runnable::run, () -> switches++);

    @Test
    void followsOneSentinelsSwitchWhileTheOthersHang() {
        CompletableFuture<HostAndPort> address = watch.nextAddress();
        assertThat(address).isNotDone();
        third.names(OLD);
        assertThat(address).isCompletedWithValue(OLD);
        assertThat(switches).isZero();

        third.names(NEW);

        assertThat(switches).isOne();
        assertThat(watch.nextAddress()).isCompletedWithValue(NEW);
    }

    @Test
    void sentinelsThatLagDoNotBringTheOldPrimaryBack() {
        connectWhileAllName(OLD);
        second.names(NEW);
        assertThat(watch.nextAddress()).isCompletedWithValue(NEW);

        first.names(OLD);
        third.names(OLD);
        third.names(NEW);
        first.fails();
        first.names(OLD);
        second.fails();
        third.fails();
        first.names(OLD);

        assertThat(switches).isOne();
    }

    @Test
    void sentinelsThatCannotBeReachedChangeNothing() {
        connectWhileAllName(OLD);

        List.of(first, second, third).forEach(Scripted::fails);

        assertThat(switches).isZero();
        assertThat(watch.nextAddress()).isCompletedWithValue(OLD);
    }

    @Test
    void followsASwitchThatWasMadeWhileNoSentinelCouldBeReached() {
        connectWhileAllName(OLD);
        List.of(first, second, third).forEach(Scripted::fails);

        second.names(NEW);

        assertThat(switches).isOne();
    }

    @Test
    void aNewProcessThatFirstHearsALaggingSentinelGoesByTheMajority() {
        first.names(OLD);
        assertThat(watch.nextAddress()).isCompletedWithValue(OLD);

        second.names(NEW);
        assertThat(switches).isZero();
        third.names(NEW);

        assertThat(switches).isOne();
    }

    @Test
    void aLostConnectionBreaksATieButOverrulesNoMajority() {
        first.names(OLD);
        second.names(NEW);
        assertThat(watch.nextAddress()).isCompletedWithValue(OLD);
        assertThat(watch.nextAddress()).isCompletedWithValue(NEW);

        third.names(NEW);

        assertThat(watch.nextAddress()).isCompletedWithValue(NEW);
    }

    @Test
    void givesTheCauseUntilASentinelAnswers() {
        CompletableFuture<HostAndPort> address = watch.nextAddress();
        first.fails();
        first.fails();
        second.fails();
        assertThat(address).isNotDone();
        third.fails();
        assertThatThrownBy(() -> address.getNow(OLD)).hasRootCauseMessage("refused");

        first.names(NEW);

        assertThat(watch.nextAddress()).isCompletedWithValue(NEW);
    }

    @Test
    void asksNoMoreOnceItIsStopped() {
        watch.stop();

        first.names(OLD);

        assertThat(first.question).isDone();
    }

    private void connectWhileAllName(HostAndPort primary) {
        List.of(first, second, third).forEach(sentinel -> sentinel.names(primary));
        assertThat(watch.nextAddress()).isCompletedWithValue(primary);
    }

    /** Hangs until the test answers for it. */
    private static final class Scripted implements SentinelWatch.Sentinel {
        CompletableFuture<HostAndPort> question = new CompletableFuture<>();

        @Override
        public CompletableFuture<HostAndPort> askForPrimary() {
            question = new CompletableFuture<>();
            return question;
        }

        void names(HostAndPort primary) {
            question.complete(primary);
        }

        void fails() {
            question.completeExceptionally(new IllegalStateException("refused"));
        }
    }
}
