package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyForm;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.UUID;

/** The Java types that a key may have. */
enum KeyType {
    LONG(Long.class, KeyForm.INTEGER),
    INTEGER(Integer.class, KeyForm.INTEGER),
    BIG_INTEGER(BigInteger.class, KeyForm.INTEGER),
    STRING(String.class, KeyForm.TEXT),
    UNIQUE_ID(UUID.class, KeyForm.UUID),
    BYTES(byte[].class, KeyForm.BYTES);

    /** Far longer than any column, since a key that is too long for its column can still match a row. */
    static final int MAX_KEY_BYTES = 1 << 20;

    private final Class<?> type;
    private final KeyForm form;

    KeyType(Class<?> type, KeyForm form) {
        this.type = type;
        this.form = form;
    }

    static KeyType of(Class<?> type) {
        return Arrays.stream(values())
                .filter(known -> known.type == type)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("Keys of type " + type.getTypeName()
                        + " are not supported. Use Long, Integer, BigInteger, String, UUID or byte[]."));
    }

    KeyForm form() {
        return form;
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
