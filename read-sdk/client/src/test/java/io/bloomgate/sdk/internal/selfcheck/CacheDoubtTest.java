package io.bloomgate.sdk.internal.selfcheck;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.format.Message;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.internal.load.EncodingException;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.read.ReadPath;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CacheDoubtTest {
    private static final Duration LONG_ENOUGH = Duration.ofSeconds(10);

    private final ManualReader reader = new ManualReader();
    private final ReadPath pages = reader.cache("pages", Duration.ZERO);

    /** What the loader finds. The filter has only the keys that a test adds to it. */
    private final Map<Long, String> table = new HashMap<>();

    private boolean databaseIsDown;
    private long nextAbsentKey = 1_000;

    @Test
    void aNewCacheLoadsItsFirstDeniedKeysAndThenRejects() {
        assertThat(loadsOfAFlood(pages)).isEqualTo(SpotCheckQuota.FIRST_LOADS);
        assertThat(loadsOfAFlood(pages)).isZero();
    }

    @Test
    void oneWrongRejectionEndsAllOfThatCachesAndNoOthers() {
        ReadPath other = reader.cache("other", Duration.ZERO);
        loadsOfAFlood(other);
        LongStream.range(0, 100).forEach(id -> table.put(id, "row"));

        assertThat(LongStream.range(0, 100).mapToObj(id -> get(pages, id))).allMatch(Optional::isPresent);

        assertThat(reader.stats.count(Event.WRONG_REJECTION)).isPositive();
        assertThat(reader.core.doubtedCaches()).containsOnlyKeys("pages");
        assertThat(reader.await(
                        pages.mightExist(ManualReader.key(-1), pages.policy().begin(false))))
                .isTrue();
        assertThat(loadsOfAFlood(reader.cache("pages", Duration.ofMinutes(1)))).isEqualTo(50);
        assertThat(loadsOfAFlood(other)).isLessThanOrEqualTo(1);
        assertThat(lastObjection().stands()).isTrue();
    }

    @Test
    void aSpotCheckLongAfterTheStartTripsItToo() {
        loadsOfAFlood(pages);
        table.put(1L, "row");
        reader.timers.pass(Duration.ofSeconds(1));

        assertThat(get(pages, 1)).contains("row");
        assertThat(pages.isDoubted()).isTrue();
    }

    @Test
    void aBurstAtTheStartWaitsForWhatTheFirstLoadsShow() {
        CompletableFuture<Optional<Value>> slowLoads = new CompletableFuture<>();
        List<CompletableFuture<Optional<String>>> calls = LongStream.range(0, 100)
                .mapToObj(id -> reader.get(pages, id, route -> slowLoads))
                .toList();
        reader.timers.pass(Duration.ofMillis(50));

        slowLoads.complete(reader.row("row"));

        assertThat(calls).allSatisfy(call -> assertThat(reader.await(call)).contains("row"));
    }

    @Test
    void aRowThatTheCodecRefusesIsStillARow() {
        LoadTask unencodable =
                route -> CompletableFuture.failedFuture(new EncodingException("pages", new Exception("a lock")));

        assertThatThrownBy(() -> reader.await(reader.get(pages, 1, unencodable)))
                .hasCauseInstanceOf(EncodingException.class);
        assertThat(pages.isDoubted()).isTrue();
    }

    @Test
    void aProofWhoseOwnLoaderHasStoppedWorkingIsGivenUpIfOthersWork() {
        AtomicBoolean requestIsOver = new AtomicBoolean();
        reader.await(reader.get(
                pages,
                1,
                route -> requestIsOver.getAndSet(true)
                        ? CompletableFuture.failedFuture(new LoaderException("pages", new SQLException("closed")))
                        : CompletableFuture.completedFuture(reader.row("row"))));
        reader.timers.pass(Duration.ofMinutes(1));
        assertThat(pages.isDoubted()).isTrue();

        for (int second = 0; second < 15; second++) {
            get(pages, nextAbsentKey++);
            reader.timers.pass(Duration.ofSeconds(1));
        }
        assertThat(pages.isDoubted()).isFalse();
    }

    @Test
    void aRowThatCameAfterTheFenceTripsNothing() {
        LoadTask meetsAnInsert = route -> {
            reader.addToFilter(1);
            return CompletableFuture.completedFuture(reader.row("new"));
        };

        assertThat(reader.await(reader.get(pages, 1, meetsAnInsert))).contains("new");
        assertThat(pages.isDoubted()).isFalse();
    }

    @Test
    void norDoesAnEmptyCollection() {
        table.put(1L, "[]");

        assertThat(get(pages, 1)).contains("[]");
        assertThat(pages.isDoubted()).isFalse();
    }

    @Test
    void whatNothingWouldEvictIsNotKept() {
        trip();
        reader.addToFilter(2);
        assertThat(get(pages, 2)).isEmpty();

        table.putAll(Map.of(1L, "edited", 2L, "inserted"));

        assertThat(get(pages, 1)).contains("edited");
        assertThat(get(pages, 2)).contains("inserted");
    }

    @Test
    void itLastsForAsLongAsTheCauseDoesWithNoTraffic() {
        trip();
        reader.timers.pass(Duration.ofMinutes(5));
        assertThat(pages.isDoubted()).isTrue();

        databaseIsDown = true;
        reader.timers.pass(LONG_ENOUGH);
        assertThat(pages.isDoubted()).isTrue();
    }

    @Test
    void itEndsWhenTheFilterHasTheKey() {
        trip();
        reader.addToFilter(1);

        assertRejectsAgain();
    }

    @Test
    void itEndsWhenTheLoaderNoLongerFindsTheRow() {
        trip();
        table.clear();

        assertRejectsAgain();
    }

    @Test
    void oneKeyThatTheFilterGainsByChanceDoesNotEndIt() {
        trip();
        table.put(2L, "row");
        get(pages, 2);
        reader.addToFilter(1);
        reader.timers.pass(LONG_ENOUGH);

        assertThat(pages.isDoubted()).isTrue();
    }

    @Test
    void anotherProcessesProofCountsWhileTheDaemonRepeatsIt() {
        loadsOfAFlood(pages);
        for (int second = 0; second < 10; second++) {
            reader.hear(Message.decode(new Message.Doubted(1, List.of("unknown", "pages")).encode())
                    .orElseThrow());
            reader.timers.pass(Duration.ofSeconds(1));
            assertThat(pages.isDoubted()).isTrue();
        }
        assertThat(reader.published).noneMatch(Message.Objection.class::isInstance);

        reader.timers.pass(LONG_ENOUGH);
        assertThat(pages.isDoubted()).isFalse();
    }

    private void trip() {
        table.put(1L, "row");
        assertThat(get(pages, 1)).contains("row");
        assertThat(pages.isDoubted()).isTrue();
    }

    private void assertRejectsAgain() {
        reader.timers.pass(LONG_ENOUGH);

        assertThat(reader.core.doubtedCaches()).isEmpty();
        assertThat(lastObjection().stands()).isFalse();
        assertThat(loadsOfAFlood(pages)).as("the first spot checks, again").isEqualTo(SpotCheckQuota.FIRST_LOADS);
    }

    private Message.Objection lastObjection() {
        return reader.published.stream()
                .filter(Message.Objection.class::isInstance)
                .map(Message.Objection.class::cast)
                .reduce((earlier, later) -> later)
                .orElseThrow();
    }

    private long loadsOfAFlood(ReadPath cache) {
        long before = reader.stats.count(Event.LOAD);
        for (int nth = 0; nth < 50; nth++) {
            assertThat(get(cache, nextAbsentKey++)).isEmpty();
        }
        return reader.stats.count(Event.LOAD) - before;
    }

    private Optional<String> get(ReadPath cache, long id) {
        return reader.await(reader.get(
                cache,
                id,
                route -> databaseIsDown
                        ? CompletableFuture.failedFuture(new LoaderException("pages", new SQLException()))
                        : CompletableFuture.completedFuture(
                                Optional.ofNullable(table.get(id)).flatMap(reader::row))));
    }
}
