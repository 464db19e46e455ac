package io.bloomgate.sdk;

import java.util.Optional;

/**
 * Reads one row from the database's writable primary. A replica can lag, and its "not found" would be cached, so a
 * loader that reads one must be a {@link CacheBuilder#replicaLoader}.
 *
 * <p>It runs on a thread of the SDK, so it sees none of the caller's thread-locals and joins no transaction. It may
 * {@code get} other keys, but not its own.
 */
@FunctionalInterface
public interface Loader<K, V> {
    /** Returns empty only if the row does not exist, and throws if it cannot tell. */
    Optional<V> load(K key) throws Exception;
}
