package io.bloomgate.sdk;

import com.google.common.base.Suppliers;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Primitives;
import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The form of an ordinary class: its fields, read and set directly, so that no getter or annotation has a say. As in
 * Java's serialization, a transient field is left out, unless the class's own {@link CodecHooks} write it.
 */
final class CodecObject implements CodecForm {
    private final Class<?> type;
    private final List<CodecField> fields;
    private final List<CodecField> transients;
    private final List<CodecHooks> hooks;
    private final CodecTypes types;
    private final Constructor<?> constructor;
    /** For a class that extends one of the JDK's collections, whose own fields are closed. */
    private final @Nullable CodecContents inherited;
    /** How a class whose instances are unique finds the one that a copy stands for. */
    private final @Nullable Method readResolve;
    /** Read late, since that initialises the class. */
    private final Supplier<Map<String, Object>> constants;

    CodecObject(CodecType owner, List<CodecField> fields, List<CodecField> transients)
            throws ReflectiveOperationException {
        this.type = owner.raw();
        this.fields = fields;
        this.transients = transients;
        this.hooks = transients.isEmpty() ? List.of() : CodecHooks.of(type);
        this.types = owner.types();
        this.constructor = CodecClasses.blankConstructor(type);
        this.inherited = CodecClasses.extendsJdkCollection(type)
                ? new CodecContents(CodecContainer.of(type, Object.class).orElseThrow(), owner)
                : null;
        this.readResolve = CodecClasses.hook(type, "readResolve").orElse(null);
        // A copy of a singleton, such as a Kotlin object, would not equal it.
        boolean byIdentity = !CodecClasses.definesEquals(type) || (fields.isEmpty() && inherited == null);
        this.constants = byIdentity ? Suppliers.memoize(() -> CodecClasses.constants(type)) : Map::of;
    }

    @Override
    public Map<String, CodecType> parts() {
        Map<String, CodecType> parts = CodecField.parts(fields);
        if (inherited != null) {
            parts.putAll(inherited.parts());
        }
        return parts;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void write(Object value, CodecOutput out) throws IOException, ReflectiveOperationException {
        for (Map.Entry<String, Object> constant : constants.get().entrySet()) {
            if (constant.getValue() == value) {
                out.putBoolean(true);
                out.putString(constant.getKey());
                return;
            }
        }
        if (type.isAnonymousClass()) {
            throw CodecRefusal.ofClass(type, "which another build may give another name. Use a named class");
        }
        out.putBoolean(false);
        out.remember(value);
        for (CodecField each : fields) {
            each.write(each.field().get(value), out);
        }
        if (inherited != null) {
            if (!Objects.equals(CodecContainer.ordering(value), CodecContainer.ordering(constructor.newInstance()))) {
                throw CodecRefusal.ofClass(type, "whose comparator is not the one that it has when new");
            }
            inherited.writeItems(value, out);
        }
        for (CodecHooks each : hooks) {
            each.write(value, types, out);
        }
    }

    @Override
    public Object read(CodecInput in) throws IOException, ReflectiveOperationException {
        if (in.getBoolean()) {
            return Objects.requireNonNull(constants.get().get(in.getString()));
        }
        Object value = constructor.newInstance();
        int number = in.begin(value);
        if (inherited != null) {
            clear(value);
        }
        for (CodecField each : fields) {
            each.field().set(value, each.read(in));
        }
        if (inherited != null) {
            readInherited(inherited, value, in);
        } else if (value instanceof Set || value instanceof Map) {
            in.whenComplete(() -> requireItFindsItsKeys(value));
        }
        if (!hooks.isEmpty()) {
            readByHooks(value, in);
        }
        Object resolved = readResolve == null ? value : readResolve.invoke(value);
        in.end(number, resolved);
        if (in.isTrial() && type.isInstance(resolved)) {
            transients.forEach(each -> in.whenComplete(() -> requireNotMissed(each, in.original(number), resolved)));
        }
        return resolved;
    }

    /** A hook may count on a field being blank, as Java leaves those of a superclass that is not serializable. */
    private void readByHooks(Object value, CodecInput in) throws IOException, ReflectiveOperationException {
        Map<Field, @Nullable Object> stored = new HashMap<>();
        for (CodecField each : fields) {
            if (!Serializable.class.isAssignableFrom(each.field().getDeclaringClass())) {
                stored.put(each.field(), each.field().get(value));
            }
        }
        for (CodecHooks each : hooks) {
            each.read(value, types, in);
        }
        for (Map.Entry<Field, @Nullable Object> each : stored.entrySet()) {
            each.getKey().set(value, each.getValue());
        }
    }

    /** Refuses a copy that would be unequal or broken without a transient field of the original. */
    private void requireNotMissed(CodecField leftOut, Object original, Object copy) {
        try {
            Object had = leftOut.field().get(original);
            Object has = leftOut.field().get(copy);
            if (had == null || had.equals(has)) {
                return;
            }
            CodecHooks.unsupported(type).ifPresent(hook -> {
                throw new CodecRefusal("is transient, and may be state that only " + hook + " would keep");
            });
            if (has == null
                    && Modifier.isFinal(leftOut.field().getModifiers())
                    && !leftOut.type().isSingleValue()) {
                throw new CodecRefusal(
                        "is transient and final, and would be null. Set it in a constructor with no arguments");
            }
            if (changesEquality(leftOut.field(), had, copy)) {
                throw new CodecRefusal("is transient, but the copy would not be equal without it");
            }
        } catch (ReflectiveOperationException | CodecRefusal e) {
            throw CodecRefusal.of(e).within(leftOut.step());
        }
    }

    /** Compares the copy with a twin that shares all its other fields, so that only this one can make a difference. */
    private boolean changesEquality(Field field, Object value, Object copy) throws ReflectiveOperationException {
        if (inherited != null || !CodecClasses.definesEquals(type)) {
            return false;
        }
        Object twin = constructor.newInstance();
        for (CodecField each : Iterables.concat(fields, transients)) {
            each.field().set(twin, each.field().get(copy));
        }
        field.set(twin, value);
        return !copy.equals(twin)
                || (Primitives.unwrap(field.getType()).isPrimitive() && copy.hashCode() != twin.hashCode());
    }

    private static void clear(Object container) {
        if (container instanceof Map<?, ?> map) {
            map.clear();
        } else {
            ((Collection<?>) container).clear();
        }
    }

    /** The class may override {@code put} or {@code add}, which then need its fields and must not change them. */
    private void readInherited(CodecContents contents, Object value, CodecInput in) throws IllegalAccessException {
        Map<CodecField, byte[]> before = new HashMap<>();
        if (in.isTrial()) {
            for (CodecField each : fields) {
                if (in.cycleCount() == 0) {
                    before.put(each, each.type().bytesOf(each.field().get(value)));
                }
            }
        }
        contents.readItems(value, in);
        for (Map.Entry<CodecField, byte[]> field : before.entrySet()) {
            CodecField each = field.getKey();
            if (!Arrays.equals(
                    field.getValue(), each.type().bytesOf(each.field().get(value)))) {
                throw new CodecRefusal("changes as the elements are put back").within(each.step());
            }
        }
    }

    /** A hash table that was copied field by field is wrong in a process whose keys have other hash codes. */
    private static void requireItFindsItsKeys(Object table) {
        Set<?> keys = CodecContents.keysOf(table);
        if (!keys.containsAll(new ArrayList<>(keys))) {
            throw CodecRefusal.ofClass(table.getClass(), "whose copy would not find its keys");
        }
    }
}
