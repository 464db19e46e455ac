package io.bloomgate.spring;

import java.util.List;

/**
 * Takes the place of a key on its way from Spring's code to {@link GateCache}, for a put or an eviction.
 *
 * @param ofEachId if the method takes many ids, the key of each
 */
record ChangedKeys(CallersKey whole, boolean takesIds, List<CallersKey> ofEachId) {
    @Override
    public String toString() {
        return whole.key().toString();
    }
}
