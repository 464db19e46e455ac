package io.bloomgate.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StolenTimeTest {
    private final StolenTime before = StolenTime.parse("cpu  1000 0 100 500 0 0 10 50 7 7");

    @Test
    void aRoundIsSpoiledOnlyByMoreThanAFewPercent() {
        assertThat(StolenTime.parse("cpu  1290 0 100 500 0 0 10 60 999 999").spoilsRoundSince(before))
                .isFalse();
        assertThat(StolenTime.parse("cpu  1270 0 100 500 0 0 10 80 999 999").spoilsRoundSince(before))
                .isTrue();
        assertThat(before.spoilsRoundSince(before)).isFalse();
    }
}
