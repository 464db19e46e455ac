package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.google.common.base.Defaults;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Primitives;
import java.io.Externalizable;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores an ordinary class's fields, so that no getter or annotation has a say. A transient field is left out, unless
 * the class's own {@code writeObject} or {@code writeReplace} keeps it.
 *
 * <p>Kryo's {@code FieldSerializer} would not do. It sets a field to whatever class the bytes claim, without a check,
 * and fails on a superclass from the JDK.
 */
@SuppressWarnings("JavaUtilDate") // Applications extend it.
final class ObjectSerializer extends CompositeSerializer {
    private static final int FIELDS = 0;
    private static final int CONSTANT = 1;
    private static final int REPLACED = 2;

    private final Class<?> type;
    private final DeclaredType anything;
    private final List<Property> fields;
    private final List<Property> transients;
    /** Stores the elements of a class that extends one of the JDK's collections, since that one's fields are closed. */
    private final @Nullable ContainerSerializer elements;

    private final Constructor<?> constructor;
    private final List<Field> constants;
    private final List<StreamHooks> hooks;
    private final @Nullable Method writeReplace;
    private final @Nullable Method readResolve;

    private ObjectSerializer(
            DeclaredType owner, List<Property> fields, List<Property> transients, @Nullable ContainerKind inherited)
            throws ReflectiveOperationException {
        this.type = owner.raw();
        this.anything = owner.other(Object.class);
        this.fields = fields;
        this.transients = transients;
        this.elements = inherited == null ? null : new ContainerSerializer(inherited, owner);
        Class<?> base = Classes.nearestOfJdk(type);
        this.constructor =
                Classes.blankConstructor(type, inherited != null || base == Date.class ? base : Object.class);
        // A copy of a singleton, such as a Kotlin object, would not equal it.
        boolean byIdentity = !Classes.definesEquals(type) || (fields.isEmpty() && inherited == null);
        this.constants = byIdentity ? Classes.constants(type) : List.of();
        this.hooks = transients.isEmpty() ? List.of() : StreamHooks.of(type);
        this.writeReplace = Serializable.class.isAssignableFrom(type)
                ? Classes.method(type, "writeReplace").orElse(null)
                : null;
        this.readResolve = Classes.method(type, "readResolve").orElse(null);
    }

    /** Null if the module system hides the class's fields. Refuses a class whose state is not all in its own fields. */
    static @Nullable CompositeSerializer ifOpen(DeclaredType owner) {
        Class<?> type = owner.raw();
        if (Classes.isGenerated(type)) {
            throw Refusal.ofClass(
                    type, "a lambda or a proxy, which is code and not data. Use a named class or a record");
        }
        if (Classes.isOfJdk(type)) {
            throw Classes.closed(type);
        }
        if (Classes.fields(type).stream()
                .anyMatch(field -> field.isSynthetic() && field.getName().matches("(this|val)\\$.*"))) {
            throw Refusal.ofClass(
                    type, "which holds on to the code around it. Make it a static class, or give the cache a codec");
        }
        Class<?> base = Classes.nearestOfJdk(type);
        ContainerKind inherited = ContainerKind.inheritedBy(type).orElse(null);
        // AbstractList and AbstractMap have only transient fields, for views and counts.
        if (inherited == null
                && base != Date.class
                && Stream.<Class<?>>iterate(base, Objects::nonNull, Class::getSuperclass)
                        .flatMap(Classes::ownFields)
                        .anyMatch(field ->
                                !(Classes.isAbstract(field.getDeclaringClass()) && Classes.isTransient(field)))) {
            throw Refusal.ofClass(type, "which inherits closed fields from " + base.getName());
        }
        List<Property> fields = Property.of(owner, /* transients= */ false);
        List<Property> transients = Property.of(owner, /* transients= */ true);
        if (!Stream.concat(fields.stream(), transients.stream()).allMatch(each -> Classes.open(each.field()))) {
            return null;
        }
        try {
            return type.isRecord()
                    ? new RecordSerializer(type, fields)
                    : new ObjectSerializer(owner, fields, transients, inherited);
        } catch (ReflectiveOperationException withoutJdkUnsupported) {
            return null;
        }
    }

