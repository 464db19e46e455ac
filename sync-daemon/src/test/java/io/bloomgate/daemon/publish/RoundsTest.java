package io.bloomgate.daemon.publish;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The publishers are never started, so each fence that ends has failed. The simulation tests those that pass. */
class RoundsTest implements RedisPort {
    private static final long ID = 7;

    private record Timer(Duration delay, Runnable task) {}

    private final List<Message> published = new ArrayList<>();
    private final List<Timer> timers = new ArrayList<>();
    private final List<Integer> waitingForEachFence = new ArrayList<>();
    private CompletableFuture<List<BinlogPosition>> ends = CompletableFuture.completedFuture(List.of());
    private List<Long> readers = List.of(1L, 2L);
    private long mark;

    private final Rounds rounds = new Rounds(
            this,
            List.of(publisher("posts"), publisher("users")),
            waiting -> {
                waitingForEachFence.add(waiting);
                return ends;
            },
            Runnable::run,
            (delay, task) -> timers.add(new Timer(delay, task)));

    @Test
    void writersGoOnWhenEveryReaderHasConfirmedTheirMark() {
        announce();
        rounds.onMessage(new Message.Confirmed(1, mark));
        rounds.onMessage(new Message.Confirmed(2, mark - 1));
        assertThat(sent(Message.Finished.class)).isEmpty();

        rounds.onMessage(new Message.Confirmed(2, mark));
        assertThat(sent(Message.Finished.class)).containsExactly(new Message.Finished(ID, mark));
    }

    @Test
    void aSilentReaderHoldsUpNoLaterRound() {
        announce();
        passTime();
        readers = List.of(1L);
        announce();
        rounds.onMessage(new Message.Confirmed(1, mark));

        assertThat(sent(Message.Finished.class)).containsExactly(new Message.Finished(ID, mark));
    }

    @Test
    void allWritersOfTheMomentAndAllFiltersShareOneFence() {
        for (int writer = 0; writer < 30; writer++) {
            announce();
        }
        passTime();

        assertThat(waitingForEachFence).containsExactly(1, 29);
        assertThat(sent(Round.class)).map(Round::mark).containsExactly(1L, 30L);
    }

    @Test
    void aLateFenceHoldsUpOneRoundAndIsFollowedUpWhenItEnds() {
        ends = new CompletableFuture<>();
        announce();
        assertThat(sent(Round.class)).isEmpty();
        passTime();
        passTime();
        announce();
        assertThat(outcomes()).containsExactly(Round.Outcome.LATE, Round.Outcome.LATE);

        passTime();
        ends.complete(List.of());
        passTime();
        assertThat(outcomes()).last().isEqualTo(Round.Outcome.FAILED);
    }

    @Test
    void aFilterThatStaysSlowHoldsUpNoFurtherRound() {
        ends = new CompletableFuture<>();
        announce();
        passTime();
        ends.complete(List.of());
        ends = new CompletableFuture<>();
        published.clear();

        announce();
        passTime();
        assertThat(outcomes()).containsExactly(Round.Outcome.LATE);
    }

    @Test
    void manyReadersSpaceTheRoundsOut() {
        readers = LongStream.range(0, 100).boxed().toList();
        announce();

        assertThat(timers).map(Timer::delay).contains(Duration.ofMillis(20));
    }

    private void announce() {
        mark++;
        rounds.onMessage(new Message.Marked(1));
    }

    private void passTime() {
        List<Timer> due = List.copyOf(timers);
        timers.clear();
        due.forEach(timer -> timer.task().run());
    }

    private <T> Iterable<T> sent(Class<T> kind) {
        return Iterables.filter(published, kind);
    }

    private Iterable<Round.Outcome> outcomes() {
        return Iterables.transform(
                sent(Round.class), round -> round.filters().get("posts").outcome());
    }

    private Publisher publisher(String filter) {
        return new Publisher(
                new Storage(this, new Layout(filter), "settings", List.of(0)),
                CompletableFuture::new,
                new VisibilityTracker(Duration.ZERO, Duration.ZERO, () -> 1),
                1,
                Runnable::run,
                new Backlogs());
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        return CompletableFuture.completedFuture(
                new Reply(Stream.concat(Stream.of("ok", ID, mark, "1"), readers.stream())
                        .map(part -> part.toString().getBytes(UTF_8))
                        .toList()));
    }

    @Override
    public void publish(String channel, Message message) {
        published.add(message);
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {}
}
