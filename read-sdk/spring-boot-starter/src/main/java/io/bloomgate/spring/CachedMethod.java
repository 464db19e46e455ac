package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What one cache knows of one of its methods.
 *
 * @param ownEntries if not null, a name that keeps its entries apart from those of the cache's other methods
 * @param readsNoTable true once it has run here for a key that was put, and has read no table
 * @param hasReadTable whether one of its runs in this process has been seen to read a table
 */
record CachedMethod(
        ReturnType returns,
        Codec<Object> codec,
        MissingRows missingRows,
        @Nullable String ownEntries,
        AtomicBoolean readsNoTable,
        AtomicBoolean hasReadTable) {}
