package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores a container's ordering, then its elements or entries. Kryo's own serializers would hash a key in a cycle
 * before its fields are set, and would add two billion nulls if a few bytes said so.
 */
final class ContainerSerializer extends CompositeSerializer {
    private static final int MAX_KEY_CHARS = 64;

    private final ContainerKind kind;
    private final DeclaredType orderings;
    /** A collection's elements count as keys with no values. */
    private final DeclaredType keys;

    private final @Nullable DeclaredType values;

    ContainerSerializer(ContainerKind kind, DeclaredType declared) {
        Class<?> generic = Stream.<Class<?>>of(Map.class, Map.Entry.class, Iterable.class)
                .filter(each -> each.isAssignableFrom(kind.family()))
                .findFirst()
                .orElse(kind.family());
        this.kind = kind;
        this.orderings = declared.other(Object.class);
        this.keys =
                generic.isArray() ? declared.other(declared.type().getContentType()) : declared.argument(generic, 0);
        this.values = generic.getTypeParameters().length == 2 ? declared.argument(generic, 1) : null;
    }

    /** Empty for anything but a set or a map. */
    static Set<?> keysOf(Object value) {
        return value instanceof Map<?, ?> map ? map.keySet() : value instanceof Set<?> set ? set : Set.of();
    }

    @Override
    Map<String, DeclaredType> parts() {
        return values == null ? Map.of("[]", keys) : Map.of("[key]", keys, "[]", values);
    }

    @Override
    void writeParts(Traversal kryo, Output out, Object value) throws ReflectiveOperationException {
        Object ordering = ContainerKind.ordering(value);
        if (ordering == null) {
            refuseHiddenLookups(value);
        }
        orderings.write(kryo, out, ordering, ".comparator()");
        writeItems(kryo, out, kind.contents(value));
    }

    /** A view, such as an unmodifiable one, does not show how the map behind it finds its keys. */
    private static void refuseHiddenLookups(Object value) {
        Set<?> keys = keysOf(value);
        Refusal.unless(
                !(value instanceof Properties properties) || keys.containsAll(properties.stringPropertyNames()),
                "has defaults, which cannot be read. Copy them into it");
        for (Object key : keys) {
            if (!(key instanceof String text)) {
                return;
            }
            String upper = text.toUpperCase(Locale.ROOT);
            String otherCase = upper.equals(text) ? text.toLowerCase(Locale.ROOT) : upper;
            if (!otherCase.equals(text)) {
                Refusal.unless(
                        !keys.contains(otherCase) || keys.stream().anyMatch(otherCase::equals),
                        "ignores case in a way that cannot be rebuilt. Use a TreeMap or TreeSet with String.CASE_INSENSITIVE_ORDER, or Spring's row, unwrapped");
                return;
            }
        }
    }

    void writeItems(Traversal kryo, Output out, Object container) {
        List<@Nullable Object> items = new ArrayList<>();
        if (values == null) {
            items.addAll((Collection<?>) container);
        } else {
            ((Map<?, ?>) container).forEach((key, value) -> Collections.addAll(items, key, value));
        }
        kryo.noteKeys(keysOf(container));
        out.writeVarInt(items.size(), true);
        for (int i = 0; i < items.size(); i++) {
            try {
                (isKey(i) ? keys : requireNonNull(values)).write(kryo, out, items.get(i), "");
            } catch (Refusal e) {
                throw e.within(step(items, i));
            }
        }
    }

    @Override
    Object readParts(Traversal kryo, Input in) throws Exception {
        Object container = kind.empty().create(orderings.read(kryo, in, ".comparator()"), keys.raw());
        readItems(kryo, in, container);
        return kind.finish() == null ? container : kind.finish().apply(container);
    }

    void readItems(Traversal kryo, Input in, Object container) throws Exception {
        int count = BoundedInput.readLength(in);
        // Each of 1,000 nested lists could claim all the bytes that are left.
        List<@Nullable Object> items = new ArrayList<>(Math.min(count, 1024));
        boolean keysInCycle = false;
        for (int i = 0; i < count; i++) {
            int before = kryo.referencesSinceCycle();
            try {
                items.add((isKey(i) ? keys : requireNonNull(values)).read(kryo, in, ""));
            } catch (Refusal e) {
                throw e.within(step(items, i));
            }
            keysInCycle |= isKey(i) && kryo.referencesSinceCycle() != before;
        }
        if (!keysInCycle || container instanceof List) {
            fill(container, items);
        } else {
            Refusal.unless(kind.finish() == null, "is immutable, and its keys lead back to the object that holds it");
            kryo.whenComplete(() -> fill(container, items));
        }
    }

    @SuppressWarnings("unchecked") // Each item has been checked against its declared type.
    private void fill(Object container, List<@Nullable Object> items) {
        if (values == null) {
            ((Collection<@Nullable Object>) container).addAll(items);
        } else {
            for (int i = 0; i < items.size(); i += 2) {
                ((Map<@Nullable Object, @Nullable Object>) container).put(items.get(i), items.get(i + 1));
            }
        }
        int kept = values == null ? ((Collection<?>) container).size() : 2 * ((Map<?, ?>) container).size();
        Refusal.unless(kept == items.size(), "would not come back with the same number of elements");
    }

    private boolean isKey(int index) {
        return values == null || index % 2 == 0;
    }

    private String step(List<@Nullable Object> items, int index) {
        if (values == null) {
            return "[" + index + "]";
        }
        // Only a string is quoted, as a column's name is. Another key's toString could fail, or never end.
        Object key = isKey(index) ? "key" : items.get(index - 1);
        return "[" + (key instanceof String name ? Ascii.truncate(name, MAX_KEY_CHARS, "...") : index / 2) + "]";
    }
}
