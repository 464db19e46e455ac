package io.bloomgate.sdk;

import io.bloomgate.format.Mode;
import io.bloomgate.format.Stamp;

/** What Redis, or the mirror, says of a key. */
sealed interface Reading {
    /** The cache has the row. */
    record Hit(Value value) implements Reading {}

    /** As of the stamp, the filter denies the key, or else a marker says that a load found no row. */
    record Negative(Stamp stamp, boolean denied, Mode mode) implements Reading {}

    /** The slot was named under an old key encoding. The right one has now been learned. */
    record Rekeyed() implements Reading {}

    /** The filter has the key's bits. */
    record Maybe() implements Reading {}

    /** There is no filter to ask. */
    record Unknown() implements Reading {}
}
