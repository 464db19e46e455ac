package io.bloomgate.daemon.source.visibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PrimaryVisibilityTest {
    private static final Duration WINDOW = Duration.ofSeconds(10);
    private static final BinlogPosition END = new BinlogPosition("binlog.1", 100);

    private Duration now = Duration.ZERO;
    private final ChangeClock clock = new ChangeClock(new Ticker() {
        @Override
        public long read() {
            return now.toNanos();
        }
    });
    private final PrimaryVisibility visibility = new PrimaryVisibility(clock, WINDOW);

    @Test
    void aServersReportIsBelievedAtOnce() {
        assertThat(visibleAfterAPollIn(Duration.ofSeconds(1))).isEqualTo(clock.now());
    }

    @Test
    void unlessAnXaCommitMayLieJustBeforeTheStream() {
        visibility.assumeEarlierXaCommit();

        assertThat(visibleAfterAPollIn(Duration.ofSeconds(1))).isEqualTo(VisibilityHorizon.UNKNOWN);
        assertThat(visibleAfterAPollIn(WINDOW.minusSeconds(1))).isEqualTo(VisibilityHorizon.UNKNOWN);
        assertThat(visibleAfterAPollIn(Duration.ofSeconds(1))).isEqualTo(clock.now());
    }

    private long visibleAfterAPollIn(Duration time) {
        now = now.plus(time);
        visibility.onPoll(new PrimaryVisibility.End(clock.now(), END), END, true);
        return visibility.visible();
    }
}
