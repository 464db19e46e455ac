package io.bloomgate.sdk.internal.model;

import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.internal.value.Immutables;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row in bytes, which has either just been loaded or was found in the cache. */
public final class Value {
    /** The label of a value that came from a loader. As the label to skip, this skips none. */
    public static final String UNLABELLED = "";

    /** As the label to skip, this skips every cached value, so that the filter is asked. */
    public static final String ANY_LABEL = "*";

    /** Older than any {@code maxStaleness} that a builder takes. A value from a replica counts as this much older. */
    public static final Duration UNKNOWN_AGE = Duration.ofDays(20 * 365);

    private static final long UNKNOWN_AGE_NANOS = UNKNOWN_AGE.toNanos();

    private record Decoded(Codec<?> codec, Optional<?> row) {}

    private final byte[] bytes;
    private final String label;
    private final Duration life;
    private final long loadedAt;
    private final boolean isEmptyResult;
    private final boolean wasSettled;
    private final long mark;
    private final @Nullable Dependencies dependencies;

    /** It needs no lock: the record's fields are final, and a race costs only a second decoding. */
    private @Nullable Decoded decoded;

    /** Set before the value is shared. */
    private boolean hasVaryingNumbers;

    private Value(
            byte[] bytes,
            String label,
            Duration life,
            long loadedAt,
            boolean isEmptyResult,
            boolean wasSettled,
            long mark,
            @Nullable Dependencies dependencies) {
        this.bytes = bytes;
        this.label = label;
        this.life = life;
        this.loadedAt = loadedAt;
        this.isEmptyResult = isEmptyResult;
        this.wasSettled = wasSettled;
        this.mark = mark;
        this.dependencies = dependencies;
    }

    static Value cached(
            byte[] bytes,
            String label,
            Duration untilDue,
            long loadedAt,
            boolean wasSettled,
            long mark,
            @Nullable Dependencies dependencies) {
        return new Value(bytes, label, untilDue, loadedAt, false, wasSettled, mark, dependencies);
    }

    public static Value loaded(byte[] bytes, Duration ttl, long loadedAt, boolean isEmptyResult) {
        return new Value(bytes, UNLABELLED, ttl, loadedAt, isEmptyResult, false, 0, null);
    }

    /** Stands for the result of a load that began at that time and after that mark, to judge it by its tables. */
    public static Value ofLoad(long began, long mark, Dependencies dependencies) {
        return cached(new byte[0], UNLABELLED, Duration.ZERO, began, true, mark, dependencies);
    }

    /** Notes that equal loads may give other bytes, of the same length, as the order of a set varies. */
    public Value withVaryingNumbers() {
        hasVaryingNumbers = true;
        return this;
    }

    public boolean hasVaryingNumbers() {
        return hasVaryingNumbers;
    }

    /** The same value, whose load did or did not see every change of its tables. */
    public Value settled(boolean isSettled) {
        return isSettled == wasSettled
                ? this
                : new Value(bytes, label, life, loadedAt, isEmptyResult, isSettled, mark, dependencies);
    }

    /** Null if its load read no watched table, or only what its filter covers. */
    public @Nullable Dependencies dependencies() {
        return dependencies;
    }

    public byte[] bytes() {
        return bytes;
    }

    /** The object that this codec has decoded already, if callers can share it. Otherwise empty. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // The same codec gave it.
    public <V> Optional<V> sharedBy(Codec<V> codec) {
        Decoded known = decoded;
        return known != null && known.codec() == codec ? (Optional<V>) known.row() : Optional.empty();
    }

    public <V> void offer(Codec<V> codec, Optional<V> row) {
        if (row.filter(Immutables::include).isPresent()) {
            decoded = new Decoded(codec, row);
        }
    }

    /** The text that Redis keeps beside a cached value. It tells this value from the one that replaces it. */
    public String label() {
        return label;
    }

    /** A loaded value's TTL; or the time until a cached one is due to be refreshed. */
    public Duration life() {
        return life;
    }

    /** True if the load of this cached value could see every change of its key that Redis had been told of. */
    public boolean wasSettled() {
        return wasSettled;
    }

    /** A mark whose announced writes the load of this cached value could see; zero if none is known. */
    public long mark() {
        return mark;
    }

    /** When a loaded value's TTL starts; or the earliest time at which a cached one can have been loaded. */
    public long loadedAt() {
        return loadedAt;
    }

    /** How long ago a cached value's load began, also if that read a replica. */
    public long nanosSinceLoad(long now) {
        long age = now - loadedAt;
        return age > UNKNOWN_AGE_NANOS ? age - UNKNOWN_AGE_NANOS : age;
    }

    /** False for an empty collection, zero and false, which a loader may also give for a key that has no row. */
    public boolean provesRow() {
        return !isEmptyResult;
    }
}
