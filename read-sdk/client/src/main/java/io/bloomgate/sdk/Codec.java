package io.bloomgate.sdk;

/** Turns values into the bytes kept in Redis, and back. It must be thread-safe. */
public interface Codec<V> {
    byte[] encode(V value) throws Exception;

    /** If this throws for a cached value, as it may after a deploy, the value is loaded again and replaced. */
    V decode(byte[] bytes) throws Exception;
}
