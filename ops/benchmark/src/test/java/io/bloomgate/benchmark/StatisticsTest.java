package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatisticsTest {
    @Test
    void aSpreadIsItsMedianAndItsExtremes() {
        assertThat(new Spread(List.of(900.0, 1.0, 5.0))).hasToString("5 (1 to 900)");
        assertThat(new Spread(List.of(4.0, 1.0, 2.0, 9.0)).median()).isEqualTo(3);
    }

    @Test
    void aRatioPairsTheRounds() {
        Spread ratio = new Spread(List.of(10.0, 40.0, 90.0)).over(new Spread(List.of(5.0, 40.0, 10.0)));

        assertThat(ratio.values()).containsExactly(2.0, 1.0, 9.0);
        assertThat(ratio.over(new Spread(List.of())).median()).isNaN();
    }

    @Test
    void aStaleAnswerIsThroughputAndAnErrorIsNot() {
        Tally tally = new Tally();
        tally.nanos = Duration.ofMillis(500).toNanos();
        tally.count(() -> true);
        tally.count(() -> true);
        tally.count(() -> false);
        tally.count(() -> {
            throw new IOException("refused");
        });
        Series series = new Series("", List.of(new Series.Round(tally, new Usage(0, 0, 0, 50_000_000, 6, 0, 0))));

        assertThat(series.rate().median()).isEqualTo(6);
        assertThat(series.perOperation(Usage::commands)).isEqualTo(2);
        assertThat(Figures.of(series.percentOfCore(Usage::daemon).median())).isEqualTo("10");
        assertThat(series.total().wrong).isOne();
        assertThat(series.total().errors).isOne();
        assertThat(series.total().firstError).hasMessage("refused");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"1234567; 1,230,000", "0.012345; 0.0123", "0; 0", "NaN; n/a"})
    void aFigureHasThreeDigits(double value, String text) {
        assertThat(Figures.of(value)).isEqualTo(text);
    }

    @Test
    void absentKeysLieAmongTheIdsAndMeetNone() {
        Keys keys = new Keys(1_000);
        List<Long> ids = LongStream.range(0, 1_000).map(keys::scattered).boxed().toList();

        assertThat(ids).doesNotHaveDuplicates().allMatch(Keys::exists);
        assertThat(LongStream.generate(keys::absent).limit(2_000))
                .doesNotContainAnyElementsOf(ids)
                .allMatch(id -> id > Keys.id(0) - 8 && id < Keys.id(1_000));
    }
}
