package io.bloomgate.spring;

import com.google.common.collect.Iterables;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises the objects that JPA, Spring Data or MyBatis-Plus map to a table's rows. */
final class MappedRows {
    private static final Set<String> ANNOTATIONS = Set.of("Entity", "Table", "TableName");

    private static final ClassValue<Boolean> IS_MAPPED = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                    .flatMap(each -> Stream.of(each.getDeclaredAnnotations()))
                    .anyMatch(mark -> ANNOTATIONS.contains(mark.annotationType().getSimpleName()));
        }
    };

    private MappedRows() {}

    /** Whether it is such an object, or a collection, page or map of them. */
    static boolean include(@Nullable Object value) {
        Object several = value instanceof Map<?, ?> map ? map.values() : value;
        Object one = several instanceof Iterable<?> elements ? Iterables.getFirst(elements, null) : value;
        return one != null && IS_MAPPED.get(one.getClass());
    }
}
