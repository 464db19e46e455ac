package io.bloomgate.sdk.internal.load;

import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyForm;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import java.util.Arrays;
import java.util.List;

/**
 * Guesses which of a cache's denied keys are new rows, while no fence can tell. The guess decides only which keys are
 * loaded first, and never an answer. Two signs are cheap:
 *
 * <ul>
 *   <li>The key is close to the highest that has a row, as with auto-increment, Snowflake ids and UUIDv7.
 *   <li>It was refused a moment ago, and its caller has tried again. Most floods do not.
 * </ul>
 */
final class NewRowGuesser {
    /** At 5,000 refusals a second, a key is remembered for about three seconds. */
    private static final int REMEMBERED_KEYS = 16_384;

    private static final long LEAST_REACH = 1024;
    private static final int STEPS_IN_REACH = 64;

    /** The low bit of a remembered key: a load has found no row for it, so asking again is no sign. */
    private static final int WAS_LOADED = 1;

    private final boolean isInteger;

    /** Its first column is seldom the one that counts up. */
    private final boolean isTuple;

    @GuardedBy("this")
    private int[] remembered = {};

    /** Read without the lock on each hit. */
    private volatile long highest = Long.MIN_VALUE;

    /** By how much the highest key has lately gone up at a time. */
    @GuardedBy("this")
    private long step;

    NewRowGuesser(List<KeyForm> forms) {
        this.isInteger = forms.equals(List.of(KeyForm.INTEGER));
        this.isTuple = forms.size() > 1;
    }

    void sawRow(Key key) {
        long rank = rank(key);
        if (rank > highest && !isTuple) {
            raiseTo(rank);
        }
    }

    private synchronized void raiseTo(long rank) {
        if (rank > highest) {
            long rise = highest == Long.MIN_VALUE ? 0 : LongMath.saturatedSubtract(rank, highest);
            step = step / 2 + rise / 2;
            highest = rank;
        }
    }

    synchronized boolean isLikely(Slot slot) {
        int known = remembered.length == 0 ? 0 : remembered[place(slot)];
        if ((known | WAS_LOADED) == (fingerprint(slot) | WAS_LOADED)) {
            return (known & WAS_LOADED) == 0;
        }
        long reach = Math.max(LEAST_REACH, LongMath.saturatedMultiply(step, STEPS_IN_REACH));
        long above = LongMath.saturatedSubtract(rank(slot.key()), highest);
        // Rows are not read in the order in which they were inserted.
        return highest != Long.MIN_VALUE && above >= -reach / STEPS_IN_REACH && above <= reach;
    }

    /** {@code isLoaded}: if not, it was refused. */
    synchronized void remember(Slot slot, boolean isLoaded) {
        if (remembered.length == 0) {
            remembered = new int[REMEMBERED_KEYS];
        }
        int known = remembered[place(slot)];
        if (known != (fingerprint(slot) | WAS_LOADED)) {
            remembered[place(slot)] = fingerprint(slot) | (isLoaded ? WAS_LOADED : 0);
        }
    }

    private static int place(Slot slot) {
        return Math.floorMod(slot.hash().second(), REMEMBERED_KEYS);
    }

    private static int fingerprint(Slot slot) {
        return Long.hashCode(slot.hash().first()) & ~WAS_LOADED;
    }

    /** Orders keys as their first eight bytes do, and numbers by their size. */
    private long rank(Key key) {
        byte[] value = key.value();
        if (isInteger && value.length == Long.BYTES) {
            return Long.reverseBytes(Longs.fromByteArray(value));
        }
        return Longs.fromByteArray(Arrays.copyOf(value, Long.BYTES)) ^ Long.MIN_VALUE;
    }
}
