package io.bloomgate.sdk;

import io.bloomgate.format.Stamp;

/** What Redis says of a key. */
sealed interface Reading {
    /** The cache has the row. */
    record Hit(Value value) implements Reading {}

    /** As of the stamp, the filter denies the key, or else a marker says that a load found no row. */
    record Negative(Stamp stamp, boolean denied) implements Reading {}

    /** The slot was named under an old key encoding. The right one has now been learned. */
    record Rekeyed() implements Reading {}

    /** The filter says "maybe", or is missing: only a load can tell. */
    record Open() implements Reading {}
}
