package io.bloomgate.daemon.lead;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Backlogs;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.publish.VisibilityTracker;
import io.bloomgate.daemon.source.dispatch.TablesSubscriber;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What readers hear of the filter of tables, as leaders and binlog connections come and go. */
class FollowedTablesTest implements RedisPort {
    private static final KeyHash POSTS = Tables.key("blog.posts");

    private final FollowedTables tables = new FollowedTables(1);
    private final TablesSubscriber server = tables.on(0);
    private final Queue<CompletableFuture<Reply>> unanswered = new ArrayDeque<>();
    private final List<Message> feed = new ArrayList<>();
    private long clock;

    @Test
    void aNewLeaderAsksForNoReplayAndSaysThatAllHasChanged() {
        connect(100, 100).reached(at(200));
        assertThat(server.checkpoint()).isEmpty();

        lead();
        assertThat(server.checkpoint()).isEmpty();
        connect(300, 300);

        assertThat(changes()).singleElement().matches(Step::clears);
    }

    @Test
    void aNewConnectionGoesOnFromTheCheckpointUnlessThatIsLost() {
        lead();
        connect(100, 100).reached(at(200));
        changes();

        assertThat(server.checkpoint()).contains(at(200));
        connect(200, 300);
        assertThat(changes()).isEmpty();

        server.loseCheckpoint("the binlog was purged");
        connect(900, 900);
        assertThat(changes()).isNotEmpty().allMatch(Step::clears);
    }

    @Test
    void changesThatWaitShareOneKeyAndThoseAfterAWriteGetALaterTime() {
        lead();
        TablesSubscriber.Listener stream = connect(100, 100);
        changes();

        for (int offset = 101; offset < 10_000; offset++) {
            stream.touched(POSTS);
            stream.reached(at(offset));
        }

        List<Step> steps = changes();
        assertThat(steps).extracting(Step::evicted).containsExactly(List.of(POSTS), List.of(POSTS));
        assertThat(steps.get(1).changedAt()).isGreaterThan(steps.get(0).changedAt());
    }

    @Test
    void readersHearOfARedefinitionBeforeTheyHearThatItIsVisible() {
        lead();
        TablesSubscriber.Listener stream = connect(100, 100);
        changes();
        stream.touched(Tables.key(Tables.DEFINITIONS));
        stream.reached(at(200));

        server.onVisible(new VisibilityHorizon(1000, 1000, VisibilityHorizon.UNKNOWN, false));
        unanswered.remove().complete(new Reply(List.of("ok".getBytes(UTF_8))));

        assertThat(feed).hasExactlyElementsOfTypes(Message.Changes.class, Message.Settled.class);
    }

    @Test
    void tooManyThatWaitCountAsAChangeOfAll() {
        lead();
        TablesSubscriber.Listener stream = connect(100, 100);
        changes();

        IntStream.range(0, 10_000).forEach(table -> stream.touched(Tables.key("blog.t" + table)));
        stream.reached(at(200));

        assertThat(changes()).anyMatch(Step::clears);
    }

    @Test
    void aStoppedLeaderConfirmsNothingAndLeavesNobodyWaiting() {
        Publisher publisher = lead();
        connect(100, 100);
        changes();
        publisher.evict(POSTS);
        CompletableFuture<List<Stamp>> underWay = publisher.acknowledged();
        assertThat(underWay).isNotDone();

        publisher.stop();
        assertThat(underWay).isCompletedWithValue(Stamp.NONE_AT_ALL);
        publisher.evict(POSTS);
        assertThat(publisher.acknowledged()).isCompletedWithValue(Stamp.NONE_AT_ALL);
    }

    private Publisher lead() {
        Publisher publisher = new Publisher(
                Storage.ofTables(this, "bloomgate"),
                () -> CompletableFuture.completedFuture(null),
                new VisibilityTracker(Duration.ZERO, Duration.ZERO, () -> ++clock),
                1,
                Runnable::run,
                new Backlogs());
        tables.lead(publisher);
        return publisher;
    }

    private TablesSubscriber.Listener connect(long start, long end) {
        server.unsubscribe();
        TablesSubscriber.Listener stream = server.subscribe(at(end));
        stream.reached(at(start));
        return stream;
    }

    private static Checkpoint at(long offset) {
        return new Checkpoint("a", new BinlogPosition("binlog.1", offset), 1);
    }

    /** Has Redis answer, and returns the steps with changes since the last call. */
    private List<Step> changes() {
        while (!unanswered.isEmpty()) {
            unanswered.remove().complete(new Reply(List.of("ok".getBytes(UTF_8), new byte[0], new byte[0])));
        }
        List<Step> steps = feed.stream()
                .flatMap(message -> ((Message.Changes) message).steps().stream())
                .filter(step -> step.changedAt() != 0)
                .toList();
        feed.clear();
        return steps;
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        unanswered.add(reply);
        return reply;
    }

    @Override
    public void publish(String channel, Message message) {
        feed.add(message);
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {}
}
