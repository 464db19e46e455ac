package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.EnumNameSerializer;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.ResolvedRecursiveType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.google.common.base.CharMatcher;
import com.google.common.primitives.Primitives;
import io.bloomgate.sdk.LazyValues;
import java.lang.reflect.Member;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A declared type, such as a field's, and the classes that may be read for it: the JDK's values and containers, the
 * classes that the type names, and the subclasses that this process's own loader has returned for it.
 *
 * <p>Each value follows a tag, which is a fixed number for the JDK's classes, and a {@link Fingerprint} for any other.
 * A tag is only ever looked up among those classes. So Redis can name no class, and one that has changed is a miss.
 */
final class DeclaredType {
    private static final TypeFactory GENERICS = TypeFactory.defaultInstance();
    private static final long NULL = 0;
    private static final long NOT_LOADED = 1;
    private static final int MAX_CLASSES = 1_000;
    /** A type such as {@code Nest<T>} with a field {@code Nest<List<T>>} leads to new types without end. */
    private static final int MAX_CHECKED_NESTING = 8;

    /** How the values of one class are stored. */
    record Binding(long tag, Class<?> type, Serializer<Object> serializer) {}

    private final JavaType type;
    private final Class<?> raw;
    private final @Nullable LazyValues lazyValues;
    /** All the types of one codec, by class and name, since Jackson's recursive types do not equal themselves. */
    private final Map<List<Object>, DeclaredType> known;

    private final Map<Class<?>, Binding> byClass = new ConcurrentHashMap<>();
    private final Map<Long, Binding> byTag = new ConcurrentHashMap<>();
    private volatile boolean knowsAllowed;

    private DeclaredType(JavaType type, @Nullable LazyValues lazyValues, Map<List<Object>, DeclaredType> known) {
        this.type = type;
        this.raw = Primitives.wrap(type.getRawClass());
        this.lazyValues = lazyValues;
        this.known = known;
    }

    static DeclaredType of(Type type, @Nullable LazyValues lazyValues) {
        return new DeclaredType(TypeFactory.unknownType(), lazyValues, new ConcurrentHashMap<>()).other(type);
    }

    /**
     * Describes this type and the classes that it leads to, as far as it names them. Call it before any value is
     * written, since values bring further classes. Throws a {@link Refusal} if one of those types cannot be kept.
     */
    String checkedForm() {
        Set<DeclaredType> reached = new HashSet<>();
        check(raw.getSimpleName(), reached);
        return Fingerprint.shape(type)
                + reached.stream()
                        .flatMap(each -> each.byTag.keySet().stream())
                        .sorted()
                        .distinct()
                        .toList();
    }

    private void check(String step, Set<DeclaredType> seen) {
        if (CharMatcher.anyOf("<[").countIn(type.toCanonical()) > MAX_CHECKED_NESTING || !seen.add(this)) {
            return;
        }
        try {
            if (isRefused()) {
                throw Classes.closed(raw);
            }
            List<Binding> container = containers().limit(1).toList();
            for (Binding binding : container.isEmpty() ? named().toList() : container) {
                if (binding.serializer() instanceof CompositeSerializer composite) {
                    composite.parts().forEach((next, part) -> part.check(next, seen));
                }
            }
        } catch (Refusal e) {
            throw e.within(step);
        }
    }

    /** Whether it is a type of the JDK that no value can be kept for, such as a lock or a stream. */
    boolean isRefused() {
        return Classes.isOfJdk(raw)
                && !raw.isEnum()
                && raw != Record.class
                && raw != Void.class
                && Stream.concat(scalars(), containers()).findAny().isEmpty();
    }

    /** {@code step} names this part of the value in a refusal. */
    void write(Traversal kryo, Output out, @Nullable Object value, String step) {
        try {
            if (value == null) {
                out.writeVarLong(NULL, true);
                return;
            }
            Object description = lazyValues == null ? null : lazyValues.describe(value);
            Class<?> actual = value instanceof Enum<?> constant ? constant.getDeclaringClass() : value.getClass();
            Binding binding = description == null ? byClass.get(actual) : notLoaded(requireNonNull(lazyValues));
            if (binding == null && Classes.isStandIn(actual)) {
                write(kryo, out, Classes.behind(value), "");
                return;
            }
            binding = binding == null ? bind(actual) : binding;
            out.writeVarLong(binding.tag(), true);
            if (binding.serializer() instanceof CompositeSerializer composite) {
                kryo.writeComposite(out, description == null ? value : description, composite);
            } else {
                binding.serializer().write(kryo, out, value);
            }
        } catch (Exception e) {
            throw kryo.explain(e).within(step);
        }
    }

    @Nullable
    Object read(Traversal kryo, Input in, String step) {
        try {
            long tag = in.readVarLong(true);
            if (tag == NULL) {
                return null;
            }
            Binding binding = tag == NOT_LOADED ? notLoaded(requireNonNull(lazyValues)) : find(tag);
            return raw.cast(
                    binding.serializer() instanceof CompositeSerializer composite
                            ? kryo.readComposite(in, binding.type(), composite)
                            : binding.serializer().read(kryo, in, binding.type()));
        } catch (RuntimeException e) {
            throw Refusal.of(e).within(step);
        }
    }

    /** Whether two values of this type are equal, or would be stored alike where their class has no equality. */
    boolean same(@Nullable Object one, @Nullable Object other) {
        return Objects.deepEquals(one, other) || storedAlike(one, other);
    }

