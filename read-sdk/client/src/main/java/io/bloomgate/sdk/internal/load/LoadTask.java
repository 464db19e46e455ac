package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.Value;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** One call's way to read its row from the database. No method blocks. */
public interface LoadTask {
    /** How a load that {@linkplain #isSpent is spent} fails. */
    final class Spent extends Exception {
        private static final long serialVersionUID = 1L;

        public Spent() {
            super(null, null, false, false);
        }
    }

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

    /** Whether it runs on its caller's thread, and so at most once, and only while that caller waits. */
    default boolean runsOnCaller() {
        return false;
    }

    /** Whether it can no longer be started. */
    default boolean isSpent() {
        return false;
    }

    /** If it reads a snapshot that is open already: when that began, in the nanoseconds of {@code Timers}. */
    default OptionalLong snapshotAt() {
        return OptionalLong.empty();
    }

    /** Asked once it has ended: whether its result or failure may be stored, and given to other calls. */
    default boolean isShareable() {
        return true;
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
    default void bypassCap() {}

    /** A batch whose keys are all of one kind keeps to that kind's share of the cap. */
    default void mark(LoadCap.Kind kind) {}

    /** Whether it is part of a batch, which takes one place under the cap for all its keys. */
    default boolean isBatched() {
        return false;
    }

    /** This key needs no load for now, or waits for another's. Its batch may run without it. */
    default void unblockBatch() {}
}
