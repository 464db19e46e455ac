package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.bloomgate.format.KeyHash;

/**
 * Where one cache keeps one key.
 *
 * @param row the Redis hash that all caches of a filter share for the key, so that the daemon evicts them together
 * @param field the cache's name and the key's bytes, a char for each, so that keys whose hashes collide stay apart
 */
record Slot(KeyHash hash, String row, String field) {
    static String field(String cache, byte[] key) {
        return cache + ":" + new String(key, ISO_8859_1);
    }

    byte[] fieldBytes() {
        return field.getBytes(ISO_8859_1);
    }

    byte[] key() {
        return field.substring(field.indexOf(':') + 1).getBytes(ISO_8859_1);
    }
}
