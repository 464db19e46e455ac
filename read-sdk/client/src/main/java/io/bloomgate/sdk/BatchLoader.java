package io.bloomgate.sdk;

import java.util.Map;
import java.util.Set;

/** Reads many rows at once, under the same rules as a {@link Loader}. A batch is one load under the load limit. */
@FunctionalInterface
public interface BatchLoader<K, V> {
    /**
     * Returns the rows that exist, under the very keys that it was given. A column may spell a key differently; a
     * result under such a spelling fails the batch, since it would make the key that was asked for absent. On a filter,
     * the keys that the column calls equal come in separate batches. Until the process has learned how the column
     * compares, the keys that a batch did not find are asked for again instead.
     */
    Map<K, V> load(Set<K> keys) throws Exception;
}
