package io.bloomgate.e2e.upgrade;

import java.util.Optional;

/**
 * Caches of one table, on either version of the SDK. It names no type of the SDK, so both class loaders can share it.
 */
public interface Reader extends AutoCloseable {
    Optional<String> get(long id);

    /** The same row through a second cache, whose values are objects in the default codec. Gives all their fields. */
    Optional<String> post(long id);

    boolean mightExist(long id);

    /** How often the {@code CacheStats.Event} of this name has happened. */
    long count(String event);

    /** Where its SDK was loaded from. */
    String sdkLocation();

    @Override
    void close();
}
