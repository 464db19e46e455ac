package io.bloomgate.benchmark;

import io.bloomgate.sdk.Bloomgate;
import io.lettuce.core.RedisURI;

/** A Redis, and the prefix of every key that the benchmark and its peers write there. The URL may hold a password. */
record RedisPlace(String url, String prefix) {
    RedisURI uri() {
        return RedisURI.create(url);
    }

    Bloomgate.Builder gate() {
        return Bloomgate.builder(url).keyPrefix(prefix);
    }

    String key(String name) {
        return prefix + ":" + name;
    }
}