    @Override
    boolean keepsIdentity() {
        return true;
    }

    @Override
    Map<String, DeclaredType> parts() {
        Map<String, DeclaredType> parts = Property.byStep(fields);
        parts.putAll(elements == null ? Map.of() : elements.parts());
        return parts;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    void writeParts(Traversal kryo, Output out, Object value) throws Exception {
        for (Field constant : constants) {
            if (constant.get(null) == value) {
                out.writeByte(CONSTANT);
                out.writeString(constant.getName());
                return;
            }
        }
        Object replacement = writeReplace != null && hasTransientState(value) ? writeReplace.invoke(value) : value;
        if (replacement != value) {
            out.writeByte(REPLACED);
            anything.write(kryo, out, replacement, ".writeReplace()");
            return;
        }
        if (type.isAnonymousClass()) {
            throw Refusal.ofClass(type, "which another build may give another name. Use a named class");
        }
        out.writeByte(FIELDS);
        if (value instanceof Date date) {
            out.writeLong(date.getTime());
        }
        for (Property each : fields) {
            each.write(kryo, out, value);
        }
        if (elements != null) {
            elements.writeItems(kryo, out, value);
        }
        for (StreamHooks each : hooks) {
            anything.write(kryo, out, each.written(value), ".writeObject()");
        }
    }

    private boolean hasTransientState(Object value) throws IllegalAccessException {
        for (Property each : transients) {
            if (!Objects.equals(
                    each.field().get(value), Defaults.defaultValue(each.field().getType()))) {
                return true;
            }
        }
        return false;
    }

    @Override
    Object readParts(Traversal kryo, Input in) throws Exception {
        Object original = kryo.original();
        int stored = in.readByte();
        if (stored == CONSTANT) {
            return constant(in.readString(), original);
        }
        if (stored == REPLACED) {
            return readReplacement(kryo, in, original);
        }
        Object copy = constructor.newInstance();
        kryo.reference(copy);
        fill(kryo, in, copy, original);
        Object resolved = readResolve == null ? copy : readResolve.invoke(copy);
        if (original != null && type.isInstance(resolved)) {
            kryo.whenComplete(() -> compare(original, resolved));
        }
        return resolved;
    }

    private Object readReplacement(Traversal kryo, Input in, @Nullable Object original) throws Exception {
        Object replacement = requireNonNull(anything.read(kryo, in, ".writeReplace()"));
        // Any other class has been resolved as it was read.
        Optional<Method> resolve = replacement instanceof Record
                ? Classes.method(replacement.getClass(), "readResolve")
                : Optional.empty();
        Object copy = resolve.isPresent() ? resolve.get().invoke(replacement) : replacement;
        if (original != null) {
            kryo.whenComplete(() -> Refusal.unless(
                    isWholeCopy(original, copy),
                    "has transient fields, and would not come back equal from its writeReplace"));
        }
        return copy;
    }

    /** An application's {@code equals} may look only at an id, so its stored fields are compared too. */
    private boolean isWholeCopy(Object original, Object copy) throws IllegalAccessException {
        if (type.isInstance(copy) && !ContainerKind.isOnlyContents(type)) {
            for (Property each : fields) {
                if (!each.type()
                        .storedAlike(each.field().get(original), each.field().get(copy))) {
                    return false;
                }
            }
        }
        return original.equals(copy) || (type.isInstance(copy) && anything.same(original, copy));
    }

    /** A superclass may have a constant of the same name. */
    @SuppressWarnings("ReferenceEquality")
    private Object constant(String name, @Nullable Object original) throws IllegalAccessException {
        for (Field each : constants) {
            if (each.getName().equals(name) && type.isInstance(each.get(null))) {
                Refusal.unless(original == null || original == each.get(null), "is a constant whose name is hidden");
                return each.get(null);
            }
        }
        throw new Refusal("is a constant that its class no longer has");
    }

    private void fill(Traversal kryo, Input in, Object copy, @Nullable Object original) throws Exception {
        if (copy instanceof Date date) {
            date.setTime(in.readLong());
        }
        if (elements != null && copy instanceof Map<?, ?> map) {
            map.clear();
        } else if (elements != null) {
            ((Collection<?>) copy).clear();
        }
        List<Property> toCompare = elements == null || original == null ? null : new ArrayList<>();
        for (Property each : fields) {
            int references = kryo.referencesSinceCycle();
            each.field().set(copy, each.type().read(kryo, in, each.step()));
            // To compare a field that leads into a cycle, such as a node's parent, would walk the whole value.
            if (toCompare != null && kryo.referencesSinceCycle() == references) {
                toCompare.add(each);
            }
        }
        if (elements != null) {
            elements.readItems(kryo, in, copy);
            if (toCompare != null) {
                kryo.whenComplete(() -> compareFields(toCompare, requireNonNull(original), copy));
            }
        } else if (copy instanceof Set || copy instanceof Map) {
            // A hash table that was copied field by field is wrong in a process whose keys have other hash codes.
            kryo.whenComplete(() -> {
                Set<?> keys = ContainerSerializer.keysOf(copy);
                Refusal.unless(keys.containsAll(new ArrayList<>(keys)), "would not find its keys");
            });
        }
        for (StreamHooks each : hooks) {
            each.restore(copy, (List<?>) requireNonNull(anything.read(kryo, in, ".readObject()")), fields);
        }
    }

    /** The class may override {@code add} or {@code put}, which must not change its fields. */
    private static void compareFields(List<Property> some, Object original, Object copy) throws IllegalAccessException {
        for (Property each : some) {
            each.refuseUnless(
                    each.type().same(each.field().get(original), each.field().get(copy)),
                    "changes as the elements are put back");
        }
    }

    /** Refuses a copy that differs from its original because the class's own code has run, or has not. */
    private void compare(Object original, Object copy) throws ReflectiveOperationException {
        if (elements != null) {
            Refusal.unless(
                    Objects.equals(ContainerKind.ordering(original), ContainerKind.ordering(copy)),
                    "has another comparator than it has when new");
        }
        Refusal.unless(
                !(original instanceof Date date) || date.getTime() == ((Date) copy).getTime(),
                "would come back as another time");
        for (Property each : transients) {
            Object had = each.field().get(original);
            Object has = each.field().get(copy);
            // What a readObject has made may be half built until its owner is, as in Joda, and its equals may fail.
            boolean mayCompare = hooks.isEmpty() || (had != null && Classes.isOfJdk(had.getClass()));
            if (had != null && !(mayCompare && had.equals(has))) {
                each.refuseUnless(
                        !(copy instanceof Externalizable) || had.equals(has),
                        "is transient, and may be state that only writeExternal would keep");
                each.refuseUnless(
                        has != null
                                || !Modifier.isFinal(each.field().getModifiers())
                                || mayBeNull(each.type().raw()),
                        "is transient and final, and would be null. Set it in a constructor with no arguments");
                each.refuseUnless(
                        (!hooks.isEmpty() && original.equals(copy)) || !changesEquality(each.field(), had, copy),
                        "is transient, but the copy would not be equal without it");
            }
        }
    }

    /** Whether a class is likely to cope with null in a field of this type: text or a number, but no lock or list. */
    private static boolean mayBeNull(Class<?> type) {
        return type.isArray()
                || type.isEnum()
                || (type != Object.class && JdkSerializers.of(type).isPresent());
    }

    /** Compares the copy with a twin that shares all its other fields, so that only this one can make a difference. */
    private boolean changesEquality(Field field, Object value, Object copy) throws ReflectiveOperationException {
        if (elements != null || !Classes.definesEquals(type)) {
            return false;
        }
        Object twin = copy instanceof Date date ? date.clone() : constructor.newInstance();
        for (Property each : Iterables.concat(fields, transients)) {
            each.field().set(twin, each.field().get(copy));
        }
        field.set(twin, value);
        return !copy.equals(twin)
                || (Primitives.unwrap(field.getType()).isPrimitive() && copy.hashCode() != twin.hashCode());
    }
}
