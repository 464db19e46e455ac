package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import org.jspecify.annotations.Nullable;

/**
 * What one cache knows of one of its methods.
 *
 * @param ownEntries if not null, a name that keeps its entries apart from those of the cache's other methods
 */
record CachedMethod(
        ReturnType returns,
        Codec<Object> codec,
        MissingRows missingRows,
        @Nullable String ownEntries) {}
