package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.hash.Hashing;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ClassUtils;

/**
 * One of Spring's keys, as the SDK takes it. On a filter its leading parts are the filter's columns, and all of its
 * parts tell its entry from the others of that row.
 *
 * @param variant tells this entry from the row's others; null for an unscoped key that is just one column
 * @param rest the text of the scope, of enums, and of the parts that are not columns
 * @param hasEnum whether a column's value is an enum's name
 */
record SpringKey(List<Object> columns, @Nullable String variant, String rest, boolean hasEnum) {
    private static final List<Class<?>> SMALL_INTEGERS = List.of(Long.class, Integer.class, Short.class, Byte.class);
    private static final List<Class<?>> AS_THEY_ARE = List.of(
            BigInteger.class, String.class, UUID.class, byte[].class, LocalDate.class, LocalDateTime.class, Year.class);
    private static final List<Class<?>> WITH_EXACT_TEXT =
            List.of(Number.class, String.class, UUID.class, Boolean.class, Character.class, TemporalAccessor.class);
    /** A toString may leave a field out, so any other part is identified by all of its fields. */
    private static final ClassValue<Codec<Object>> FIELDS = new ClassValue<>() {
        @Override
        @SuppressWarnings("unchecked") // It is given only instances of that class.
        protected Codec<Object> computeValue(Class<?> type) {
            Class<?> declared = type.getName().startsWith("java.") ? Object.class : type;
            return (Codec<Object>) Codec.defaultFor(ValueType.of(declared));
        }
    };

    /** What {@link Object#toString} writes, which differs between equal objects. */
    private static final Pattern IDENTITY_HASH = Pattern.compile("@\\p{XDigit}{4,8}\\b");

    /** Keeps the entries that {@link PlainCodecs} writes apart from those of an SDK cache of the same name. */
    private static final String OF_THE_STARTER = "*";

    /** Whether an argument that is declared so can be a column's value. */
    static boolean mayBeColumnValue(Class<?> declared) {
        Class<?> boxed = ClassUtils.resolvePrimitiveIfNecessary(declared);
        return boxed.isEnum()
                || SMALL_INTEGERS.stream().anyMatch(boxed::isAssignableFrom)
                || AS_THEY_ARE.stream().anyMatch(boxed::isAssignableFrom);
    }

    /** For {@link CallersKey#scope}. */
    static String textOfScopes(List<?> scopes, String cache) {
        return scopes.stream().allMatch(Objects::isNull) ? "" : "@" + text(scopes, cache) + "/";
    }

    /** {@code mostColumns}: how many the filter has, or more while that is not known. */
    static SpringKey onFilter(CallersKey given, int mostColumns, String cache) {
        Object key = given.key();
        if (mostColumns > 0 && given.columns() == null && isPlainColumn(key)) {
            return ofColumn(key, given.scope());
        }
        List<?> parts = partsOf(key);
        List<?> values = requireNonNullElse(given.columns(), parts);
        List<?> leading = values.stream()
                .limit(mostColumns)
                .takeWhile(SpringKey::isColumnValue)
                .toList();
        List<?> enums = leading.stream().filter(Enum.class::isInstance).toList();
        boolean isOneColumn = given.columns() == null && parts.size() == 1 && leading.size() == 1;
        String variant = given.scope() + (isOneColumn ? "" : text(parts, cache));
        return new SpringKey(
                leading.stream().map(SpringKey::asColumnValue).toList(),
                variant.isEmpty() && isOneColumn ? null : variant,
                given.scope() + text(enums, cache) + text(values.subList(leading.size(), values.size()), cache),
                !enums.isEmpty());
    }

    static boolean isPlainColumn(Object key) {
        return isColumnValue(key) && !(key instanceof Enum);
    }

    /** For a key that {@linkplain #isPlainColumn is one column's value}. */
    static SpringKey ofColumn(Object key, String scope) {
        return new SpringKey(List.of(asColumnValue(key)), scope.isEmpty() ? null : scope, scope, false);
    }

    /**
     * As in Spring Data Redis, the key's text names what is evicted, so 42 and "42" are one key. Where different keys
     * may have the same text, the variant tells their entries apart.
     */
    static SpringKey withNoFilter(CallersKey given, String cache) {
        List<?> parts = partsOf(given.key());
        String row = parts.stream().map(part -> printed(part, cache)).collect(Collectors.joining(","));
        boolean textSaysAll = parts.size() == 1 && hasExactText(parts.get(0));
        return new SpringKey(
                List.of(given.scope() + row),
                OF_THE_STARTER + given.scope() + (textSaysAll ? "" : text(parts, cache)),
                "",
                false);
    }

    private static String printed(@Nullable Object part, String cache) {
        if (part == null) {
            return "null";
        }
        // An entity's toString may load its associations.
        if (hasExactText(part) || MappedRows.include(part)) {
            return textOf(part, cache);
        }
        String text = part.toString();
        return IDENTITY_HASH.matcher(text).find() ? textOf(part, cache) : text;
    }

    private static boolean hasExactText(@Nullable Object part) {
        return part instanceof Enum || WITH_EXACT_TEXT.stream().anyMatch(type -> type.isInstance(part));
    }

    List<? extends Class<?>> types() {
        return columns.size() == 1
                ? List.of(columns.get(0).getClass())
                : columns.stream().map(Object::getClass).toList();
    }

    /** No column equals null, so the filter knows nothing of such a key. */
    static boolean hasNull(CallersKey given) {
        List<?> values = given.columns() == null ? partsOf(given.key()) : given.columns();
        return values.stream().anyMatch(Objects::isNull);
    }

    private static List<?> partsOf(Object key) {
        // SimpleKey shows its parts only as text, in which ("a,b", "c") and ("a", "b,c") are the same.
        if (key instanceof SimpleKey) {
            return Arrays.asList((Object[]) requireNonNull(new DirectFieldAccessor(key).getPropertyValue("params")));
        }
        return key instanceof List<?> listed ? listed : List.of(key);
    }

    private static boolean isColumnValue(@Nullable Object part) {
        return part != null
                && (part instanceof Enum
                        || SMALL_INTEGERS.contains(part.getClass())
                        || AS_THEY_ARE.contains(part.getClass()));
    }

    private static Object asColumnValue(Object part) {
        if (part instanceof byte[] bytes) {
            return bytes.clone();
        }
        if (part instanceof Enum<?> constant) {
            return constant.name();
        }
        return part instanceof Integer || part instanceof Short || part instanceof Byte
                ? (Object) ((Number) part).longValue()
                : part;
    }

    private static String text(List<?> parts, String cache) {
        return parts.stream()
                .map(part -> part == null ? null : textOf(part, cache))
                .map(text -> text == null ? "-" : text.length() + ":" + text)
                .collect(Collectors.joining());
    }

    private static String textOf(Object part, String cache) {
        if (part instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (part instanceof Enum<?> constant) {
            return constant.name();
        }
        if (hasExactText(part)) {
            return part.toString();
        }
        try {
            return part.getClass().getName()
                    + Hashing.sha256().hashBytes(FIELDS.get(part.getClass()).encode(part));
        } catch (Exception e) {
            throw new IllegalArgumentException(
                    Refusal.KEY_OF_NO_DATA.message(
                            cache, "a key of " + part.getClass().getTypeName()),
                    e);
        }
    }
}
