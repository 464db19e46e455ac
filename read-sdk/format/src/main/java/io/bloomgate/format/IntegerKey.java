package io.bloomgate.format;

import com.google.common.primitives.Longs;
import java.math.BigInteger;

/** The canonical bytes of an integer key: equal for equal numbers, whatever their SQL or Java type. */
public final class IntegerKey {
    private IntegerKey() {}

    /** Eight bytes, little-endian, as Guava's {@code Funnels.longFunnel()} gives them. */
    public static byte[] encode(long key) {
        return Longs.toByteArray(Long.reverseBytes(key));
    }

    /** Beyond a {@code long}: nine or more bytes of big-endian two's complement. */
    public static byte[] encode(BigInteger key) {
        return key.bitLength() < Long.SIZE ? encode(key.longValue()) : key.toByteArray();
    }

    public static BigInteger decode(byte[] key) {
        return key.length == Long.BYTES
                ? BigInteger.valueOf(Long.reverseBytes(Longs.fromByteArray(key)))
                : new BigInteger(key);
    }
}
