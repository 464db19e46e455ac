package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How one call reads its row from the database, should it have to. No method blocks. */
public interface LoadTask {
    /** The failure of a task that was started after it {@linkplain #isSpent was spent}. */
    final class Spent extends Exception {
        private static final long serialVersionUID = 1L;

        public Spent() {
            super(null, null, false, false);
        }
    }

    /** Runs the loader, and gives the encoded row if there is one. */
    CompletableFuture<Optional<Value>> start(Route route);

    /** After the load: what its last run on that route has read. Null if that is not known. */
    default @Nullable LoadReads reads(Route route) {
        return null;
    }

    /** True if it may be started with {@link Route#REPLICA}. */
    default boolean readsReplicas() {
        return false;
    }

    /** Asks a loader that has run too long to stop. False if none was running. */
    default boolean interrupt(Route route) {
        return false;
    }

    /** True if it runs on its caller's thread, and so at most once, and only while that caller waits. */
    default boolean runsOnCaller() {
        return false;
    }

    /** True if it can no longer be started, because it has run or its caller has left. */
    default boolean isSpent() {
        return false;
    }

    /** If the loader reads in a transaction that is already open, the time at which that began. */
    default OptionalLong snapshotAt() {
        return OptionalLong.empty();
    }

    /** After the load: true if its result or failure may be stored, and given to other calls. */
    default boolean isShareable() {
        return true;
    }

    /** Runs the user's {@code onAbsent} callback. */
    default CompletableFuture<?> reportAbsent() {
        return CompletableFuture.completedFuture(null);
    }

    /** True if another loader is blocked on this task, which must then not wait for a permit. */
    default boolean isNested() {
        return false;
    }

    /** Tells a batch that another loader is blocked on one of its keys, so that it must not wait for a permit. */
    default void bypassCap() {}

    /** Tells a batch this key's kind. If all its keys are of one kind, it keeps to that kind's share of loads. */
    default void mark(LoadCap.Kind kind) {}

    /** True if it is part of a batch, which takes one permit for all its keys. */
    default boolean isBatched() {
        return false;
    }

    /** Tells a batch not to wait for this key, which needs no load for now or is being loaded by another call. */
    default void unblockBatch() {}
}
