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
 * Guesses which keys that are not in the filter are new rows, while no fence can tell. The guess decides only which
 * keys are loaded first, and never an answer. A key is likely if it is close to the highest that has a row, as with
 * auto-increment, Snowflake ids and UUIDv7. So is one that was just refused and comes again, which a flood's seldom do.
 */
final class NewRowGuesser {
    /** At 5,000 refusals a second, a key is remembered for about three seconds. */
    private static final int REMEMBERED_KEYS = 16_384;

    private static final long LEAST_REACH = 1024;
    private static final int STEPS_IN_REACH = 64;

    /** The low bit of a remembered key. It is set once the key has been loaded, after which a retry is no sign. */
    private static final int WAS_LOADED = 1;

    private final boolean isInteger;

    /** The highest key of several columns tells nothing, since the first column is seldom the one that counts up. */
    private final boolean isTuple;

    @GuardedBy("this")
    private int[] remembered = {};

    /** The {@link #rank} of the highest key that has a row. Each hit reads it without the lock. */
    private volatile long highest = Long.MIN_VALUE;

    /** A moving average of how much the highest key goes up at a time. */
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
        // Keys a little below the highest count too, since rows are not read in the order of their inserts.
        return highest != Long.MIN_VALUE && above >= -reach / STEPS_IN_REACH && above <= reach;
    }

    /** Remembers a key that is not in the filter, and was either loaded or refused. */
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

    /** Maps a key to a number that sorts as the key does: integers by size, and others by their first eight bytes. */
    private long rank(Key key) {
        byte[] value = key.value();
        if (isInteger && value.length == Long.BYTES) {
            return Long.reverseBytes(Longs.fromByteArray(value));
        }
        return Longs.fromByteArray(Arrays.copyOf(value, Long.BYTES)) ^ Long.MIN_VALUE;
    }
}
