package io.bloomgate.sdk.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.bloomgate.format.Message;
import io.bloomgate.format.Script;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.gate.CallFences;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Value;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of a cached value that nothing evicts, as the daemon comes and goes. */
class StalenessTest {
    private static final long ID = 42;
    private static final Duration PAST_THE_LIMIT = ManualReader.MAX_STALENESS.plusSeconds(1);

    private final ManualReader reader = new ManualReader();
    private final ReadPath cache = reader.cache("pages", Duration.ZERO);
    private final LoadTask failing =
            route -> CompletableFuture.failedFuture(new LoaderException("pages", new SQLException()));

    @BeforeEach
    void cacheAValue() {
        cacheOld(ID);
    }

    @Test
    void whileADaemonAnswersAValueIsNotLoadedAgainAndNoHitWaits() {
        for (int second = 0; second < 60; second++) {
            assertThat(reader.get(cache, ID, loading("new"))).isCompletedWithValue(Optional.of("old"));
            reader.timers.pass(Duration.ofSeconds(1));
        }
        assertThat(reader.published).filteredOn(Message.Ask.class::isInstance).hasSizeBetween(12, 20);
    }

    @Test
    void afterAnIdleSpellAHitWaitsForAFenceAndIsNoLoad() {
        reader.timers.pass(PAST_THE_LIMIT);

        assertThat(reader.await(reader.get(cache, ID, loading("new")))).contains("old");
    }

    @Test
    void withNoDaemonItIsLoadedOnceInEachMaxStaleness() {
        reader.daemonIsUp = false;
        reader.timers.pass(ManualReader.MAX_STALENESS.minusSeconds(1));
        assertThat(reader.await(reader.get(cache, ID, loading("new")))).contains("old");

        reader.timers.pass(Duration.ofSeconds(2));
        assertThat(reader.await(reader.get(cache, ID, loading("new")))).contains("new");
        assertThat(reader.await(reader.get(cache, ID, loading("newer")))).contains("new");
        assertThat(reader.stats.count(Event.STALE_HIT)).isZero();
    }

    @Test
    void theOldValueIsGivenAndCountedIfItsLoadFails() {
        loseDaemon();

        assertThat(reader.await(reader.get(cache, ID, failing))).contains("old");
        assertThat(reader.stats.count(Event.STALE_HIT)).isOne();
    }

    @Test
    void aHungDatabaseCostsOneWaitAndAQuarterOfTheCap() {
        LongStream.range(0, 100).forEach(this::cacheOld);
        loseDaemon();
        List<CompletableFuture<Optional<Value>>> hung = new ArrayList<>();
        LoadTask hanging = route -> {
            hung.add(new CompletableFuture<>());
            return hung.get(hung.size() - 1);
        };
        assertThat(reader.await(reader.get(cache, 0, hanging))).contains("old");

        for (long id = 1; id < 100; id++) {
            assertThat(reader.get(cache, id, hanging)).isCompletedWithValue(Optional.of("old"));
        }
        assertThat(hung).hasSize(8);
        reader.addToFilter(1000);
        assertThat(reader.get(cache, 1000, loading("a miss"))).isCompletedWithValue(Optional.of("a miss"));
    }

