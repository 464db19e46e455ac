package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.IntegerKey;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.UUID;

/** The Java types that a key may have. */
enum KeyType {
    LONG(Long.class),
    INTEGER(Integer.class),
    BIG_INTEGER(BigInteger.class),
    STRING(String.class),
    UNIQUE_ID(UUID.class),
    BYTES(byte[].class);

    static final int MAX_KEY_BYTES = 4096;

    private final Class<?> type;

    KeyType(Class<?> type) {
        this.type = type;
    }

    static KeyType of(Class<?> type) {
        return Arrays.stream(values())
                .filter(known -> known.type == type)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("Keys of type " + type.getTypeName()
                        + " are not supported. Use Long, Integer, BigInteger, String, UUID or byte[]."));
    }

    boolean isInteger() {
        return Number.class.isAssignableFrom(type);
    }

    String javaName() {
        return type.getSimpleName();
    }

    byte[] encode(Object key) {
        byte[] bytes =
                switch (this) {
                    case LONG, INTEGER -> IntegerKey.encode(((Number) key).longValue());
                    case BIG_INTEGER -> IntegerKey.encode((BigInteger) key);
                    case STRING, UNIQUE_ID -> key.toString().getBytes(UTF_8);
                    case BYTES -> ((byte[]) key).clone();
                };
        checkArgument(
                bytes.length <= MAX_KEY_BYTES, "A key has at most %s bytes, not %s.", MAX_KEY_BYTES, bytes.length);
        return bytes;
    }
}
