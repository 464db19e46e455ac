package io.bloomgate.spring;

import org.jspecify.annotations.Nullable;

/** What a cache with no filter holds for a key. */
record PlainEntry(@Nullable Object value, Source source) {
    /** Redis holds a constant's position, so new ones go at the end. */
    enum Source {
        /** Its load may have read a table, which can change with no eviction. */
        TABLE,
        /** Its load read no table. */
        ELSEWHERE,
        PUT
    }

    boolean isFromTable() {
        return source == Source.TABLE;
    }
}
