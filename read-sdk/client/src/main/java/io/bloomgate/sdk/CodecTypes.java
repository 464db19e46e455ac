package io.bloomgate.sdk;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.type.ResolvedRecursiveType;
import com.fasterxml.jackson.databind.type.TypeFactory;
import java.lang.reflect.Type;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/** The declared types that one cache's values are made of. Two caches share nothing that they learn. */
final class CodecTypes {
    static final TypeFactory GENERICS = TypeFactory.defaultInstance();

    /** A type such as {@code Nest<T>} with a field {@code Nest<List<T>>} leads to new types without end. */
    private static final int MAX_CHECKED_NESTING = 8;

    /** Jackson's types are not equal to themselves where they are recursive, and their names omit the class loader. */
    private record Name(Class<?> raw, String withArguments) {}

    private final ConcurrentMap<Name, CodecType> known = new ConcurrentHashMap<>();

    private final @Nullable LazyValues lazyValues;

    CodecTypes(@Nullable LazyValues lazyValues) {
        this.lazyValues = lazyValues;
    }

    @Nullable
    LazyValues lazyValues() {
        return lazyValues;
    }

    CodecType of(Type type) {
        JavaType resolved = type instanceof ResolvedRecursiveType recursive
                ? recursive.getSelfReferencedType()
                : GENERICS.constructType(type);
        return known.computeIfAbsent(
                new Name(resolved.getRawClass(), resolved.toCanonical()), name -> new CodecType(resolved, this));
    }

    /** Throws a {@link CodecRefusal} if any type that this one leads to cannot be kept. */
    CodecType checked(Type type) {
        CodecType root = of(type);
        check(root.simpleName(), root, new HashSet<>());
        return root;
    }

    private static void check(String step, CodecType type, Set<CodecType> seen) {
        if (nesting(type.type(), 0) > MAX_CHECKED_NESTING || !seen.add(type)) {
            return;
        }
        try {
            for (CodecForm form : type.declaredForms()) {
                form.parts().forEach((next, part) -> check(next, part, seen));
            }
        } catch (CodecRefusal e) {
            throw e.within(step);
        }
    }

    private static int nesting(JavaType type, int above) {
        if (above > MAX_CHECKED_NESTING) {
            return above;
        }
        int deepest = type.isArrayType() ? nesting(type.getContentType(), above + 1) : above;
        for (JavaType argument : type.getBindings().getTypeParameters()) {
            deepest = Math.max(deepest, nesting(argument, above + 1));
        }
        return deepest;
    }
}
