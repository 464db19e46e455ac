package io.bloomgate.daemon.operate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.operate.Notice.Tone;
import io.bloomgate.daemon.readers.ReaderCounts;
import io.bloomgate.format.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NoticesTest {
    private static final Status.Verdict SERVING = new Status.Verdict(Status.State.SERVING, null);

    private long now;
    private final ReaderCounts counts = new ReaderCounts(
            new Ticker() {
                @Override
                public long read() {
                    return now;
                }
            },
            Instant.EPOCH,
            (cache, event, count) -> {});

    @ParameterizedTest
    @CsvSource({
        "load_failure, Loads are failing",
        "unstored_load, Rows were not cached",
        "lagging_load, Loads read a server that no daemon follows",
        "overload, Requests were refused",
        "stale_hit, Old values were served"
    })
    void troubleInAReaderIsAWarningBelowTheSavingsForAMinute(String event, String headline) {
        hear(1, Set.of("request", "load", event));
        assertThat(notices("enforce", null))
                .extracting(Notice::headline, Notice::tone)
                .containsExactly(
                        tuple("The database is shielded, with warnings", Tone.WARNING), tuple(headline, Tone.WARNING));

        now += Duration.ofMinutes(1).toNanos();
        hear(1, Set.of());
        assertThat(notices("enforce", null)).extracting(Notice::tone).containsExactly(Tone.GOOD);
    }

    @Test
    void aReaderThatFallsSilentIsNamed() {
        hear(1, Set.of());
        now += Duration.ofSeconds(15).toNanos();
        hear(2, Set.of());

        assertThat(notices("enforce", null))
                .allMatch(notice -> notice.tone() == Tone.WARNING)
                .last()
                .asString()
                .contains("reader1")
                .doesNotContain("reader2");
    }

    @Test
    void withoutRedisTheModeIsBesideThePoint() {
        assertThat(notices("off", new Notices.Outage("redis:6379", "Redis does not answer.")))
                .singleElement()
                .asString()
                .contains("not shielded", "redis:6379");
    }

    @Test
    void aWrongValueInACacheWithNoFilterHeadsTheNoticesForTenMinutes() {
        hear(1, Set.of("audit", "wrong_value"));
        now += Duration.ofMinutes(9).toNanos();
        hear(1, Set.of("audit"));
        assertThat(withNoFilter(SERVING))
                .extracting(Notice::headline, Notice::tone)
                .containsExactly(tuple("Wrong values were found in pages", Tone.BAD));

        now += Duration.ofMinutes(2).toNanos();
        hear(1, Set.of("audit", "varying_value"));
        assertThat(withNoFilter(SERVING))
                .extracting(Notice::headline, Notice::tone)
                .containsExactly(tuple("The caches follow the database", Tone.GOOD));
        assertThat(counts.read().all().total().samples()).isEqualTo(2);
        assertThat(counts.read().all().total().rightPercent()).isEqualTo("50.0 %");
    }

    @Test
    void aDaemonWithNoFilterSaysWhyItConfirmsNothing() {
        assertThat(withNoFilter(new Status.Verdict(Status.State.UNAVAILABLE, "The stream is catching up.")))
                .singleElement()
                .asString()
                .contains("WARNING", "catching up");
    }

    private List<Notice> withNoFilter(Status.Verdict tables) {
        return Notices.whileLeading(List.of(), List.of(), tables, counts.read(), 0L, null, null);
    }

    private void hear(long reader, Set<String> once) {
        counts.hear(new Report(
                1,
                reader,
                "reader" + reader,
                "1",
                Map.of(
                        "pages",
                        Report.EVENTS.stream()
                                .map(event -> once.contains(event) ? 1L : 0L)
                                .toList()),
                false));
    }

    private List<Notice> notices(String mode, Notices.Outage redis) {
        Status.FilterStatus filter = new Status.FilterStatus(
                "posts",
                "blog.posts.id",
                Status.State.SERVING,
                null,
                mode,
                1,
                1,
                1,
                1,
                1,
                0,
                0,
                null,
                null,
                null,
                true,
                0,
                0,
                0,
                0,
                List.of(),
                List.of(),
                true,
                null,
                counts.read(),
                null);
        return Notices.whileLeading(
                List.of(filter),
                List.of(),
                SERVING,
                new ReaderCounts(Ticker.systemTicker(), Instant.EPOCH, (cache, event, count) -> {}).read(),
                0L,
                redis,
                null);
    }
}