    /** A locked table does both: it holds the daemon's look-ups up, and with them the fence, and it hangs the load. */
    @Test
    void aLateFenceAndThenAHungLoadStillGiveTheOldValueInTime() {
        loseDaemon();
        long deadline = reader.timers.nanos() + ManualReader.DEADLINE.toNanos();
        CompletableFuture<Optional<String>> call = reader.get(cache, ID, route -> new CompletableFuture<>());
        while (!call.isDone()) {
            if (Iterables.getLast(reader.published, null) instanceof Message.Ask ask) {
                // Only for this message, so that no ask is answered.
                reader.daemonIsUp = true;
                reader.hear(new Message.Busy(ask.epoch()));
                reader.daemonIsUp = false;
            }
            reader.timers.pass(Duration.ofMillis(25));
        }

        assertThat(call).isCompletedWithValue(Optional.of("old"));
        assertThat(reader.timers.nanos()).isLessThan(deadline);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aValueThatSeveralCallsWaitedForIsNearAtOnceUnlessItHasBeenEvicted(boolean isEvicted) {
        reader.addToFilter(1);
        CompletableFuture<?> stored = reader.delayNextReply(Script.STORE);
        CompletableFuture<Optional<Value>> row = new CompletableFuture<>();
        reader.get(cache, 1, route -> row);
        reader.get(cache, 1, route -> row);
        row.complete(reader.row("hot"));
        if (isEvicted) {
            reader.addToFilter(1);
        }
        stored.complete(null);

        assertThat(cache.answerAtOnce(cache.entries().slot(ManualReader.key(1))) == null)
                .isEqualTo(isEvicted);
    }

    @Test
    void aSlowReloadOfLongAgoBringsNoOldValueBack() {
        cacheOld(1);
        loseDaemon();
        reader.await(reader.get(cache, ID, route -> new CompletableFuture<>()));
        reader.timers.pass(Duration.ofMinutes(1));

        assertThat(reader.get(cache, 1, route -> new CompletableFuture<>())).isNotDone();
    }

    @Test
    void reloadsAreWaitedForAgainOnceOneHasBeenQuick() {
        LongStream.range(0, 3).forEach(this::cacheOld);
        loseDaemon();
        reader.await(reader.get(cache, 0, route -> new CompletableFuture<>()));
        reader.await(reader.get(cache, 1, loading("new")));

        CompletableFuture<Optional<Value>> load = new CompletableFuture<>();
        CompletableFuture<Optional<String>> call = reader.get(cache, 2, route -> load);
        load.complete(reader.row("new"));

        assertThat(call).isCompletedWithValue(Optional.of("new"));
    }

    @Test
    void aFreshReadWithNoDaemonLoadsOrThrows() {
        reader.daemonIsUp = false;

        assertThatThrownBy(() -> reader.await(reader.get(cache, ID, failing, true)))
                .hasCauseInstanceOf(LoaderException.class);
        assertThat(reader.await(reader.get(cache, ID, loading("new"), true))).contains("new");
        reader.timers.pass(Duration.ofMillis(1));
        assertThat(reader.await(reader.get(cache, ID, loading("newer"), true))).contains("newer");
    }

    @Test
    void freshReadsOfTheMomentShareOneFence() {
        reader.timers.pass(Duration.ofSeconds(1));
        reader.published.clear();

        List<CompletableFuture<Optional<String>>> calls = Stream.generate(
                        () -> reader.get(cache, ID, loading("new"), true))
                .limit(50)
                .toList();

        assertThat(calls).allSatisfy(call -> assertThat(reader.await(call)).contains("old"));
        assertThat(reader.published).hasSize(1);
    }

    @Test
    void eachFreshReadOfADoubtedCacheLoadsThoughThisProcessHoldsAnEarlierValueThanRedis() {
        assertThat(reader.await(reader.get(cache, ID, loading("new")))).contains("old");
        reader.hear(new Message.Doubted(1, List.of("pages")));

        for (String text : List.of("new", "newer")) {
            reader.timers.pass(Duration.ofMillis(10));
            assertThat(reader.await(reader.get(cache, ID, loading(text), true))).contains(text);
        }
    }

    @Test
    void aFreshReadDoesNotShareALoadThatBeganBeforeIt() {
        reader.addToFilter(7);
        reader.daemonIsUp = false;
        CompletableFuture<Optional<Value>> slow = new CompletableFuture<>();
        reader.get(cache, 7, route -> slow);
        reader.timers.pass(Duration.ofMillis(1));

        CompletableFuture<Optional<String>> fresh = reader.get(cache, 7, loading("new"), true);
        slow.complete(reader.row("old"));

        assertThat(reader.await(fresh)).contains("new");
    }

    @Test
    void afterASyncWithNoDaemonAnOlderValueIsNeverGiven() {
        reader.daemonIsUp = false;
        reader.timers.pass(Duration.ofMillis(1));
        reader.await(reader.core.sync());

        assertThatThrownBy(() -> reader.await(reader.get(cache, ID, failing)))
                .hasCauseInstanceOf(LoaderException.class);
        assertThat(reader.await(cache.peek(ManualReader.key(ID), cache.policy().begin(false))))
                .isEmpty();

        reader.timers.pass(Duration.ofSeconds(2));
        assertThat(reader.await(reader.get(cache, ID, loading("new")))).contains("new");
        assertThat(reader.await(reader.get(cache, ID, loading("newer"))))
                .as("a later load is cached")
                .contains("new");
    }

    @Test
    void aSyncAlsoEndsAToleratedLag() {
        ReadPath tolerant = reader.cache("tolerant", Duration.ofMinutes(1));
        LoadTask none = route -> CompletableFuture.completedFuture(Optional.empty());
        reader.addToFilter(7);
        reader.await(reader.get(tolerant, 7, none));
        assertThat(reader.await(reader.get(tolerant, 7, none))).isEmpty();
        reader.daemonIsUp = false;
        reader.timers.pass(Duration.ofMillis(1));
        assertThat(reader.await(reader.get(tolerant, 7, loading("new")))).isEmpty();

        reader.await(reader.core.sync());

        assertThat(reader.await(reader.get(tolerant, 7, loading("new")))).contains("new");
    }

    @Test
    void theCallerWhoFindsAValueDueRefreshesItWhileOthersGetIt() {
        reader.addToFilter(ID);
        reader.await(reader.get(
                cache,
                ID,
                route -> CompletableFuture.completedFuture(Optional.of(
                        Value.loaded("old".getBytes(UTF_8), Duration.ofSeconds(5), reader.timers.nanos(), false)))));
        CompletableFuture<Optional<Value>> row = new CompletableFuture<>();
        CompletableFuture<Optional<String>> refresher;
        do {
            reader.timers.pass(Duration.ofMillis(100));
            refresher = reader.get(cache, ID, onCaller(row));
        } while (refresher.isDone());

        assertThat(reader.get(cache, ID, onCaller(row))).isCompletedWithValue(Optional.of("old"));
        row.complete(reader.row("new"));
        assertThat(refresher).isCompletedWithValue(Optional.of("new"));
    }

    @Test
    void afterASlowReloadOneCallerStillStaysToTryAnother() {
        cacheOld(1);
        cacheOld(2);
        loseDaemon();
        assertThat(reader.await(reader.get(cache, ID, onCaller(new CompletableFuture<>()))))
                .contains("old");

        assertThat(reader.get(cache, 1, onCaller(new CompletableFuture<>()))).isNotDone();
        assertThat(reader.get(cache, 2, onCaller(new CompletableFuture<>()))).isCompletedWithValue(Optional.of("old"));
    }

    @Test
    void aReadWithinALoaderTakesNoValueFromBeforeThatBegan() {
        reader.daemonIsUp = false;
        reader.timers.pass(Duration.ofMillis(1));
        CallFences nested = cache.policy().currentAsOf(reader.timers.nanos());

        Optional<Value> found = reader.await(cache.get(
                        cache.entries().slot(ManualReader.key(ID)),
                        loading("new"),
                        reader.timers.nanos() + ManualReader.DEADLINE.toNanos(),
                        Value.UNLABELLED,
                        nested)
                .resultByDeadline());

        assertThat(found.orElseThrow().bytes()).asString(UTF_8).isEqualTo("new");
    }

    private static LoadTask onCaller(CompletableFuture<Optional<Value>> row) {
        return new LoadTask() {
            @Override
            public CompletableFuture<Optional<Value>> start(Route route) {
                return row;
            }

            @Override
            public boolean runsOnCaller() {
                return true;
            }
        };
    }

    private void cacheOld(long id) {
        reader.addToFilter(id);
        reader.await(reader.get(cache, id, loading("old")));
    }

    private void loseDaemon() {
        reader.daemonIsUp = false;
        reader.timers.pass(PAST_THE_LIMIT);
    }

    private LoadTask loading(String text) {
        return route -> CompletableFuture.completedFuture(reader.row(text));
    }
}
