package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;
import org.junit.jupiter.api.Test;

class KeyHashTest {
    @Test
    void equalsGuavasAtEveryLength() {
        Random random = new Random(1);
        for (int round = 0; round < 10_000; round++) {
            byte[] key = new byte[round % 100];
            random.nextBytes(key);
            ByteBuffer guava = ByteBuffer.wrap(
                            Hashing.murmur3_128().hashBytes(key).asBytes())
                    .order(ByteOrder.LITTLE_ENDIAN);

            assertThat(KeyHash.of(key)).isEqualTo(new KeyHash(guava.getLong(), guava.getLong()));
        }
    }
}
