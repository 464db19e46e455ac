package io.bloomgate.daemon.readers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.base.Ticker;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReaderCountsTest {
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

    @Test
    void reportsAddUpAndLeaveTheLastMinuteAsTheirReadersDo() {
        hear(
                1,
                "pages",
                Map.of(
                        "request",
                        100L,
                        "near_hit",
                        50L,
                        "redis_hit",
                        10L,
                        "rejection",
                        30L,
                        "load",
                        6L,
                        "overload",
                        3L,
                        "deadline",
                        1L));
        now += Duration.ofSeconds(61).toNanos();
        hear(2, "pages", Map.of("request", 1L, "rejection", 1L));
        hear(
                2,
                "lists",
                Map.of("request", 1L, "load", 2L, "load_failure", 1L, "rejection", 1L, "overruled_rejection", 1L));

        Reads reads = counts.read();
        assertThat(reads.caches().get("pages").total())
                .isEqualTo(new Figures(101, 91, 60, 31, 0, 6, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0));
        assertThat(reads.caches().get("lists").total().saved())
                .as("its loader ran all the same")
                .isZero();
        assertThat(reads.all().total().requests()).isEqualTo(102);
        assertThat(reads.all().lastMinute().requests()).isEqualTo(2);
        assertThat(reads.readers()).containsExactly(new Reads.Reader("reader2", "1.0"));
        assertThat(reads.silent()).containsExactly(new Reads.Reader("reader1", "1.0"));

        counts.hear(new Report(1, 2, "reader2", "1.0", Map.of(), true));
        now += Duration.ofSeconds(61).toNanos();
        assertThat(counts.read().silent())
                .as("one that has closed is not missed")
                .hasSize(1);
    }

    @Test
    void eachTrialInShadowModeCountsFromZero() {
        counts.noteMode(Mode.SHADOW);
        hear(1, "pages", Map.of("request", 9L, "shadow_rejection", 9L, "shadow_wrong", 1L));
        counts.noteMode(Mode.SHADOW);
        counts.noteMode(Mode.ENFORCE);
        assertThat(counts.read().all().total().wouldReject()).isEqualTo(9);

        counts.noteMode(Mode.SHADOW);
        hear(1, "pages", Map.of("request", 2L, "shadow_rejection", 2L));

        assertThat(List.of(counts.read().all().total(), counts.read().all().lastMinute()))
                .extracting(Figures::requests, Figures::wouldReject, Figures::wouldBeWrong)
                .containsOnly(tuple(11L, 2L, 0L));
    }

    @Test
    void namesAreBounded() {
        for (int nth = 0; nth < 2 * ReaderCounts.MAX_READERS; nth++) {
            hear(nth, "cache" + nth, Map.of("request", 1L));
        }

        assertThat(counts.read().caches()).hasSize(Report.MAX_CACHES);
        assertThat(counts.read().readers()).hasSize(ReaderCounts.MAX_READERS);
    }

    private void hear(long reader, String cache, Map<String, Long> events) {
        counts.hear(new Report(
                1,
                reader,
                "reader" + reader,
                "1.0",
                Map.of(
                        cache,
                        Report.EVENTS.stream()
                                .map(event -> events.getOrDefault(event, 0L))
                                .toList()),
                false));
    }
}
