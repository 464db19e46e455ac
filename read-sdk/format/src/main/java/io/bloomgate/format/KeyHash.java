package io.bloomgate.format;

import com.google.common.hash.Hashing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;

/** The Murmur3 hash of a key's canonical bytes. It gives the key's partition, its bits and the name of its row. */
public record KeyHash(long first, long second) {
    private static final HexFormat HEX = HexFormat.of();

    public static KeyHash of(byte[] canonicalKey) {
        ByteBuffer hash = ByteBuffer.wrap(
                        Hashing.murmur3_128().hashBytes(canonicalKey).asBytes())
                .order(ByteOrder.LITTLE_ENDIAN);
        return new KeyHash(hash.getLong(), hash.getLong());
    }

    public int partition() {
        return (int) (((second >>> 32) * Layout.PARTITIONS) >>> 32);
    }

    public String hex() {
        return HEX.toHexDigits(first) + HEX.toHexDigits(second);
    }
}
