package io.bloomgate.sdk.internal.value;

import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One field of an application's class, and its step in a path, such as {@code .title}. */
record Property(Field field, String step, DeclaredType type) {
    /** The stored or the transient fields. Transient ones that a compiler or an ORM's enhancer added do not count. */
    static List<Property> of(DeclaredType owner, boolean transients) {
        return Classes.fields(owner.raw()).stream()
                .filter(field -> Classes.isTransient(field) == transients)
                .filter(field ->
                        !transients || !(field.isSynthetic() || field.getName().startsWith("$$")))
                .map(field -> new Property(field, "." + field.getName(), owner.member(field, field.getGenericType())))
                .toList();
    }

    static Map<String, DeclaredType> byStep(List<Property> properties) {
        Map<String, DeclaredType> parts = new LinkedHashMap<>();
        properties.forEach(each -> parts.put(each.step, each.type));
        return parts;
    }

    void write(Traversal kryo, Output out, Object owner) throws IllegalAccessException {
        type.write(kryo, out, field.get(owner), step);
    }

    void refuseUnless(boolean kept, String reason) {
        if (!kept) {
            throw new Refusal(reason).within(step);
        }
    }
}
