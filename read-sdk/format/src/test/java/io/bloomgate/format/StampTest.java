package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StampTest {
    @Test
    void aReadingCoversAFenceOfItsOwnEpochThatIsNotAheadOfIt() {
        Stamp reading = new Stamp(7, 10);

        assertThat(reading.covers(new Stamp(7, 9))).isTrue();
        assertThat(reading.covers(new Stamp(7, 10))).isTrue();
        assertThat(reading.covers(new Stamp(7, 11))).isFalse();
        assertThat(reading.covers(new Stamp(6, 1))).isFalse();
    }

    @Test
    void nothingCoversAMissingFence() {
        assertThat(Stamp.NONE.covers(Stamp.NONE)).isFalse();
    }

    @Test
    void anEpochIsUnsignedHexadecimalAndMayBeMissing() {
        assertThat(Stamp.parse("fffffffffffffffe", "12")).isEqualTo(new Stamp(-2, 12));
        assertThat(Stamp.parse("", "")).isEqualTo(Stamp.NONE);
    }
}
