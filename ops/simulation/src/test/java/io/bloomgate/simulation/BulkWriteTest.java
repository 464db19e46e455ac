package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Backlogs;
import io.bloomgate.daemon.publish.KeyChecks;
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
import io.bloomgate.format.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
    private final List<Step> steps = new ArrayList<>();
    private final Backlogs backlogs = new Backlogs();
    private long now = 1;
    private int writes;
    private int keysSent;
    private int pagesScanned;
    private int repliesToLose;
    private Publisher publisher;
    private FilterState state;
    private Generation bits;

    @BeforeEach
    void startPublishing() {
        redis.size = Integer.MAX_VALUE;
        publisher = new Publisher(
                new Storage(new Port(), FILTER, "settings", PARTITIONS),
                () -> CompletableFuture.completedFuture(null),
                new VisibilityTracker(World.SETTLE_WINDOW, Duration.ofMillis(200), () -> now),
                1,
                Runnable::run,
                backlogs);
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
            publisher.touched(List.of(new ChangedKey(key, true, null)));
            publisher.reached(null);
            clock.runFor(5);
        }
        return keys;
    }

    @ParameterizedTest
    @CsvSource({"8000, 0", "8000, 3", "22000, 0", "22000, 3"})
    void aFencePassesOnlyOnceRedisHasEveryBitAndNoOldRow(int count, int lostReplies) {
        List<KeyHash> keys = cachedKeys(count);
        long free = backlogs.freeBytes().get();
        writes = 0;
        steps.clear();
        repliesToLose = lostReplies;

        keys.forEach(state::addUnlogged);
        publisher.check();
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
        assertThat(writes).isLessThanOrEqualTo(7 * PARTITIONS.size() + lostReplies);
        assertThat(backlogs.freeBytes()).hasValue(free);

        // A reader's copy of the bits must hear of each new key, or start over.
        Set<KeyHash> heard = Set.copyOf(announced);
        Set<Integer> startedOver = steps.stream()
                .filter(step -> step.from() == step.stamp().counter())
                .map(Step::partition)
                .collect(toSet());
        assertThat(keys).allMatch(key -> heard.contains(key) != startedOver.contains(key.partition()));
    }

    @Test
    void aLargeUpdateHoldsUpOnlyFencesForValuesAndTheCheckpoint() {
        List<KeyHash> keys = cachedKeys(22_000);
        KeyHash edited = keys.get(0);
        publisher.reached(checkpoint(1));
        clock.runFor(5);
        String generation = stateOf(edited, "generation");
        String before = stateOf(edited, "checkpoint");

        publisher.touched(Lists.transform(keys.subList(1, keys.size()), ChangedKey::known));
        publisher.reached(checkpoint(2));
        CompletableFuture<?> forValues = publisher.acknowledged();
        CompletableFuture<?> forKeys = publisher.acknowledgedKeys();
        assertThat(clock.runUntil(forKeys::isDone, 100)).isTrue();
        assertThat(stateOf(edited, "generation")).as("hides each marker").startsWith(generation + ".");
        assertThat(stateOf(edited, "checkpoint")).isEqualTo(before);

        publisher.evict(edited);
        CompletableFuture<?> next = publisher.acknowledgedKeys();
        assertThat(clock.runUntil(next::isDone, 100)).isTrue();
        assertThat(redis.keys()).as("a small change goes first").doesNotContain(FILTER.row(edited));
        assertThat(forValues).isNotDone();

        assertThat(clock.runUntil(forValues::isDone, 100)).isTrue();
        assertThat(redis.keys()).noneMatch(key -> key.contains(":row:"));
        assertThat(steps).noneMatch(Step::clears);
        assertThat(stateOf(edited, "generation")).isEqualTo(generation);
        assertThat(stateOf(edited, "checkpoint")).isNotEqualTo(before);
    }

    @Test
    void anUpdateInChunksIsDeferredTooAndNoPartitionWaitsForItsEnd() {
        List<KeyHash> keys = cachedKeys(22_000);
        boolean wasDeferred = false;
        for (List<KeyHash> chunk : Lists.partition(keys, 600)) {
            publisher.touched(Lists.transform(chunk, ChangedKey::known));
            CompletableFuture<?> forKeys = publisher.acknowledgedKeys();
            assertThat(clock.runUntil(forKeys::isDone, 100)).isTrue();
            wasDeferred |= stateOf(keys.get(0), "generation").contains(".");
            clock.runFor(1.5);
        }

        assertThat(wasDeferred).isTrue();
        Set<String> left = Set.copyOf(redis.keys());
        assertThat(keys.subList(0, 11_000)).noneMatch(key -> left.contains(FILTER.row(key)));
    }

    @Test
    void aRowThatIsAlwaysBeingWrittenHoldsUpNoDeferredEviction() {
        List<KeyHash> keys = cachedKeys(22_000);
        publisher.touched(Lists.transform(keys, ChangedKey::known));
        CompletableFuture<?> forValues = publisher.acknowledged();

        for (int nth = 0; nth < 500 && !forValues.isDone(); nth++) {
            publisher.evict(keys.get(0));
            publisher.acknowledgedKeys();
            clock.runFor(0.5);
        }

        assertThat(forValues).isCompleted();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whereFewRowsAreCachedOnlyThoseAreEvicted(boolean failsOverAfterTheScan) {
        List<KeyHash> keys = cachedKeys(22_000);
        KeyHash unchanged = keys.get(0);
        keys.subList(100, keys.size()).forEach(key -> redis.call("DEL", FILTER.row(key)));
        redis.size = redis.keys().size();

        publisher.touched(Lists.transform(keys.subList(1, keys.size()), ChangedKey::known));
        CompletableFuture<?> forValues = publisher.acknowledged();
        assertThat(clock.runUntil(() -> pagesScanned == 2, 100)).isTrue();
        if (failsOverAfterTheScan) {
            // The replica still has a row that the primary had dropped for want of room.
            redis.call("HSET", FILTER.row(keys.get(200)), "e:c", "old");
            redis.snapshot("bloomgate:").run();
        }

        assertThat(clock.runUntil(forValues::isDone, 100)).isTrue();
        assertThat(redis.keys()).filteredOn(key -> key.contains(":row:")).containsExactly(FILTER.row(unchanged));
        if (!failsOverAfterTheScan) {
            assertThat(keysSent).isLessThan(keys.size() / 10);
            assertThat(steps)
                    .as("near caches drop all")
                    .filteredOn(Step::clears)
                    .hasSameSizeAs(PARTITIONS);
        }
        assertThat(publisher.repairs()).isZero();
    }

    @Test
    void partitionsAtRestShareOneScriptWhichNoticesARollback() {
        Runnable rollBack = redis.snapshot("bloomgate:{f:2}");
        comeToRest();
        rollBack.run();
        checkAtRest();
        assertThat(publisher.repairs()).isOne();
        assertThat(publisher.confirmsAll()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"state, 1", "unsettled, 1", "bits:1, 1", "rested, 0"})
    void thatScriptNoticesALostKey(String key, int repairs) {
        comeToRest();
        redis.call("DEL", "bloomgate:{f:2}:" + key);
        checkAtRest();
        assertThat(publisher.repairs()).isEqualTo(repairs);
        assertThat(redis.keys()).contains("bloomgate:{f:2}:" + key);
    }

    @Test
    void aLostStateIsNoticedEvenAfterAReadersMiss() {
        comeToRest();
        redis.call("DEL", FILTER.state(2));
        new Port()
                .run(new ScriptCall(Script.ACQUIRE)
                        .key(FILTER.unusedRow(2))
                        .key(FILTER.state(2))
                        .key(FILTER.unsettled(2))
                        .arg("c:=1")
                        .arg("")
                        .arg("")
                        .arg("")
                        .arg("token")
                        .arg(2000)
                        .arg("hash"));
        clock.runFor(100);
        assertThat(redis.keys()).contains(FILTER.state(2));
        checkAtRest();
        checkAtRest();
        assertThat(publisher.repairs()).isOne();
    }

    @Test
    void aPartitionAtRestIsStillGivenANewCheckpoint() {
        publisher.reached(checkpoint(1));
        comeToRest();
        publisher.reached(checkpoint(2));
        checkAtRest();
        assertThat(redis.call("HGET", FILTER.state(0), "checkpoint"))
                .isEqualTo("settings " + checkpoint(2).text());
    }

    private void comeToRest() {
        now += TimeUnit.SECONDS.toMicros(1);
        publisher.onVisible(new VisibilityHorizon(now, now, now, false));
        checkAtRest();
        checkAtRest();
        writes = 0;
        steps.clear();
        checkAtRest();
        assertThat(writes).isOne();
        assertThat(steps).extracting(Step::partition).isEqualTo(PARTITIONS);
    }

    private void checkAtRest() {
        KeyChecks checks = new KeyChecks(new Port(), true, Duration.ZERO);
        publisher.check(PARTITIONS.size(), checks);
        checks.send();
        clock.runFor(100);
    }

    private List<KeyHash> cachedKeys(int count) {
        List<KeyHash> keys = LongStream.iterate(1, key -> key + 1)
                .mapToObj(BulkWriteTest::hash)
                .filter(key -> PARTITIONS.contains(key.partition()))
                .limit(count)
                .toList();
        keys.forEach(key -> redis.call("HSET", FILTER.row(key), "e:c", "old"));
        return keys;
    }

    private String stateOf(KeyHash key, String field) {
        return (String) redis.call("HGET", FILTER.state(key.partition()), field);
    }

    private static Checkpoints checkpoint(long offset) {
        return Checkpoints.of(new Checkpoint("a", new BinlogPosition("binlog.1", offset), 1));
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
                keysSent += call.keys().size();
                pagesScanned +=
                        call.script() == Script.ROWS && !call.arguments().isEmpty() ? 1 : 0;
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
                steps.addAll(changes.steps());
                changes.steps().forEach(step -> announced.addAll(step.added()));
            }
        }

        @Override
        public void listen(String channel, Consumer<Message> listener) {}
    }
}
