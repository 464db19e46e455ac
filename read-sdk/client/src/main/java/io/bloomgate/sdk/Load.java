package io.bloomgate.sdk;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** One call's way to read its row from the database. It is started at most once, and no method blocks. */
interface Load {
    /** Completes when the loader has returned, with the encoded row if there is one. */
    CompletableFuture<Optional<byte[]>> start();

    /** Asks a loader that has run too long to stop. */
    default void interrupt() {}

    /** Runs the absent callback. */
    default CompletableFuture<?> reportAbsent() {
        return CompletableFuture.completedFuture(null);
    }

    /** Whether another loader is blocked on this one, and so lends it its place under the cap. */
    default boolean isNested() {
        return false;
    }
}
