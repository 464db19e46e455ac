package io.bloomgate.sdk;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.databind.JsonNode;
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
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the default codec learns of a class by reflection. */
final class CodecClasses {
    private static final Pattern PROXY_NAME = Pattern.compile("\\$\\$|\\$HibernateProxy|\\$ByteBuddy");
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

    private CodecClasses() {}

    @SuppressWarnings("ReferenceEquality")
    static boolean isOfJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return !type.isArray() && (loader == null || loader == ClassLoader.getPlatformClassLoader());
    }

    static boolean isAbstract(Class<?> type) {
        return !type.isArray() && !type.isEnum() && Modifier.isAbstract(type.getModifiers());
    }

    /** A lambda or a proxy, whose fields lead to code and connections. */
    static boolean isGenerated(Class<?> type) {
        return type.isHidden()
                || Proxy.isProxyClass(type)
                || PROXY_NAME.matcher(type.getName()).find();
    }

    /** Whether its instances stand for another: an ORM's proxy for its entity, or Kotlin's lazy for a computed one. */
    static boolean isStandIn(Class<?> type) {
        return (isGenerated(type)
                        || (type.getName().startsWith("kotlin.")
                                && type.getName().endsWith("LazyImpl")))
                && !type.isHidden()
                && hook(type, "writeReplace").isPresent();
    }

    /** What a stand-in gives to Java's serialization in its place. */
    static Object original(Object standIn) throws ReflectiveOperationException {
        return hook(standIn.getClass(), "writeReplace").orElseThrow().invoke(standIn);
    }

    /** A method that the class declares for Java's serialization. */
    static Optional<Method> hook(Class<?> type, String name, Class<?>... parameters) {
        return Stream.of(type.getDeclaredMethods())
                .filter(method -> method.getName().equals(name)
                        && Arrays.equals(method.getParameterTypes(), parameters)
                        && open(method))
                .findAny();
    }

    private static Class<?> nearestOfJdk(Class<?> type) {
        return isOfJdk(type) ? type : nearestOfJdk(type.getSuperclass());
    }

    /** Whether it is an application's named subclass of {@code ArrayList} or the like, which may add fields. */
    static boolean extendsJdkCollection(Class<?> type) {
        if (isOfJdk(type) || type.isInterface() || type.isAnonymousClass()) {
            return false;
        }
        Class<?> base = nearestOfJdk(type);
        return !isAbstract(base)
                && (Collection.class.isAssignableFrom(base) || Map.class.isAssignableFrom(base))
                && CodecContainer.of(base, base).isPresent();
    }

    /** Refuses a class that has state in fields which are not its own to copy. */
    static void requireOwnState(Class<?> type) {
        if (isGenerated(type)) {
            throw CodecRefusal.ofClass(type, "a lambda or a proxy, which is code and not data");
        }
        if (isOfJdk(type)) {
            throw closed(type);
        }
        for (Field field : fields(type)) {
            if (field.isSynthetic()
                    && (field.getName().startsWith("this$") || field.getName().startsWith("val$"))) {
                throw CodecRefusal.ofClass(type, "which holds on to the code around it. Make it a static class");
            }
        }
        if (extendsJdkCollection(type)) {
            return;
        }
        for (Class<?> base = nearestOfJdk(type); base != null; base = base.getSuperclass()) {
            // AbstractList and AbstractMap have only transient fields, for views and counts.
            boolean skeleton = isAbstract(base);
            if (instanceFields(base).anyMatch(field -> !(skeleton && Modifier.isTransient(field.getModifiers())))) {
                throw CodecRefusal.ofClass(type, "which inherits closed fields from " + base.getName());
            }
        }
    }

    static CodecRefusal closed(Class<?> type) {
        return CodecRefusal.ofClass(
                type,
                "which cannot be copied. Use another type, or make it a transient field that a constructor with no arguments sets");
    }

    /** The instance fields that the class and its superclasses outside the JDK declare. */
    static List<Field> fields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> each = type; each != null && !isOfJdk(each); each = each.getSuperclass()) {
            fields.addAll(0, instanceFields(each).toList());
        }
        return fields;
    }

    private static Stream<Field> instanceFields(Class<?> type) {
        return Stream.of(type.getDeclaredFields()).filter(field -> !Modifier.isStatic(field.getModifiers()));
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

    /**
     * The constructor with no arguments, or else one that runs only the nearest superclass's, as deserialization does.
     */
    static Constructor<?> blankConstructor(Class<?> type) throws ReflectiveOperationException {
        Constructor<?> nearest = Stream.<Class<?>>iterate(type, each -> !isOfJdk(each), Class::getSuperclass)
                .flatMap(each -> Stream.of(each.getDeclaredConstructors()))
                .filter(constructor -> constructor.getParameterCount() == 0 && open(constructor))
                .findFirst()
                .orElse(null);
        if (nearest == null) {
            Class<?> base = extendsJdkCollection(type) ? nearestOfJdk(type) : Object.class;
            nearest = base.getConstructor();
        }
        if (nearest.getDeclaringClass() == type) {
            return nearest;
        }
        // The JDK exports this class for serialization libraries, but javac warns of any mention of it.
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        return (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, nearest);
    }

    static boolean definesEquals(Class<?> type) {
        try {
            return type.getMethod("equals", Object.class).getDeclaringClass() != Object.class;
        } catch (NoSuchMethodException e) {
            throw new AssertionError(e);
        }
    }

    /** The instances of the class that it or a supertype holds in static final fields, by name. */
    static Map<String, Object> constants(Class<?> type) {
        Map<String, Object> constants = new TreeMap<>();
        for (Class<?> holder : TypeToken.of(type).getTypes().rawTypes()) {
            for (Field field : holder.getDeclaredFields()) {
                int modifiers = field.getModifiers();
                if (!isOfJdk(holder)
                        && Modifier.isStatic(modifiers)
                        && Modifier.isFinal(modifiers)
                        && field.getType().isAssignableFrom(type)
                        && open(field)) {
                    try {
                        Object constant = field.get(null);
                        if (type.isInstance(constant)) {
                            constants.putIfAbsent(field.getName(), constant);
                        }
                    } catch (IllegalAccessException e) {
                        throw CodecRefusal.of(e);
                    }
                }
            }
        }
        return constants;
    }

    /** The concrete classes that a type names: itself, and its subclasses by {@code permits} or by annotation. */
    static List<Class<?>> namedBy(Class<?> type) {
        Set<Class<?>> named = new LinkedHashSet<>();
        collectNamed(type, named);
        return named.stream().filter(each -> !isAbstract(each)).toList();
    }

    private static void collectNamed(Class<?> type, Set<Class<?>> named) {
        if (!named.add(type) || type.isEnum() || isOfJdk(type)) {
            return;
        }
        List<Class<?>> below = new ArrayList<>(JsonNode.class.isAssignableFrom(type) ? JSON_NODES : List.of());
        if (type.isSealed()) {
            below.addAll(List.of(type.getPermittedSubclasses()));
        }
        JsonSubTypes listed = type.getAnnotation(JsonSubTypes.class);
        if (listed != null) {
            Stream.of(listed.value()).forEach(subtype -> below.add(subtype.value()));
        }
        JsonDeserialize implementation = type.getAnnotation(JsonDeserialize.class);
        if (implementation != null) {
            below.add(implementation.as());
        }
        below.stream().filter(type::isAssignableFrom).forEach(subclass -> collectNamed(subclass, named));
    }
}
