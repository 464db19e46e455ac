package io.bloomgate.spring;

import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.springframework.util.CollectionUtils;

/**
 * Takes the place of a key on its way from Spring's code to {@link GateCache}, for a put or an eviction.
 *
 * @param ofEachId if the method takes many ids, the key of each
 */
record ChangedKeys(CallersKey whole, boolean takesIds, List<CallersKey> ofEachId) {
    /** For a key that is itself a collection or an array, which may be of ids. */
    List<CallersKey> elementsOfWhole() {
        Object key = whole.key();
        Collection<?> elements = key instanceof Collection<?> given
                ? given
                : key instanceof Object[] || key instanceof long[] || key instanceof int[]
                        ? CollectionUtils.arrayToList(key)
                        : List.of();
        return elements.stream()
                .filter(Objects::nonNull)
                .map(id -> new CallersKey(id, whole.scope()))
                .toList();
    }

    @Override
    public String toString() {
        return whole.key().toString();
    }
}
