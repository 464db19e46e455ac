package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.bloomgate.format.KeyHash;

/**
 * Where one cache keeps one key.
 *
 * @param encoding the id of the key encoding that gave the hash
 * @param row the Redis hash that all caches of a filter share for all spellings of the key, and are evicted with
 * @param field the cache's name and the key's exact spelling, so that no two keys share a value
 */
record Slot(String encoding, KeyHash hash, String row, String field) {
    static String fieldPrefix(String cache) {
        return cache + ":";
    }

    byte[] fieldBytes() {
        return field.getBytes(ISO_8859_1);
    }
}
