package io.bloomgate.sdk.internal.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.ResolvedRecursiveType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Primitives;
import java.lang.reflect.Field;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The tag of an application's class: a hash that changes when a field is added, removed, renamed, retyped or made
 * transient. Only a subclass's name counts, so two services can share a cache with each its own copy of a class.
 */
final class Fingerprint {
    private static final Pattern QUALIFIER = Pattern.compile("[\\w.$]*[.$]");

    private Fingerprint() {}

    static long of(Class<?> actual, Class<?> declared) {
        return hash(actual, declared, describe(actual));
    }

    /** For a class that is stored as JSON or protobuf, inside which the objects have no tags of their own. */
    static long withAllBelow(JavaType actual, Class<?> declared) {
        Set<Class<?>> below = new LinkedHashSet<>();
        collect(actual, below);
        return hash(
                actual.getRawClass(),
                declared,
                below.stream().map(Fingerprint::describe).toList().toString());
    }

    /** Spells a type and its arguments, with an application's class given by its members and not by its name. */
    static String shape(JavaType type) {
        Class<?> raw = type.getRawClass();
        return (Classes.isOfJdk(raw) ? Primitives.wrap(raw).getName() : describe(raw))
                + arguments(type).stream()
                        .filter(each -> !(each instanceof ResolvedRecursiveType))
                        .map(Fingerprint::shape)
                        .toList();
    }

    private static List<JavaType> arguments(JavaType type) {
        return type.isArrayType()
                ? List.of(type.getContentType())
                : type.getBindings().getTypeParameters();
    }

    /** The sign bit keeps it apart from the fixed tags. */
    private static long hash(Class<?> actual, Class<?> declared, String layout) {
        String name = actual == declared ? "" : actual.getName();
        return Hashing.farmHashFingerprint64()
                        .hashString(name + ":" + layout, UTF_8)
                        .asLong()
                | Long.MIN_VALUE;
    }

    private static String describe(Class<?> type) {
        String kind = type.isArray() ? "array" : type.isEnum() ? "enum" : type.isRecord() ? "record" : "class";
        return members(type)
                .map(member -> member.getKey() + ":"
                        + QUALIFIER.matcher(member.getValue().getTypeName()).replaceAll(""))
                .collect(joining(";", kind + " ", ""));
    }

    private static Stream<Map.Entry<String, Type>> members(Class<?> type) {
        if (type.isInterface() || Classes.isProtobuf(type)) {
            return Classes.getters(type).stream()
                    .map(getter -> Map.entry(getter.getName(), getter.getGenericReturnType()));
        }
        return (type.isEnum() ? Stream.<Field>empty() : Classes.fields(type).stream())
                .map(field -> Map.entry(
                        (Classes.isTransient(field) ? "transient " : "") + field.getName(), field.getGenericType()));
    }

    private static void collect(JavaType type, Set<Class<?>> below) {
        Classes.namedBy(type.getRawClass())
                .filter(named -> !Classes.isOfJdk(named))
                .forEach(named -> {
                    if (below.add(named)) {
                        members(named)
                                .forEach(member ->
                                        collect(TypeFactory.defaultInstance().constructType(member.getValue()), below));
                    }
                });
        List<JavaType> next = new ArrayList<>(arguments(type));
        if (!Classes.isOfJdk(type.getRawClass()) && type.getSuperClass() != null && !type.isEnumType()) {
            next.addAll(type.getSuperClass().getBindings().getTypeParameters());
        }
        next.stream().filter(each -> !(each instanceof ResolvedRecursiveType)).forEach(each -> collect(each, below));
    }
}
