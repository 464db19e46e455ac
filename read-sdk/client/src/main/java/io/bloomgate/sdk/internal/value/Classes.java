package io.bloomgate.sdk.internal.value;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.ClassUtil;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the default codec learns of a class by reflection. */
final class Classes {
    private static final Pattern PROXY_NAME = Pattern.compile("\\$\\$|\\$HibernateProxy|\\$ByteBuddy");
    private static final Pattern KOTLIN_LAZY = Pattern.compile("kotlin\\..*LazyImpl");
    private static final List<Class<?>> JSON_NODES = List.of(
            ObjectNode.class,
            ArrayNode.class,
            TextNode.class,
            BooleanNode.class,
            NullNode.class,
            IntNode.class,
            LongNode.class,
            DoubleNode.class,
            DecimalNode.class,
            BigIntegerNode.class);

    private Classes() {}

    @SuppressWarnings("ReferenceEquality")
    static boolean isOfJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return !type.isArray() && (loader == null || loader == ClassLoader.getPlatformClassLoader());
    }

    static boolean isAbstract(Class<?> type) {
        return !type.isArray() && !type.isEnum() && Modifier.isAbstract(type.getModifiers());
    }

    static boolean isTransient(Field field) {
        return Modifier.isTransient(field.getModifiers());
    }

    /** A lambda or a proxy, whose fields lead to code and connections. */
    static boolean isGenerated(Class<?> type) {
        return type.isHidden()
                || Proxy.isProxyClass(type)
                || PROXY_NAME.matcher(type.getName()).find();
    }

    /** Asks by name, since the SDK does not depend on the library that has the supertype. */
    static boolean isA(Class<?> type, String supertype) {
        return TypeToken.of(type).getTypes().rawTypes().stream()
                .anyMatch(each -> each.getName().equals(supertype));
    }

    static boolean isProtobuf(Class<?> type) {
        return isA(type, "com.google.protobuf.MessageLite")
                && method(type, "parseFrom", byte[].class).isPresent();
    }

    /** Whether its instances stand for another: an ORM's proxy for its entity, or Kotlin's lazy for a computed one. */
    static boolean isStandIn(Class<?> type) {
        return (isGenerated(type) || KOTLIN_LAZY.matcher(type.getName()).matches())
                && !type.isHidden()
                && method(type, "writeReplace").isPresent();
    }

    /** What a stand-in gives to Java's serialization in its place. */
    static Object behind(Object standIn) throws ReflectiveOperationException {
        Class<?> type = standIn.getClass();
        Object original = method(type, "writeReplace").orElseThrow().invoke(standIn);
        if (original.getClass() == type
                || (isGenerated(type) && !original.getClass().isInstance(standIn))) {
            throw Refusal.ofClass(type, "a proxy that has not been loaded. Fetch it in the loader");
        }
        return original;
    }

    static Refusal closed(Class<?> type) {
        return Refusal.ofClass(
                type,
                "which cannot be copied. Use another type, make it a transient field that a constructor with no arguments sets, or give the cache a codec");
    }

    /** The class and its superclasses, as far as they are outside the JDK. */
    static Stream<Class<?>> lineage(Class<?> type) {
        return Stream.iterate(type, each -> each != null && !isOfJdk(each), Class::getSuperclass);
    }

    static Class<?> nearestOfJdk(Class<?> type) {
        return isOfJdk(type) ? type : nearestOfJdk(type.getSuperclass());
    }

    /** The instance fields of its {@link #lineage}, the inherited ones first. */
    static List<Field> fields(Class<?> type) {
        return Lists.reverse(lineage(type).toList()).stream()
                .flatMap(Classes::ownFields)
                .toList();
    }

    static Stream<Field> ownFields(Class<?> type) {
        return Stream.of(type.getDeclaredFields()).filter(field -> !Modifier.isStatic(field.getModifiers()));
    }

    /** The abstract methods of an interface, or the getters that a protobuf message declares, sorted by name. */
    static List<Method> getters(Class<?> type) {
        return Stream.of(type.getMethods())
                .filter(method -> type.isInterface()
                        ? Modifier.isAbstract(method.getModifiers())
                        : method.getDeclaringClass() == type && method.getName().startsWith("get"))
                .sorted(Comparator.comparing(Method::getName).thenComparing(Method::toString))
                .toList();
    }

    /** A method that the class declares or inherits, of any visibility. */
    static Optional<Method> method(Class<?> type, String name, Class<?>... parameters) {
        return lineage(type)
                .flatMap(each -> Stream.of(each.getDeclaredMethods()))
                .filter(method ->
                        method.getName().equals(name) && Arrays.equals(method.getParameterTypes(), parameters))
                .filter(method -> method.getDeclaringClass() == type || !Modifier.isPrivate(method.getModifiers()))
                .filter(Classes::open)
                .findFirst();
    }

    static boolean definesEquals(Class<?> type) throws NoSuchMethodException {
        return type.getMethod("equals", Object.class).getDeclaringClass() != Object.class;
    }

    /** Jackson does the opening, since a module that holds values commonly opens them to Jackson alone. */
    static boolean open(Member member) {
        try {
            ClassUtil.checkAndFixAccess(member, true);
            return true;
        } catch (RuntimeException closed) {
            return false;
        }
    }

    /** The constructor with no arguments, or else one that runs only the nearest superclass's, or the base's. */
    static Constructor<?> blankConstructor(Class<?> type, Class<?> base) throws ReflectiveOperationException {
        Optional<Constructor<?>> nearest = lineage(type)
                .flatMap(each -> Stream.of(each.getDeclaredConstructors()))
                .filter(constructor -> constructor.getParameterCount() == 0 && open(constructor))
                .findFirst();
        if (nearest.isPresent() && nearest.get().getDeclaringClass() == type) {
            return nearest.get();
        }
        // The JDK exports this class for serialization libraries, but javac warns of any mention of it.
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        return (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(
                        factory.getMethod("getReflectionFactory").invoke(null),
                        type,
                        nearest.isPresent() ? nearest.get() : base.getConstructor());
    }

    /** The static final fields of the class or a supertype that may hold one of its instances. */
    static List<Field> constants(Class<?> type) {
        return TypeToken.of(type).getTypes().rawTypes().stream()
                .filter(holder -> !isOfJdk(holder))
                .flatMap(holder -> Stream.of(holder.getDeclaredFields()))
                .filter(field -> Modifier.isStatic(field.getModifiers()) && Modifier.isFinal(field.getModifiers()))
                .filter(field -> field.getType().isAssignableFrom(type) && open(field))
                .toList();
    }

    /** The concrete classes that a type names: itself, and its subclasses by {@code permits} or by annotation. */
    static Stream<Class<?>> namedBy(Class<?> type) {
        return Streams.stream(
                        Traverser.<Class<?>>forGraph(Classes::namedSubclasses).breadthFirst(type))
                .filter(each -> !isAbstract(each));
    }

    private static List<Class<?>> namedSubclasses(Class<?> type) {
        if (type.isEnum() || isOfJdk(type)) {
            return List.of();
        }
        return Streams.<Class<?>>concat(
                        JSON_NODES.stream(),
                        Stream.ofNullable(type.getPermittedSubclasses()).flatMap(Stream::of),
                        Stream.ofNullable(type.getAnnotation(JsonSubTypes.class))
                                .flatMap(listed -> Stream.of(listed.value()))
                                .map(JsonSubTypes.Type::value),
                        Stream.ofNullable(type.getAnnotation(JsonDeserialize.class))
                                .map(JsonDeserialize::as))
                .filter(type::isAssignableFrom)
                .toList();
    }
}
