package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What one cache knows of one of its methods.
 *
 * @param ownEntries if not null, a name that keeps its entries apart from those of the cache's other methods
 * @param hasLoaded whether it has run in this process, apart from its caller's session
 * @param hasReadTable whether one of its runs in this process has been seen to read a table
 */
record CachedMethod(
        ReturnType returns,
        Codec<Object> codec,
        MissingRows missingRows,
        @Nullable String ownEntries,
        AtomicBoolean hasLoaded,
        AtomicBoolean hasReadTable) {}
