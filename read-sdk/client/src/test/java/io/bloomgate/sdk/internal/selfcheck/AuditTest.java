package io.bloomgate.sdk.internal.selfcheck;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.read.ReadPath;
import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AuditTest {
    private static final Duration STEP = Duration.ofMillis(50);

    private final ManualReader reader = new ManualReader();
    private final ReadPath cache = reader.cache("pages", Duration.ZERO);
    private final Set<Long> loaded = new HashSet<>();
    private LongFunction<Optional<Value>> table = id -> reader.row("first");
    private boolean ignoresColumns;

    @BeforeEach
    void addRows() {
        LongStream.rangeClosed(1, 20).forEach(reader::addToFilter);
    }

    private Optional<String> read(long id) {
        return reader.await(reader.get(cache, id, route -> {
            loaded.add(id);
            return CompletableFuture.completedFuture(table.apply(id));
        }));
    }

    private void keepReading(Duration time, long... ids) {
        for (long step = 0; step < time.dividedBy(STEP); step++) {
            reader.hear(new Message.Settled(1, 1, 0, 0, false, ignoresColumns));
            LongStream.of(ids).forEach(this::read);
            reader.timers.pass(STEP);
        }
    }

    private long count(Event event) {
        return reader.stats.count(event);
    }

    @Test
    void aYoungEntryIsLeftAloneAndOlderOnesAreLoadedAboutOnceASecond() {
        keepReading(Audit.LEAST_AGE, 1);
        assertThat(count(Event.LOAD)).isEqualTo(1);

        keepReading(Duration.ofMinutes(1), 1);
        assertThat(count(Event.AUDIT)).isBetween(45L, 60L).isEqualTo(count(Event.LOAD) - 1);
        assertThat(count(Event.WRONG_VALUE)).isZero();
    }

    @Test
    void theHottestKeyDoesNotTakeEveryTurn() {
        long[] ids = LongStream.rangeClosed(1, 20).toArray();
        keepReading(Audit.LEAST_AGE, ids);
        loaded.clear();
        keepReading(Duration.ofSeconds(30), ids);

        assertThat(loaded).hasSize(ids.length);
    }

    @Test
    void aWrongValueIsReplacedAndThenValuesLiveBrieflyUntilTheAuditHasBeenClean() {
        LongStream.of(1, 2, 3).forEach(this::read);
        table = id -> reader.row("second");
        keepReading(Duration.ofSeconds(15), 1);
        assertThat(count(Event.WRONG_VALUE)).isEqualTo(1);
        assertThat(read(1)).contains("second");
        assertThat(read(2)).contains("second");
        assertThat(reader.published).contains(new Message.WrongValues(1, "pages"));

        keepReading(Audit.CLEAN_SPELL.plusMinutes(1), 1);
        assertThat(read(3)).contains("second");
        table = id -> reader.row("third");
        keepReading(Duration.ofSeconds(15));
        assertThat(read(3)).contains("second");
    }

    @Test
    void anotherProcesssProofShortensLivesHereToo() {
        read(1);
        table = id -> reader.row("second");
        keepReading(Duration.ofSeconds(11));
        reader.hear(new Message.WrongValues(1, "others"));
        assertThat(read(1)).contains("first");

        reader.hear(new Message.WrongValues(1, "pages"));
        assertThat(read(1)).contains("second");
    }

    @Test
    void aWrongNotFoundIsFoundToo() {
        table = id -> Optional.empty();
        read(1);
        table = id -> reader.row("unlogged");
        keepReading(Duration.ofSeconds(15), 1);

        assertThat(count(Event.WRONG_VALUE)).isEqualTo(1);
        assertThat(read(1)).contains("unlogged");
    }

    @Test
    void aValueThatHoldsTheTimeIsReportedAsSuchAndLeftAlone() {
        table = id -> reader.row("at " + Duration.ofNanos(reader.timers.nanos()).toSeconds());
        keepReading(Duration.ofMinutes(1), 1);

        assertThat(count(Event.WRONG_VALUE)).isZero();
        assertThat(count(Event.VARYING_VALUE)).isPositive().isEqualTo(count(Event.AUDIT));
        assertThat(read(1)).contains("at 0");
    }

    @Test
    void aChangeWhoseEvictionComesDuringTheAuditIsNoProof() {
        read(1);
        int[] loads = {0};
        table = id -> {
            if (++loads[0] == 2) {
                reader.addToFilter(1);
            }
            return reader.row("second");
        };
        keepReading(Duration.ofSeconds(15), 1);

        assertThat(read(1)).contains("second");
        assertThat(count(Event.WRONG_VALUE)).isZero();
    }

    @Test
    void nothingIsAuditedWhereChangesAreIgnoredOnPurpose() {
        ignoresColumns = true;
        keepReading(Duration.ofSeconds(30), 1);

        assertThat(count(Event.LOAD)).isEqualTo(1);
    }

    @Test
    void anotherOrderOfElementsIsNoProof() {
        DefaultCodec<String[]> codec = new DefaultCodec<>(String[].class, null);
        List<Digest> digests = List.of("ann bob", "bob ann", "ann bod").stream()
                .map(names -> Value.loaded(codec.encode(names.split(" ")), Duration.ZERO, 0, false))
                .map(value -> Digest.of(Optional.of(value)))
                .toList();

        assertThat(digests).doesNotHaveDuplicates();
        assertThat(digests.get(0).differsOnlyInOrder(digests.get(1))).isTrue();
        assertThat(digests.get(0).differsOnlyInOrder(digests.get(2))).isFalse();
    }
}
