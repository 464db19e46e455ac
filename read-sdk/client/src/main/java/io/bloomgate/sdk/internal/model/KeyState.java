package io.bloomgate.sdk.internal.model;

import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import org.jspecify.annotations.Nullable;

/** What Redis, or the reader's copy of the filter, says of a key. */
public sealed interface KeyState {
    /** A partition's stamp and its entries' version ({@code era}), and Redis's clock, as a script saw them. */
    record PartitionState(Stamp stamp, String era, long millis) {}

    /**
     * The cache has a value, as of the stamp. {@code isExact} is false if the stamp was read earlier than the value, so
     * that a rollback of Redis may lie between them.
     */
    record Hit(
            Value value,
            Stamp stamp,
            boolean isExact,
            @Nullable PartitionState at) implements KeyState {}

    /** As of the stamp, the key has this cached "not found" or, with none, is not in the filter. */
    record Negative(Stamp stamp, @Nullable Value marker, Mode mode) implements KeyState {
        public boolean denied() {
            return marker == null;
        }
    }

    /** The slot was hashed with an old key encoding. The right one is known now, so the key must be read again. */
    record Rekeyed() implements KeyState {}

    /** There is no entry, and the filter, if there is one, has the key's bits. */
    record Miss(@Nullable PartitionState at) implements KeyState {}

    /** Redis does not have the filter. */
    record NoFilter() implements KeyState {}
}
