package io.bloomgate.sdk.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.ImmutableLongArray;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.tables.TableChanges.Standing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TableChangesTest {
    private static final long EPOCH = 7L << 32;
    private static final long NEXT_LEADER = 8L << 32;

    private final ManualReader reader = new ManualReader();
    private final TableFeed tables = reader.core.tables();
    private final TableChanges changes = tables.changes();

    @BeforeEach
    void fetchACopyInWhichAllLastChangedAtTen() {
        reader.answer(Script.OBSERVE, CompletableFuture::new);
        inRedis(EPOCH, 1, 20, "*", "10");
        changes.fetch();
    }

    private static Reply reply(long epoch, long counter, long visible, String... changed) {
        return new Reply(
                Stream.concat(Stream.of("ok", Long.toHexString(epoch), "" + counter, "" + visible), Stream.of(changed))
                        .map(part -> part.getBytes(UTF_8))
                        .toList());
    }

    private void inRedis(long epoch, long counter, long visible, String... changed) {
        reader.answer(Script.CHANGES, () -> CompletableFuture.completedFuture(reply(epoch, counter, visible, changed)));
    }

    private void hear(long epoch, long counter, String table, long time) {
        Step step = new Step(
                0, counter - 1, new Stamp(epoch, counter), null, false, List.of(), List.of(Tables.key(table)), time);
        tables.feed().onMessage(new Message.Changes("", Mode.ENFORCE, List.of(step)));
    }

    private Dependencies load(long began, Scope scope, Route route) {
        return new Dependencies(
                changes.momentOf(began, route),
                scope,
                scope == Scope.TABLES
                        ? ImmutableLongArray.of(Tables.key("posts").first())
                        : ImmutableLongArray.of());
    }

    private Dependencies loadOfPosts() {
        return load(later(), Scope.TABLES, Route.PRIMARY);
    }

    private long later() {
        reader.timers.pass(Duration.ofMillis(1));
        return reader.timers.nanos();
    }

    private Standing standing(Dependencies entry) {
        return changes.view().standingOf(entry);
    }

    @Test
    void onlyAChangeToItsOwnTablesEndsAnEntry() {
        Dependencies ofPosts = loadOfPosts();
        Dependencies ofAll = load(later(), Scope.EVERY_TABLE, Route.PRIMARY);
        assertThat(List.of(standing(ofPosts), standing(ofAll))).containsOnly(Standing.UNCHANGED);

        hear(EPOCH, 2, "users", 30);
        assertThat(List.of(standing(ofPosts), standing(ofAll))).containsExactly(Standing.UNCHANGED, Standing.CHANGED);

        hear(EPOCH, 3, "posts", 40);
        assertThat(standing(ofPosts)).isEqualTo(Standing.CHANGED);
    }

    @Test
    void aLoadIsSureOfAChangeOnlyOnceThatIsVisibleWhereItReads() {
        hear(EPOCH, 2, "posts", 30);
        assertThat(standing(loadOfPosts())).isEqualTo(Standing.UNSETTLED);

        tables.feed().onMessage(new Message.Settled(EPOCH, 31, 25, 0, true, false));
        assertThat(standing(loadOfPosts())).isEqualTo(Standing.UNCHANGED);
        assertThat(standing(load(later(), Scope.TABLES, Route.REPLICA))).isEqualTo(Standing.CHANGED);
    }

    @Test
    void aSnapshotLacksWhatWasHeardAfterItBegan() {
        long began = later();
        later();
        hear(EPOCH, 2, "posts", 30);
        tables.feed().onMessage(new Message.Settled(EPOCH, 31, 0, 0, false, false));
        later();

        assertThat(standing(load(began, Scope.TABLES, Route.PRIMARY))).isEqualTo(Standing.CHANGED);
    }

    @Test
    void afterAGapTheStampWaitsForAFetchAndThenIncludesTheStepsThatOvertookIt() {
        Dependencies entry = loadOfPosts();
        CompletableFuture<Reply> slow = new CompletableFuture<>();
        reader.answer(Script.CHANGES, () -> slow);
        hear(EPOCH, 3, "users", 40);
        hear(EPOCH, 4, "users", 50);
        assertThat(changes.view().stamp()).isEqualTo(new Stamp(EPOCH, 1));
        assertThat(changes.view().isLive(later())).isFalse();

        slow.complete(reply(EPOCH, 3, 20, "*", "10", Tables.key("posts").hex(), "30"));
        assertThat(changes.view().stamp()).isEqualTo(new Stamp(EPOCH, 4));
        assertThat(standing(entry)).isEqualTo(Standing.CHANGED);
    }

    @Test
    void aNewLeadersClockSaysNothingOfEarlierEntries() {
        Dependencies entry = loadOfPosts();
        assertThat(standing(entry)).isEqualTo(Standing.UNCHANGED);
        inRedis(NEXT_LEADER, 1, 5, "*", "1");
        hear(NEXT_LEADER, 1, "users", 2);

        assertThat(standing(entry)).isEqualTo(Standing.CHANGED);
        assertThat(standing(loadOfPosts())).isEqualTo(Standing.UNCHANGED);
    }
}