    boolean storedAlike(@Nullable Object one, @Nullable Object other) {
        return Traversal.write(this, one, /* withTrial= */ false)
                .equals(Traversal.write(this, other, /* withTrial= */ false));
    }

    private Binding find(long tag) {
        if (!knowsAllowed) {
            Stream<Binding> projection =
                    Stream.of(raw).filter(ProjectionSerializer::fits).map(this::projection);
            Stream.of(scalars(), containers(), named(), projection)
                    .flatMap(Function.identity())
                    .forEach(allowed -> byTag.putIfAbsent(allowed.tag(), allowed));
            knowsAllowed = true;
        }
        Binding binding = byTag.get(tag);
        if (binding == null) {
            throw new Refusal("is of a class that has changed, or that this process has not loaded yet");
        }
        return binding;
    }

    private Stream<Binding> scalars() {
        return JdkSerializers.all().stream().filter(scalar -> raw.isAssignableFrom(scalar.type()));
    }

    private Stream<Binding> containers() {
        return ContainerKind.ALL.stream()
                .filter(kind -> raw.isAssignableFrom(kind.rebuilt()))
                .map(this::container);
    }

    private Stream<Binding> named() {
        return Classes.namedBy(raw)
                .filter(named -> named.isEnum() || !Classes.isOfJdk(named))
                .map(this::bind);
    }

    private Binding bind(Class<?> actual) {
        if (!raw.isAssignableFrom(actual)) {
            throw Refusal.ofClass(actual, "not the " + raw.getName() + " that is declared");
        }
        if (byClass.size() >= MAX_CLASSES && !byClass.containsKey(actual)) {
            throw Refusal.ofClass(actual, "and " + raw.getName() + " has had " + MAX_CLASSES + " classes already");
        }
        Binding binding = JdkSerializers.of(actual)
                .or(() -> ContainerKind.of(actual, raw)
                        .filter(kind -> ContainerKind.isOnlyContents(actual))
                        .map(this::container))
                .or(() -> ProjectionSerializer.interfaceOf(actual).map(this::projection))
                .orElseGet(() -> narrowedTo(actual).ownBinding(raw));
        byTag.put(binding.tag(), binding);
        byClass.put(actual, binding);
        return binding;
    }

    private Binding notLoaded(LazyValues lazy) {
        return new Binding(
                NOT_LOADED,
                raw,
                new SubstituteSerializer(
                        other(Object.class),
                        description -> description,
                        description -> lazy.restore(raw, description)));
    }

    private Binding container(ContainerKind kind) {
        return new Binding(kind.tag(), kind.rebuilt(), new ContainerSerializer(kind, this));
    }

    private Binding projection(Class<?> view) {
        return new Binding(Fingerprint.of(view, raw), view, new ProjectionSerializer(narrowedTo(view)));
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // Kryo's serializer is given only that enum's constants.
    private Binding ownBinding(Class<?> declared) {
        Serializer<Object> serializer;
        if (raw.isEnum()) {
            serializer = (Serializer) new EnumNameSerializer(raw.asSubclass(Enum.class));
        } else if (raw.isArray()) {
            serializer = new ContainerSerializer(ContainerKind.ofArray(raw), this);
        } else if (Classes.isProtobuf(raw)) {
            serializer = SubstituteSerializer.ofProtobuf(this);
        } else {
            CompositeSerializer byFields = ObjectSerializer.ifOpen(this);
            serializer = byFields == null || JsonFallback.hasOwnSerializer(raw)
                    ? new JsonFallback(this, byFields)
                    : byFields;
        }
        boolean opaque = serializer instanceof JsonFallback || serializer instanceof SubstituteSerializer;
        return new Binding(
                opaque ? Fingerprint.withAllBelow(type, declared) : Fingerprint.of(raw, declared), raw, serializer);
    }

    JavaType type() {
        return type;
    }

    /** Boxed, if the type is primitive. */
    Class<?> raw() {
        return raw;
    }

    /** Another type of the same codec. */
    DeclaredType other(Type other) {
        JavaType resolved = other instanceof ResolvedRecursiveType self
                ? self.getSelfReferencedType()
                : GENERICS.constructType(other);
        return known.computeIfAbsent(
                List.of(resolved.getRawClass(), resolved.toCanonical()),
                name -> new DeclaredType(resolved, lazyValues, known));
    }

    /** The type of a field or a getter, with this type's arguments filled in. */
    DeclaredType member(Member member, Type generic) {
        return other(GENERICS.resolveMemberType(
                generic, type.findSuperType(member.getDeclaringClass()).getBindings()));
    }

    /** What this type gives for a parameter of a generic supertype, or {@code Object}. */
    DeclaredType argument(Class<?> generic, int index) {
        JavaType supertype = type.findSuperType(generic);
        return other(supertype == null ? Object.class : supertype.containedTypeOrUnknown(index));
    }

    private DeclaredType narrowedTo(Class<?> subclass) {
        try {
            return subclass == raw
                    ? this
                    : other(subclass.isArray() ? subclass : GENERICS.constructSpecializedType(type, subclass));
        } catch (IllegalArgumentException argumentsDisagree) {
            // As for Nothing, in a Kotlin object that extends Result<Nothing>.
            return other(subclass);
        }
    }
}
