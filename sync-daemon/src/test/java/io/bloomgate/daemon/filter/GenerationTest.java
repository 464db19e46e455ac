package io.bloomgate.daemon.filter;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Shape;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GenerationTest {
    @ParameterizedTest
    @ValueSource(ints = {64, 192, 1_348_992, Shape.MAX_SEGMENT_BITS - 64, Shape.MAX_SEGMENT_BITS})
    void setsTheBitsThatReadersTest(int bits) {
        Shape shape = new Shape(1, bits, 13);
        Generation generation = new Generation(1, 1, shape);
        byte[] expected = new byte[bits / Byte.SIZE];
        Random random = new Random(bits);
        for (int added = 0; added <= bits / 1000; added++) {
            // The shift puts every key in partition 0.
            KeyHash key = new KeyHash(added == 0 ? Long.MAX_VALUE : random.nextLong(), random.nextLong() >>> 6);
            generation.add(key);
            for (int nth = 0; nth < shape.hashes(); nth++) {
                int bit = shape.bit(key, nth);
                expected[bit / Byte.SIZE] |= (byte) (0x80 >> (bit % Byte.SIZE));
            }
        }

        assertThat(generation.bytes(0, 0)).isEqualTo(expected);
    }
}
