package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.ResolvedRecursiveType;
import com.google.common.hash.Hashing;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The tag of an application's class: a hash that changes when a field is added, removed, renamed, retyped or made
 * transient.
 */
final class CodecTag {
    private static final Pattern QUALIFIER = Pattern.compile("[\\w.$]*[.$]");

    private CodecTag() {}

    /**
     * Only a subclass's name counts, and no package does otherwise, so two services can share a cache with each its own
     * copy of a class.
     */
    static long of(CodecType actual, Class<?> declared, CodecForm form) {
        StringBuilder layout =
                new StringBuilder(actual.raw() == declared ? "" : actual.raw().getName());
        layout.append(
                actual.raw().isArray()
                        ? "[]"
                        : actual.raw().isEnum() ? "enum" : actual.raw().isRecord() ? "record" : "class");
        if (form instanceof CodecJson) {
            describeAllBelow(actual, layout.append(" json"), new HashSet<>());
        } else {
            describe(actual.raw(), layout);
        }
        return Hashing.murmur3_128().hashString(layout, UTF_8).asLong();
    }

    private static void describe(Class<?> type, StringBuilder layout) {
        if (type.isEnum()) {
            return;
        }
        for (Field field : CodecClasses.fields(type)) {
            layout.append(';').append(field.getName()).append(':');
            layout.append(
                    QUALIFIER.matcher(field.getGenericType().getTypeName()).replaceAll(""));
            if (Modifier.isTransient(field.getModifiers())) {
                layout.append(" transient");
            }
        }
    }

    /** The objects within JSON have no tags of their own. */
    private static void describeAllBelow(CodecType type, StringBuilder layout, Set<Class<?>> seen) {
        for (Class<?> named : CodecClasses.namedBy(type.raw())) {
            if (!CodecClasses.isOfJdk(named) && seen.add(named)) {
                describe(named, layout);
                CodecType owner = type.narrowedTo(named);
                CodecClasses.fields(named).forEach(field -> describeAllBelow(owner.typeOf(field), layout, seen));
            }
        }
        List<JavaType> arguments = type.raw().isArray()
                ? List.of(type.type().getContentType())
                : type.type().getBindings().getTypeParameters();
        arguments.stream()
                .filter(argument -> !(argument instanceof ResolvedRecursiveType))
                .forEach(argument -> describeAllBelow(type.types().of(argument), layout, seen));
    }
}
