package io.bloomgate.spring;

import org.jspecify.annotations.Nullable;

/**
 * What a cache with no filter holds for a key.
 *
 * @param isFromTable whether its load may have read a table, which can change with no eviction
 */
record PlainEntry(@Nullable Object value, boolean isFromTable) {}
