package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The Murmur3 hash of a key's canonical bytes. It gives the key's partition, its bits and the name of its row. */
public record KeyHash(long first, long second) {
    private static final byte[] DIGITS = "0123456789abcdef".getBytes(ISO_8859_1);

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int BLOCK_BYTES = 16;
    private static final long C1 = 0x87c37b91114253d5L;
    private static final long C2 = 0x4cf5ad432745937fL;

    /** Equal to Guava's {@code murmur3_128}, whose buffers would cost more than all the rest of a near-cache hit. */
    public static KeyHash of(byte[] canonicalKey) {
        long first = 0;
        long second = 0;
        int at = 0;
        for (; canonicalKey.length - at >= BLOCK_BYTES; at += BLOCK_BYTES) {
            first = (Long.rotateLeft(first ^ mixFirst(word(canonicalKey, at)), 27) + second) * 5 + 0x52dce729;
            second = (Long.rotateLeft(second ^ mixSecond(word(canonicalKey, at + Long.BYTES)), 31) + first) * 5
                    + 0x38495ab5;
        }
        first ^= mixFirst(word(canonicalKey, at)) ^ canonicalKey.length;
        second ^= mixSecond(word(canonicalKey, at + Long.BYTES)) ^ canonicalKey.length;
        first += second;
        second = avalanche(second + first);
        first = avalanche(first) + second;
        return new KeyHash(first, second + first);
    }

    /** Bytes past the end count as zeros. */
    private static long word(byte[] bytes, int at) {
        if (bytes.length - at >= Long.BYTES) {
            return (long) WORDS.get(bytes, at);
        }
        long word = 0;
        for (int last = bytes.length - 1; last >= at; last--) {
            word = (word << Byte.SIZE) | Byte.toUnsignedLong(bytes[last]);
        }
        return word;
    }

    private static long mixFirst(long word) {
        return Long.rotateLeft(word * C1, 31) * C2;
    }

    private static long mixSecond(long word) {
        return Long.rotateLeft(word * C2, 33) * C1;
    }

    private static long avalanche(long half) {
        long mixed = (half ^ (half >>> 33)) * 0xff51afd7ed558ccdL;
        mixed = (mixed ^ (mixed >>> 33)) * 0xc4ceb9fe1a85ec53L;
        return mixed ^ (mixed >>> 33);
    }

    public int partition() {
        return (int) (((second >>> 32) * Layout.PARTITIONS) >>> 32);
    }

    public String hex() {
        byte[] hex = new byte[2 * BLOCK_BYTES];
        for (int at = 0; at < BLOCK_BYTES; at++) {
            hex[at] = DIGITS[(int) ((first << (4 * at)) >>> 60)];
            hex[BLOCK_BYTES + at] = DIGITS[(int) ((second << (4 * at)) >>> 60)];
        }
        return new String(hex, ISO_8859_1);
    }
}
