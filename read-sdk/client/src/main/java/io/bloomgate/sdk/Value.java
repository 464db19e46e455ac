package io.bloomgate.sdk;

import java.time.Duration;

/** An encoded row. */
final class Value {
    /** The label of a value that came from a loader. */
    static final String UNLABELLED = "";

    private final byte[] bytes;
    private final String label;
    private final Duration life;

    Value(byte[] bytes, String label, Duration life) {
        this.bytes = bytes;
        this.label = label;
        this.life = life;
    }

    static Value loaded(byte[] bytes, Duration ttl) {
        return new Value(bytes, UNLABELLED, ttl);
    }

    byte[] bytes() {
        return bytes;
    }

    /** Tells this cached value from the one that replaces it. */
    String label() {
        return label;
    }

    /** Of a loaded value, its TTL. Of a cached one, the time until it is due to be refreshed. */
    Duration life() {
        return life;
    }
}
