package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.publish.VisibilityTracker;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The schedules have too few keys for a write of whole segments. More partitions write here than may upload at once.
 */
class BulkWriteTest {
    private static final Layout FILTER = new Layout("f");
    private static final List<Integer> PARTITIONS = List.of(0, 1, 2, 3);
    private static final Shape SHAPE = new Shape(2, 1 << 16, 5);

    private final Clock clock = new Clock();
    private final Keyspace redis = new Keyspace(clock);
    private final LuaScripts scripts = new LuaScripts(Script::source);
    private final List<KeyHash> announced = new ArrayList<>();
    private int writes;
    private int repliesToLose;
    private Publisher publisher;
    private FilterState state;
    private Generation bits;

    @BeforeEach
    void startPublishing() {
        publisher = new Publisher(
                new Storage(new Port(), FILTER, "settings", PARTITIONS),
                () -> CompletableFuture.completedFuture(null),
                new VisibilityTracker(World.SETTLE_WINDOW, Duration.ofMillis(200), () -> 1),
                1,
                Runnable::run);
        state = new FilterState(1);
        state.attach(publisher);
        state.source(0).accept(KeyEncoding.INTEGER);
        publisher.start();
        bits = new Generation(publisher.newId(), 20_000, SHAPE);
        state.beginBuilding(bits);
        state.promote(bits);
        clock.runFor(100);
    }

    @Test
    void aBurstOfTransactionsSharesItsScriptsAndNoneWaitsPastTheNextLook() {
        publisher.onVisible(VisibilityHorizon.NONE);
        writes = 0;
        List<KeyHash> keys = commitOneByOne();
        assertThat(announced).as("the first go at once").startsWith(keys.get(0));

        publisher.onVisible(VisibilityHorizon.NONE);
        clock.runFor(5);
        assertThat(announced).isEqualTo(keys);
        assertThat(writes).isLessThan(keys.size() / 4);
    }

    @Test
    void whileNothingSettlesNoEvictionIsHeldBack() {
        publisher.onVisible(VisibilityHorizon.NONE);
        publisher.check();
        publisher.check();
        clock.runFor(5);

        assertThat(announced).isEqualTo(commitOneByOne());
    }

    private List<KeyHash> commitOneByOne() {
        List<KeyHash> keys = LongStream.iterate(1, key -> key + 1)
                .mapToObj(BulkWriteTest::hash)
                .filter(key -> key.partition() == 0)
                .limit(200)
                .toList();
        for (KeyHash key : keys) {
            publisher.touched(key, true);
            publisher.reached(null);
            clock.runFor(5);
        }
        return keys;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void aFencePassesOnlyOnceRedisHasEveryBitAndNoOldRow(int lostReplies) {
        List<KeyHash> keys = LongStream.iterate(1, key -> key + 1)
                .mapToObj(BulkWriteTest::hash)
                .filter(key -> PARTITIONS.contains(key.partition()))
                .limit(22_000)
                .toList();
        keys.forEach(key -> redis.call("HSET", FILTER.row(key), "e:c", "old"));
        writes = 0;
        repliesToLose = lostReplies;

        keys.forEach(state::addUnlogged);
        clock.runFor(100);
        publisher.check();
        CompletableFuture<List<Stamp>> fence = publisher.acknowledged();
        assertThat(clock.runUntil(fence::isDone, 100)).isTrue();

        assertThat(fence.join().subList(0, PARTITIONS.size())).doesNotContain(Stamp.NONE);
        for (int partition : PARTITIONS) {
            for (int segment = 0; segment < SHAPE.segments(); segment++) {
                assertThat(redis.call("GET", FILTER.segment(partition, segment)))
                        .isEqualTo(new String(bits.bytes(partition, segment), ISO_8859_1));
            }
        }
        assertThat(redis.keys()).noneMatch(key -> key.contains(":row:"));
        assertThat(announced).hasSameSizeAs(keys);
        assertThat(writes).isLessThanOrEqualTo(3 * PARTITIONS.size() + lostReplies);
    }

    private static KeyHash hash(long key) {
        return KeyHash.of(IntegerKey.encode(key));
    }

    private final class Port implements RedisPort {
        @Override
        public CompletableFuture<Reply> run(ScriptCall call) {
            CompletableFuture<Reply> reply = new CompletableFuture<>();
            clock.after(1, () -> {
                writes++;
                Reply result = scripts.run(call, redis);
                if (repliesToLose-- > 0) {
                    reply.completeExceptionally(new TimeoutException());
                } else {
                    reply.complete(result);
                }
            });
            return reply;
        }

        @Override
        public void publish(String channel, Message message) {
            if (message instanceof Message.Changes changes) {
                changes.steps().forEach(step -> announced.addAll(step.added()));
            }
        }

        @Override
        public void listen(String channel, Consumer<Message> listener) {}
    }
}
