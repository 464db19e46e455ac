package io.bloomgate.sdk;

import io.bloomgate.sdk.internal.value.DefaultCodec;
import java.util.Objects;

/** Turns values into the bytes kept in Redis, and back. It must be thread-safe. */
public interface Codec<V> {
    /**
     * The codec that a cache of this type has by default. Its values come back equal to what was loaded, or
     * {@link #encode} throws an {@link IllegalArgumentException} that names the field which would not.
     *
     * @throws IllegalArgumentException if the type already shows such a field
     */
    static <V> Codec<V> defaultFor(ValueType<V> type) {
        return new DefaultCodec<>(type.type(), null);
    }

    /** Like {@link #defaultFor(ValueType)}, for values that hold an ORM's lazy associations. */
    static <V> Codec<V> defaultFor(ValueType<V> type, LazyValues lazyValues) {
        return new DefaultCodec<>(type.type(), Objects.requireNonNull(lazyValues));
    }

    byte[] encode(V value) throws Exception;

    /** If this throws for a cached value, as it may after a deploy, the value is loaded again and kept beside it. */
    V decode(byte[] bytes) throws Exception;

    /**
     * Names the layout of this codec's bytes, such as {@code "post-v2"}, and is the same in each process that has that
     * layout. Processes that use one cache with different forms do not replace each other's loaded values.
     */
    default String form() {
        return "";
    }
}
