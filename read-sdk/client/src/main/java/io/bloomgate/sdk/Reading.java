package io.bloomgate.sdk;

import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;
import org.jspecify.annotations.Nullable;

/** What Redis, or the mirror, says of a key. */
sealed interface Reading {
    /** The partition's era and Redis's clock, as a script saw them. */
    record Moment(String era, long millis) {}

    /** The cache has the row. */
    record Hit(Value value, @Nullable Moment at) implements Reading {}

    /** As of the stamp, the filter denies the key, or else a marker says that a load found no row. */
    record Negative(Stamp stamp, boolean denied, Mode mode) implements Reading {}

    /** The slot was named under an old key encoding. The right one has now been learned. */
    record Rekeyed() implements Reading {}

    /** There is no entry, and the filter, if there is one, has the key's bits. */
    record Maybe(@Nullable Moment at) implements Reading {}

    /** Redis does not have the filter. */
    record Unknown() implements Reading {}
}
