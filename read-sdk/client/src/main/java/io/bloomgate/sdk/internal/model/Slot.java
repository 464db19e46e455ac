package io.bloomgate.sdk.internal.model;

import io.bloomgate.format.KeyHash;

/**
 * Where one cache keeps one key.
 *
 * @param valueForm as in {@link CacheSettings}
 * @param encoding the id of the key encoding that gave the hash
 * @param hash names the Redis hash that all caches of a filter share for all spellings of the key, and are evicted with
 */
public record Slot(String cache, String valueForm, Key key, String encoding, KeyHash hash) {
    public static String fieldPrefix(String cache) {
        return cache + ":";
    }
}
