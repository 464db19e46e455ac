package io.bloomgate.sdk;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** One call's way to read its row from the database. No method blocks. */
interface Load {
    /** Completes when the loader has returned, with the encoded row if there is one. */
    CompletableFuture<Optional<Value>> start(Route route);

    /** Whether it can take the route to a replica. */
    default boolean readsReplicas() {
        return false;
    }

    /** Asks a loader that has run too long to stop. False if none was running. */
    default boolean interrupt(Route route) {
        return false;
    }

    /** Runs the absent callback. */
    default CompletableFuture<?> reportAbsent() {
        return CompletableFuture.completedFuture(null);
    }

    /** Whether another loader is blocked on this one, and so lends it its place under the cap. */
    default boolean isNested() {
        return false;
    }

    /** Another loader is blocked on this one. A batch passes that on to its own place in line. */
    default void borrowPlace() {}

    /** A batch whose keys are all of one kind keeps to that kind's share of the cap. */
    default void mark(LoadCap.Kind kind) {}

    /** Whether it is part of a batch, which takes one place under the cap for all its keys. */
    default boolean isBatched() {
        return false;
    }

    /** This key needs no load for now, or waits for another's. Its batch may run without it. */
    default void unblockBatch() {}
}
