package io.bloomgate.sdk.internal.model;

import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.Immutables;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An encoded row. */
public final class Value {
    /** The label of a value that came from a loader. */
    public static final String UNLABELLED = "";

    /** As the label to skip, this skips every cached value, so that the filter is asked. */
    public static final String ANY_LABEL = "*";

    /** A longer one is not kept decoded too. */
    public static final int LONGEST_SHARED = 4096;

    private record Decoded(Codec<?> codec, Optional<?> row) {}

    private final byte[] bytes;
    private final String label;
    private final Duration life;
    private final long loadedAt;
    private final boolean isEmptyResult;
    private final boolean wasSettled;

    /** Its fields are final, so a race only costs a second decoding. */
    private @Nullable Decoded decoded;

    private Value(byte[] bytes, String label, Duration life, long loadedAt, boolean isEmptyResult, boolean wasSettled) {
        this.bytes = bytes;
        this.label = label;
        this.life = life;
        this.loadedAt = loadedAt;
        this.isEmptyResult = isEmptyResult;
        this.wasSettled = wasSettled;
    }

    static Value cached(byte[] bytes, String label, Duration untilDue, long loadedAt, boolean wasSettled) {
        return new Value(bytes, label, untilDue, loadedAt, false, wasSettled);
    }

    public static Value loaded(byte[] bytes, Duration ttl, long loadedAt, boolean isEmptyResult) {
        return new Value(bytes, UNLABELLED, ttl, loadedAt, isEmptyResult, false);
    }

    public byte[] bytes() {
        return bytes;
    }

    /** What that codec made of it, if that can be shared. Otherwise empty. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // The codec is the one that gave it.
    public <V> Optional<V> sharedBy(Codec<V> codec) {
        Decoded known = decoded;
        return known != null && known.codec() == codec ? (Optional<V>) known.row() : Optional.empty();
    }

    public <V> void offer(Codec<V> codec, Optional<V> row) {
        if (bytes.length <= LONGEST_SHARED && row.filter(Immutables::include).isPresent()) {
            decoded = new Decoded(codec, row);
        }
    }

    /** Tells this cached value from the one that replaces it. */
    public String label() {
        return label;
    }

    /** Of a loaded value, its TTL. Of a cached one, the time until it is due to be refreshed. */
    public Duration life() {
        return life;
    }

    /** Whether the load of a cached value could see every change that Redis had been told of. */
    public boolean wasSettled() {
        return wasSettled;
    }

    /**
     * In the nanoseconds of {@code Timers}. Of a loaded value, from when its TTL counts. Of a cached one, the earliest
     * that the primary can have been read.
     */
    public long loadedAt() {
        return loadedAt;
    }

    /**
     * Whether a loaded value shows that a row has its key. "No comments" is also true of a post that does not exist.
     */
    public boolean provesRow() {
        return !isEmptyResult;
    }
}
