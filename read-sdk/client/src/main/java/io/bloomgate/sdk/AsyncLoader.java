package io.bloomgate.sdk;

import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * A {@link Loader} that need not block. It is called on a thread of the SDK, and counts against the load limit until
 * its stage completes, or for six deadlines.
 */
@FunctionalInterface
public interface AsyncLoader<K, V> {
    /** The stage holds empty only if the row does not exist, and fails if the loader cannot tell. */
    CompletionStage<Optional<V>> load(K key) throws Exception;
}
