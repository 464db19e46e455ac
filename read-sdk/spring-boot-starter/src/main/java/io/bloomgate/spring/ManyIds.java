package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The shape of a method such as {@code findAllById(ids)}. Its last parameter holds ids. It returns a map by id, or the
 * rows, each of which has its id in a property.
 *
 * @param row the type of one id's value
 * @param idOf gives a row's id; null if the method returns a map
 * @param saysById whether its name says that it finds rows by their ids and does nothing else
 */
record ManyIds(
        Ids ids, Class<?> container, Type row, @Nullable Function<Object, @Nullable Object> idOf, boolean saysById) {
    private static final Pattern BY_PROPERTY = Pattern.compile(".*By(\\w+?)(s|In|List)?");
    private static final Pattern ORDERS_OR_LIMITS = Pattern.compile(".*(OrderBy|Sorted|Top|First|Latest).*");

    /** A method's last parameter, if that is a collection or an array of values that a column can hold. */
    record Ids(int position, Class<?> container, Class<?> element) {
        static Optional<Ids> of(Method method, Class<?> owner, KeyRule key) {
            int last = method.getParameterCount() - 1;
            if (last < 0) {
                return Optional.empty();
            }
            TypeToken<?> type = TypeToken.of(owner).resolveType(method.getGenericParameterTypes()[last]);
            TypeToken<?> element = type.isArray() ? type.getComponentType() : elementOf(type);
            return element == null
                            || type.getRawType() == byte[].class
                            || element.getRawType() == byte[].class
                            || element.getRawType() == Object.class
                            || !SpringKey.mayBeColumnValue(element.getRawType())
                            || !key.takesAsWhole(last)
                    ? Optional.empty()
                    : Optional.of(
                            new Ids(last, type.getRawType(), element.wrap().getRawType()));
        }

        List<@Nullable Object> in(Object[] arguments) {
            Object given = arguments[position];
            return given instanceof Iterable<?> elements
                    ? Lists.newArrayList(elements)
                    : Arrays.asList(ObjectUtils.toObjectArray(given));
        }

        /** The same arguments with one id in place of all, as the method for one id gets them. */
        Object[] withOne(Object[] arguments, Object id) {
            Object[] changed = arguments.clone();
            changed[position] = id;
            return changed;
        }

        Object[] withOnly(Object[] arguments, List<?> some) {
            return withOne(
                    arguments,
                    requireNonNull(
                            DefaultConversionService.getSharedInstance().convert(new ArrayList<>(some), container)));
        }
    }

    /** Null unless a list or a set can stand in for the type. */
    private static @Nullable TypeToken<?> elementOf(TypeToken<?> type) {
        Class<?> raw = type.getRawType();
        return Iterable.class.isAssignableFrom(raw)
                        && (raw.isAssignableFrom(ArrayList.class) || raw.isAssignableFrom(LinkedHashSet.class))
                ? type.resolveType(Iterable.class.getTypeParameters()[0])
                : null;
    }

    /**
     * Empty if each call must be cached as a whole. With no filter, Spring does that, so only a clear name changes it.
     */
    static Optional<ManyIds> of(Method method, Class<?> owner, KeyRule key, boolean hasFilter) {
        ReturnType returns = ReturnType.of(method, owner);
        if (returns.isFuture()
                || returns.isOptional()
                || ORDERS_OR_LIMITS.matcher(method.getName()).matches()) {
            return Optional.empty();
        }
        return Ids.of(method, owner, key)
                .flatMap(ids -> of(method, ids, TypeToken.of(returns.value())))
                .filter(shape -> hasFilter || shape.saysById());
    }

    private static Optional<ManyIds> of(Method method, Ids ids, TypeToken<?> result) {
        Class<?> container = result.getRawType();
        if (Map.class.isAssignableFrom(container) && container.isAssignableFrom(LinkedHashMap.class)) {
            TypeToken<?> row = result.resolveType(Map.class.getTypeParameters()[1]);
            return result.resolveType(Map.class.getTypeParameters()[0]).getRawType() == ids.element()
                    ? Optional.of(new ManyIds(ids, container, row.getType(), null, saysById(method, row.getRawType())))
                    : Optional.empty();
        }
        TypeToken<?> row = elementOf(result);
        return row == null
                ? Optional.empty()
                : reader(row.getRawType(), propertyAskedFor(method, row.getRawType()), ids.element())
                        .map(idOf ->
                                new ManyIds(ids, container, row.getType(), idOf, saysById(method, row.getRawType())));
    }

    private static boolean saysById(Method method, Class<?> row) {
        String words = "(?i)(find|get|load|select|list|query|fetch|read)?(All|Batch|List|Many|Map|"
                + Pattern.quote(nounOf(row)) + "(e?s)?)*(By)?(Ids?|IdIn)?";
        return method.getName().matches(words) && propertyAskedFor(method, row).equals("id");
    }

    /** "User" for {@code User} and {@code UserDto}. */
    private static String nounOf(Class<?> row) {
        return row.getSimpleName().replaceFirst("(?<=.)(Dto|DTO|Vo|VO|DO|PO|Entity)$", "");
    }

    /** By the method's name, as {@code findBySlugIn}; or else by its parameter's, as {@code slugs}. */
    private static String propertyAskedFor(Method method, Class<?> row) {
        Matcher named = BY_PROPERTY.matcher(method.getName());
        Parameter ids = method.getParameters()[method.getParameterCount() - 1];
        String property = named.matches() ? named.group(1) : ids.getName().replaceFirst("(s|List|Set)$", "");
        return method.getName().endsWith("BatchIds") || property.equalsIgnoreCase(nounOf(row) + "Id")
                ? "id"
                : StringUtils.uncapitalize(property);
    }

    /** Prefers a getter, since the fields of an ORM's proxy are empty. */
    private static Optional<Function<Object, @Nullable Object>> reader(Class<?> row, String property, Class<?> type) {
        String name = Lookalike.fieldsOf(row).stream()
                .filter(field -> property.equals("id") && isId(field, row))
                .map(Field::getName)
                .findFirst()
                .orElse(property);
        Method getter = Stream.of("get" + StringUtils.capitalize(name), name)
                .flatMap(each -> Stream.ofNullable(ReflectionUtils.findMethod(row, each)))
                .filter(found -> fits(row, found.getGenericReturnType(), type) && found.trySetAccessible())
                .findFirst()
                .orElse(null);
        if (getter != null) {
            return Optional.of(each -> ReflectionUtils.invokeMethod(getter, each));
        }
        return Lookalike.fieldsOf(row).stream()
                .filter(field -> field.getName().equals(name) && fits(row, field.getGenericType(), type))
                .findFirst()
                .map(field -> each -> ReflectionUtils.getField(field, each));
    }

    private static boolean isId(Field field, Class<?> row) {
        return Stream.of(field.getAnnotations())
                        .anyMatch(mark -> mark.annotationType().getSimpleName().matches("(Table)?Id"))
                || (field.getName().equalsIgnoreCase(nounOf(row) + "Id")
                        && ReflectionUtils.findField(row, "id") == null);
    }

    private static boolean fits(Class<?> row, Type declared, Class<?> id) {
        return TypeToken.of(row).resolveType(declared).wrap().getRawType() == id;
    }

    /** The method's result by id, in its own order. Null if it has two rows for one id, or a null. */
    @Nullable
    Map<Object, Object> byId(Object result) {
        Map<Object, Object> rows = new LinkedHashMap<>();
        if (idOf == null) {
            rows.putAll((Map<?, ?>) result);
            return rows.containsValue(null) ? null : rows;
        }
        for (Object each : (Iterable<?>) result) {
            if (each == null || rows.put(idOf.apply(each), each) != null) {
                return null;
            }
        }
        return rows;
    }

    /** What the method would return. Two spellings of an id may have found one row, which a list has only once. */
    Object resultOf(Map<Object, Object> rows) {
        if (idOf == null) {
            return new LinkedHashMap<>(rows);
        }
        Map<@Nullable Object, Object> distinct = new LinkedHashMap<>();
        rows.values().forEach(each -> distinct.putIfAbsent(idOf.apply(each), each));
        return container.isAssignableFrom(ArrayList.class)
                ? new ArrayList<>(distinct.values())
                : new LinkedHashSet<>(distinct.values());
    }
}
