package io.bloomgate.spring;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A key as the application gave it, with the scope that it was given in.
 *
 * @param scope stands for the values of all {@link CacheScope} beans; empty if they have none
 * @param columns the values that may be the filter's columns; null if those are the key's own leading parts
 */
record CallersKey(Object key, String scope, @Nullable List<?> columns) {
    CallersKey(Object key, String scope) {
        this(key, scope, null);
    }
}
