package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShapeTest {
    @ParameterizedTest
    @CsvSource({
        "100000, 0.0001, 1:33024:13",
        "1500000, 0.0001, 1:461056:13",
        "1000000, 0.01, 1:154560:7",
        "1000000000, 0.0001, 36:8370944:13"
    })
    void sizes(long capacity, double rate, String text) {
        assertThat(Shape.sized(capacity, rate).text()).isEqualTo(text);
        assertThat(Shape.parse(text)).isEqualTo(Shape.sized(capacity, rate));
    }

    @ParameterizedTest
    @CsvSource({"1, 0.5", "1, 0.000000001", "100000000000, 0.5", "100000000000, 0.000000001"})
    void theExtremesOfTheSettingsStayWithinTheirRate(long capacity, double rate) {
        Shape shape = Shape.sized(capacity, rate);
        double bitsSetPerBit = (double) capacity * shape.hashes() / (shape.totalBytes() * Byte.SIZE);

        assertThat(Math.pow(1 - Math.exp(-bitsSetPerBit), shape.hashes())).isLessThanOrEqualTo(rate);
    }

    @ParameterizedTest
    @CsvSource({"0, 0.01", "1, 0", "1, 1", "1, -0.1", "1, NaN"})
    void nonsenseIsRefused(long capacity, double rate) {
        assertThatIllegalArgumentException().isThrownBy(() -> Shape.sized(capacity, rate));
    }

    @Test
    void aFilterPastFourBillionBitsSpreadsKeysOverAllItsSegments() {
        Shape shape = Shape.sized(1_000_000_000, 0.0001);
        int[] keys = new int[Layout.PARTITIONS * shape.segments()];
        for (long key = 0; key < 200L * keys.length; key++) {
            KeyHash hash = KeyHash.of(IntegerKey.encode(key));
            keys[hash.partition() * shape.segments() + shape.segment(hash)]++;
        }

        assertThat(shape.totalBytes() * Byte.SIZE).isGreaterThan(1L << 34);
        assertThat(Arrays.stream(keys)).allMatch(count -> count > 130 && count < 270);
    }

    @Test
    void aFullSegmentOfSuchAFilterKeepsTheRate() {
        Shape shape = Shape.sized(1_000_000_000, 0.0001);
        Random random = new Random(1);
        // Routing uses the hash's high bits, which all keys of one segment therefore share.
        Supplier<KeyHash> inFirstSegment = () ->
                new KeyHash(random.nextLong(Long.divideUnsigned(-1L, shape.segments())), random.nextLong(1L << 58));
        BitSet bits = new BitSet();
        Stream.generate(inFirstSegment)
                .limit(1_000_000_000 / Layout.PARTITIONS / shape.segments())
                .forEach(key -> bitsOf(shape, key).forEach(bits::set));

        long passing = Stream.generate(inFirstSegment)
                .limit(5_000_000)
                .filter(key -> bitsOf(shape, key).allMatch(bits::get))
                .count();

        // 500 at the set rate, with a standard deviation of 22.
        assertThat(passing).isBetween(400L, 560L);
    }

    private static IntStream bitsOf(Shape shape, KeyHash key) {
        return IntStream.range(0, shape.hashes()).map(nth -> shape.bit(key, nth));
    }
}
