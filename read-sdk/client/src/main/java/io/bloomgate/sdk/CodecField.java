package io.bloomgate.sdk;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One field of an application's class. */
record CodecField(Field field, CodecType type) {
    /** The fields that are stored, with those that the class inherits. */
    static List<CodecField> stored(CodecType owner) {
        return of(owner, field -> !Modifier.isTransient(field.getModifiers()));
    }

    /** The fields that are left out, except those that a compiler or an ORM's enhancer has added for its own use. */
    static List<CodecField> transients(CodecType owner) {
        return of(
                owner,
                field -> Modifier.isTransient(field.getModifiers())
                        && !field.isSynthetic()
                        && !field.getName().startsWith("$$"));
    }

    private static List<CodecField> of(CodecType owner, Predicate<Field> wanted) {
        return CodecClasses.fields(owner.raw()).stream()
                .filter(wanted)
                .map(field -> new CodecField(field, owner.typeOf(field)))
                .toList();
    }

    static Map<String, CodecType> parts(List<CodecField> fields) {
        Map<String, CodecType> parts = new LinkedHashMap<>();
        fields.forEach(field -> parts.put(field.step(), field.type));
        return parts;
    }

    String step() {
        return "." + field.getName();
    }

    Optional<Method> getter() {
        return Stream.of(field.getDeclaringClass().getMethods())
                .filter(method -> method.getParameterCount() == 0 && method.getReturnType() == field.getType())
                .filter(method -> Stream.of("", "get", "is")
                        .anyMatch(prefix -> method.getName().equalsIgnoreCase(prefix + field.getName())))
                .findFirst();
    }

    void write(@Nullable Object value, CodecOutput out) {
        try {
            type.write(value, out);
        } catch (CodecRefusal e) {
            throw e.within(step());
        }
    }

    @Nullable
    Object read(CodecInput in) {
        try {
            return type.read(in);
        } catch (CodecRefusal e) {
            throw e.within(step());
        }
    }
}
