package io.bloomgate.daemon.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PaceTest {
    private static final long MILLI = 1_000_000;

    private final Pace pace = new Pace();
    private final long start = System.nanoTime() + 1000 * MILLI;

    @Test
    void noSecondHasMoreThan200Requests() {
        Random random = new Random(18);
        List<Long> sent = new ArrayList<>();
        long now = start;
        for (int request = 0; request < 5000; request++) {
            now += random.nextInt(300) == 0 ? random.nextInt(100) * MILLI : 0;
            now = Math.max(now, pace.takeTurn(now));
            sent.add(now);
        }

        assertThat(IntStream.range(200, sent.size())
                        .mapToLong(nth -> sent.get(nth) - sent.get(nth - 200))
                        .min()
                        .orElseThrow())
                .isBetween(1000 * MILLI, 1001 * MILLI);
    }

    @Test
    void requestsInDemandGoEarlyButNoSecondHasMoreThan2000() {
        long now = start;
        int sent = 0;
        for (; now - start < 1000 * MILLI; sent++) {
            now = Math.max(now, pace.bringForward(pace.takeTurn(now), now));
        }

        assertThat(sent).isBetween(1750, 2000);
        assertThat(pace.takeTurn(now) - now).as("the next ordinary turn").isBetween(5 * MILLI, 6 * MILLI);
    }

    @Test
    void aSpareTurnIsOneThatNobodyHasUsedOrThat25FurtherCallsHavePaidFor() {
        pace.takeTurn(start);
        assertThat(pace.takeSpareTurn(start)).isTrue();
        assertThat(pace.takeSpareTurn(start)).isTrue();
        assertThat(pace.takeSpareTurn(start)).isFalse();

        pace.served(49);
        assertThat(pace.takeSpareTurn(start)).isFalse();
        pace.served(26);
        assertThat(pace.takeSpareTurn(start)).isTrue();
        assertThat(pace.takeSpareTurn(start)).isFalse();
    }

    @Test
    void requestsWithFewCallsUseUpWhatOthersHaveLeftOver() {
        while (pace.takeSpareTurn(start)) {
            pace.served(25);
        }
        for (int nth = 0; nth < 20; nth++) {
            pace.served(1);
            pace.served(50);
            assertThat(pace.takeSpareTurn(start)).isFalse();
        }
    }

    @Test
    void aRequestInBetweenDelaysNoSteadyReader() {
        for (int ask = 0; ask < 1000; ask++) {
            long now = start + ask * 5_100_000L;
            if (ask % 200 == 0) {
                pace.takeTurn(now);
            }
            assertThat(pace.takeTurn(now)).isLessThanOrEqualTo(now);
        }
    }
}
