package io.bloomgate.daemon.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.metrics.Trend.Point;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class TrendTest {
    private final Trend hour = new Trend(Duration.ofHours(1));

    @Test
    void aStepKeepsItsWorstLagAndTrustAndItsLastFill() {
        hour.add(new Point(0, false, null, null, null));
        hour.add(new Point(2_000, true, 900L, 0.1, 0.01));
        hour.add(new Point(4_000, false, null, 0.1, 0.01));
        hour.add(new Point(8_000, false, 3L, 0.2, 0.02));
        hour.add(new Point(10_000, false, 4L, 0.3, 0.03));

        assertThat(hour.points())
                .containsExactly(new Point(8_000, true, 900L, 0.2, 0.02), new Point(10_000, false, 4L, 0.3, 0.03));
    }

    @Test
    void itForgetsWhatIsOlderThanItsSpan() {
        for (long at = 0; at < Duration.ofHours(3).toMillis(); at += 2_000) {
            hour.add(new Point(at, false, 1L, 0.5, 0.0));
        }

        assertThat(hour.points()).hasSize(Trend.STEPS);
        assertThat(hour.points().get(0).at())
                .isEqualTo(Duration.ofHours(2).plusSeconds(8).toMillis());
    }
}
