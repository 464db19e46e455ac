package io.bloomgate.sdk.internal.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.primitives.Primitives;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Tuple;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a key into bytes. A key is of one {@link KeyPartType}, or is a record or list with one for each column. */
public final class KeyEncoder {
    /** Far longer than any index, since a key that is too long for its column can still match a row. */
    private static final int MAX_KEY_BYTES = 1 << 20;

    private final List<KeyPartType> types;

    /** Splits a key into its parts. Null if the key is a single value. */
    private final @Nullable Function<Object, List<?>> parts;

    private KeyEncoder(List<KeyPartType> types, @Nullable Function<Object, List<?>> parts) {
        this.types = types;
        this.parts = parts;
    }

    /** For keys that are lists, with a part of each of these types. */
    public static KeyEncoder of(List<? extends Class<?>> partTypes) {
        checkArgument(partTypes.size() <= Tuple.MAX_PARTS, "A key has at most %s parts.", Tuple.MAX_PARTS);
        return new KeyEncoder(partTypes.stream().map(KeyEncoder::typeOf).toList(), key -> {
            List<?> given = (List<?>) key;
            boolean fits = given.size() == partTypes.size();
            for (int nth = 0; fits && nth < given.size(); nth++) {
                fits = partTypes.get(nth).isInstance(given.get(nth));
            }
            checkArgument(fits, "A key of this cache is a list of %s.", partTypes);
            return given;
        });
    }

    public static KeyEncoder of(Class<?> type) {
        if (!type.isRecord()) {
            return new KeyEncoder(List.of(typeOf(type)), null);
        }
        List<RecordComponent> components = List.of(type.getRecordComponents());
        checkArgument(
                !components.isEmpty() && components.size() <= Tuple.MAX_PARTS,
                "A key has 1 to %s components, and %s has %s.",
                Tuple.MAX_PARTS,
                type.getTypeName(),
                components.size());
        List<Method> accessors =
                components.stream().map(RecordComponent::getAccessor).toList();
        checkArgument(
                accessors.stream().allMatch(Method::trySetAccessible),
                "Make %s public, or open its package.",
                type.getTypeName());
        return new KeyEncoder(
                components.stream().map(KeyEncoder::typeOf).toList(),
                key -> Lists.transform(accessors, accessor -> component(key, accessor)));
    }

    private static KeyPartType typeOf(Class<?> type) {
        return KeyPartType.of(type)
                .orElseThrow(() -> new IllegalArgumentException("Keys of type " + type.getTypeName()
                        + " are not supported. Use " + KeyPartType.NAMES + "; or a record of those."));
    }

    private static KeyPartType typeOf(RecordComponent component) {
        return KeyPartType.of(Primitives.wrap(component.getType()))
                .orElseThrow(() -> new IllegalArgumentException("The component '" + component.getName() + "' of "
                        + component.getDeclaringRecord().getTypeName() + " cannot be part of a key. Use "
                        + KeyPartType.NAMES + "."));
    }

    public List<KeyForm> forms() {
        return types.stream().map(KeyPartType::form).toList();
    }

    public byte[] encode(Object key) {
        byte[] bytes = parts == null ? types.get(0).encode(key) : encodeParts(parts.apply(key));
        checkArgument(
                bytes.length <= MAX_KEY_BYTES, "A key has at most %s bytes, not %s.", MAX_KEY_BYTES, bytes.length);
        return bytes;
    }

    private byte[] encodeParts(List<?> given) {
        return types.size() == 1
                ? types.get(0).encode(given.get(0))
                : Tuple.join(types.size(), nth -> types.get(nth).encode(given.get(nth)));
    }

    /** A null is refused and not called absent, since a loader might look for it with {@code IS NULL}. */
    private static Object component(Object key, Method accessor) {
        try {
            return requireNonNull(
                    accessor.invoke(key), () -> "The key's component '" + accessor.getName() + "' is null.");
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("Cannot read the key's component '" + accessor.getName() + "'.", e);
        }
    }
}
