package io.bloomgate.sdk.internal.selfcheck;

import com.google.common.hash.Hashing;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.util.Optional;
import java.util.SplittableRandom;

/**
 * What the {@link Audit} keeps of a load's result.
 *
 * @param ofBytesInAnyOrder the same for values of the default codec that differ only in the order of their bytes
 */
record Digest(boolean isRow, int length, long ofBytes, long ofBytesInAnyOrder) {
    private static final long[] OF_BYTE = new SplittableRandom(0).longs(256).toArray();

    static Digest of(Optional<Value> row) {
        byte[] bytes = row.map(Value::bytes).orElse(new byte[0]);
        long inOrder = Hashing.farmHashFingerprint64().hashBytes(bytes).asLong();
        int bodyStart = DefaultCodec.bodyStartIn(bytes);
        long inAnyOrder = bodyStart < 0 ? inOrder : 0;
        for (int at = bodyStart; at >= 0 && at < bytes.length; at++) {
            inAnyOrder += OF_BYTE[Byte.toUnsignedInt(bytes[at])];
        }
        return new Digest(row.isPresent(), bytes.length, inOrder, inAnyOrder);
    }

    /** A set of objects with no {@code hashCode} comes in any order, and two loads of a small one often agree. */
    boolean mayDifferOnlyInOrder(Digest other, boolean hasVaryingNumbers) {
        return isRow == other.isRow
                && (hasVaryingNumbers ? length == other.length : ofBytesInAnyOrder == other.ofBytesInAnyOrder);
    }
}
