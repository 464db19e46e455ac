package io.bloomgate.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Bytes;
import java.math.BigInteger;
import java.time.temporal.TemporalAccessor;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;

/** Turns Spring's keys into the SDK's. */
final class Keys {
    private static final List<Class<?>> SMALL_INTEGERS = List.of(Long.class, Integer.class, Short.class, Byte.class);
    private static final List<Class<?>> AS_THEY_ARE = List.of(BigInteger.class, String.class, UUID.class, byte[].class);
    private static final List<Class<?>> WITH_EXACT_TEXT =
            List.of(Number.class, String.class, UUID.class, Boolean.class, Character.class, TemporalAccessor.class);
    /** No UTF-8 begins with this, so no String key names the same entry. */
    private static final byte[] COMPOSITE = {(byte) 0xff};

    private Keys() {}

    /** Whether an argument that is declared so can be a column's value. */
    static boolean mayBeColumnValue(Class<?> declared) {
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(declared);
        return SMALL_INTEGERS.stream().anyMatch(boxed::isAssignableFrom)
                || AS_THEY_ARE.stream().anyMatch(boxed::isAssignableFrom);
    }

    static Object of(Object key, String cache, boolean onFilter) {
        if (SMALL_INTEGERS.contains(key.getClass())) {
            return ((Number) key).longValue();
        }
        if (AS_THEY_ARE.contains(key.getClass())) {
            return key;
        }
        // SimpleKey shows its parts only as text, in which ("a,b", "c") and ("a", "b,c") are the same.
        Object[] parts = key instanceof SimpleKey
                ? (Object[]) requireNonNull(new DirectFieldAccessor(key).getPropertyValue("params"))
                : new Object[] {key};
        // Spring wraps a lone argument too if it is an array.
        if (parts.length == 1 && parts[0] instanceof byte[] bytes) {
            return bytes;
        }
        if (onFilter) {
            throw refused(Refusal.KEY_OF_NO_COLUMN, cache, key);
        }
        StringBuilder joined = new StringBuilder();
        for (Object part : parts) {
            String text = text(part, cache);
            joined.append(text == null ? "-" : text.length() + ":" + text);
        }
        return Bytes.concat(COMPOSITE, joined.toString().getBytes(UTF_8));
    }

    private static @Nullable String text(@Nullable Object part, String cache) {
        if (part == null) {
            return null;
        }
        if (part instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (part instanceof Enum<?> constant) {
            return constant.name();
        }
        if (WITH_EXACT_TEXT.stream().noneMatch(type -> type.isInstance(part))) {
            throw refused(Refusal.KEY_OF_NO_TEXT, cache, part);
        }
        return part.toString();
    }

    private static IllegalArgumentException refused(Refusal refusal, String cache, Object key) {
        return new IllegalArgumentException(
                refusal.message(cache, "a key of " + key.getClass().getTypeName()));
    }
}
