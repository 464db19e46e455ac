package io.bloomgate.spring;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/** Recognises the types of libraries that the starter does not depend on. */
final class TypeNames {
    private static final ClassValue<List<String>> KNOWN = new ClassValue<>() {
        @Override
        protected List<String> computeValue(Class<?> type) {
            Stream<Class<?>> supertypes =
                    Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
            return Stream.concat(
                            Stream.of(ClassUtils.getShortName(type.getName())),
                            supertypes.flatMap(supertype -> of(supertype).stream()))
                    .toList();
        }
    };

    private TypeNames() {}

    /** The names, without their packages, of the type and all that it extends or implements. */
    static List<String> of(Class<?> type) {
        return KNOWN.get(type);
    }
}
