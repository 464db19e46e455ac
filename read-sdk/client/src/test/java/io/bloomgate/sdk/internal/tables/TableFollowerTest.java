package io.bloomgate.sdk.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.tables.TableChanges.Standing;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a load depends on when the daemon's joins may have changed. */
class TableFollowerTest {
    private static final long EPOCH = 7L << 32;
    private static final Duration LONG = Duration.ofSeconds(5);
    private static final Reading.Use COVERED = new Reading.Use("blog.notes", List.of("blog.notes"), List.of());
    private static final Reading.Use USERS = new Reading.Use("blog.users", List.of("blog.users"), null);
    private static final LoadReads.Read QUERY =
            new LoadReads.Query(new LoadReads.Place("db", "blog"), "SELECT * FROM notes", List.of());
    private static final LoadReads.Read NESTED = new LoadReads.OnFilter("users", ManualReader.key(1));

    private final ManualReader reader = new ManualReader();
    private final TableFeed tables = reader.core.tables();
    private final TableFollower follower = new TableFollower(
            tables,
            reader.timers,
            new CacheSettings(
                    ManualReader.FILTER.prefix(),
                    "posts",
                    ManualReader.FILTER,
                    List.of(KeyForm.INTEGER),
                    "",
                    LONG,
                    LONG,
                    Duration.ZERO,
                    LONG,
                    Set.of()),
            reader.stats);

    @BeforeEach
    void watchLoads() {
        reader.daemonIsUp = false;
        reader.answer(Script.OBSERVE, CompletableFuture::new);
        letRedisAnswer();
        tables.watchLoads();
    }

    @Test
    void aNestedLoadEndsOnlyIfItSpansARedefinition() {
        Dependencies.Moment before = begin();
        Step redefinition = new Step(
                0, 1, new Stamp(EPOCH, 2), null, false, List.of(), List.of(Tables.key(Tables.DEFINITIONS)), 30);
        tables.feed().onMessage(new Message.Changes("", Mode.ENFORCE, List.of(redefinition)));

        Dependencies spanning = end(before, NESTED, USERS).orElseThrow();
        assertThat(tables.changes().view().standingOf(spanning)).isEqualTo(Standing.CHANGED);
        assertThat(end(begin(), NESTED, USERS).orElseThrow().changes().asList())
                .containsExactly(Tables.key("blog.users").first());
    }

    @Test
    void aRememberedReplyCountsWithASilentDaemonButNotWhileRedisCannotBeRead() {
        assertThat(end(begin(), QUERY, COVERED)).isEmpty();
        reader.timers.pass(LONG);
        Dependencies.Moment slow = begin();
        reader.timers.pass(LONG);
        assertThat(end(slow, QUERY, COVERED)).isEmpty();

        reader.answer(Script.CHANGES, () -> CompletableFuture.failedFuture(new TimeoutException()));
        assertThat(end(begin(), QUERY, COVERED).map(Dependencies::scope)).contains(Scope.EVERY_TABLE);

        letRedisAnswer();
        assertThat(end(begin(), QUERY, COVERED)).isEmpty();
    }

    private void letRedisAnswer() {
        Reply changes = new Reply(Stream.of("ok", Long.toHexString(EPOCH), "1", "20", "*", "10")
                .map(part -> part.getBytes(UTF_8))
                .toList());
        reader.answer(Script.CHANGES, () -> CompletableFuture.completedFuture(changes));
    }

    private Dependencies.Moment begin() {
        follower.ready().join();
        reader.timers.pass(Duration.ofMillis(1));
        Dependencies.Moment began = tables.changes().momentOf(reader.timers.nanos(), Route.PRIMARY);
        reader.timers.pass(Duration.ofMillis(1));
        return began;
    }

    /** Ends a load that has made this read. If the daemon is asked about it, it replies with this use. */
    private Optional<Dependencies> end(Dependencies.Moment began, LoadReads.Read read, Reading.Use use) {
        LoadReads reads = new LoadReads(null, List.of(ManualReader.key(1)), false);
        reads.add(read);
        CompletableFuture<Optional<Dependencies>> found = follower.dependenciesOf(reads, began, Route.PRIMARY);
        long id = Iterables.getLast(Iterables.filter(reader.published, Question.class))
                .id();
        tables.feed().onMessage(new Reading(id, Scope.TABLES, List.of(use), List.of(), ""));
        return reader.await(found);
    }
}
