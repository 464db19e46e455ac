package io.bloomgate.sdk.internal.selfcheck;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.bloomgate.format.Message;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.read.ReadPath;
import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
    void aValueThatAnotherCodecStoredIsNotCalledWrong() {
        table = id -> reader.row(ManualReader.UNDECODABLE);
        read(1);
        table = id -> reader.row("second");
        keepReading(Duration.ofSeconds(15), 1);

        assertThat(count(Event.WRONG_VALUE)).isZero();
        assertThat(read(1)).contains(ManualReader.UNDECODABLE);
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

    static final class Skill {
        String name = "";
    }

    record Vet(Set<Skill> skills, Skill best) {}

    private static Skill skill(String name) {
        Skill skill = new Skill();
        skill.name = name;
        return skill;
    }

    private Optional<Value> encoded(Vet vet) {
        DefaultCodec.takeWroteVaryingNumbers();
        byte[] bytes = new DefaultCodec<Vet>(Vet.class, null).encode(vet);
        Value value = Value.loaded(bytes, Duration.ofHours(1), reader.timers.nanos(), false);
        return Optional.of(DefaultCodec.takeWroteVaryingNumbers() ? value.withVaryingNumbers() : value);
    }

    /** With the skills in this order. A best skill that is among them is the same object. */
    private static Vet vet(String text) {
        Map<String, Skill> skills = new LinkedHashMap<>();
        List<Skill> named = Splitter.on(' ')
                .splitToStream(text)
                .map(name -> skills.computeIfAbsent(name, AuditTest::skill))
                .toList();
        return new Vet(new LinkedHashSet<>(named.subList(0, 2)), named.get(2));
    }

    @ParameterizedTest
    @CsvSource({
        "bones teeth eyes, teeth bones eyes, 0",
        "bones teeth eyes, bones teeth ears, 1",
        "bones teeth bones, teeth bones bones, 0",
        "bones teeth bones, bones tooth-ache bones, 1"
    })
    void anotherOrderOfASetIsNoProof(String cached, String later, long wrong) {
        table = id -> encoded(vet(cached));
        read(1);
        table = id -> encoded(vet(later));
        keepReading(Duration.ofSeconds(15), 1);

        assertThat(count(Event.WRONG_VALUE)).isEqualTo(wrong);
        assertThat(count(Event.WRONG_VALUE) + count(Event.VARYING_VALUE)).isPositive();
    }
}
