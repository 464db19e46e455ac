package io.bloomgate.sdk.internal.model;

import io.bloomgate.format.KeyHash;

/**
 * Where one cache keeps one key in Redis.
 *
 * @param encoding the id of the key encoding that gave the hash
 * @param hash names the Redis hash that holds all caches' entries for the key, so that they are evicted together
 */
public record Slot(String cache, String valueForm, Key key, String encoding, KeyHash hash) {
    public static String fieldPrefix(String cache) {
        return cache + ":";
    }
}
