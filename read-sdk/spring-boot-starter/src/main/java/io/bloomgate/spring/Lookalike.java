package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Makes a method's answer for one missing key from its answers for two others. It copies the first answer, field by
 * field. Where the two differ just as their keys do, as in "Post 7 not found" and "Post 9 not found", the copy gets the
 * wanted key. A time is kept. Any other text that differs might name a key in some other way, and is replaced.
 */
final class Lookalike {
    static final String NEUTRAL_TEXT = "Not found";
    private static final int MAX_OBJECTS = 500;
    private static final char FIRST_PLACEHOLDER = '\uE000';
    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
    private static final Pattern TIME_AS_TEXT = Pattern.compile("\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:[\\d:.+Z-]+");
    private static final SpringObjenesis WITHOUT_CONSTRUCTOR = new SpringObjenesis();

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> !Modifier.isStatic(field.getModifiers())
                            && !isOfJdk(field.getDeclaringClass())
                            && field.trySetAccessible());
            return fields;
        }
    };

    /** Makes an exception with a message and a cause, and runs none of its own constructors, as serialization does. */
    private static final ClassValue<Constructor<?>> EXCEPTIONS = new ClassValue<>() {
        @Override
        protected Constructor<?> computeValue(Class<?> type) {
            try {
                // By name, since the compiler warns of this class, which the JDK exports for just such uses.
                Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
                return (Constructor<?>) factory.getMethod(
                                "newConstructorForSerialization", Class.class, Constructor.class)
                        .invoke(
                                factory.getMethod("getReflectionFactory").invoke(null),
                                type,
                                Throwable.class.getConstructor(String.class, Throwable.class));
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("This JVM cannot copy an exception.", e);
            }
        }
    };

    /** A column in which the two answers' keys differ, with each key's value as text. */
    record Column(String first, String second, String wanted) {}

    private final List<Column> columns;
    private int objects;

    private Lookalike(List<Column> columns) {
        this.columns = columns;
    }

    /** @throws RuntimeException if the two differ in another way, or cannot be copied; the message says how */
    static Object of(Object first, Object second, List<Column> columns) throws ReflectiveOperationException {
        return requireNonNull(new Lookalike(columns).blend(first, second));
    }

    /** The instance fields of a class, without those that the JDK declares. */
    static List<Field> fieldsOf(Class<?> type) {
        return FIELDS.get(type);
    }

    private static boolean isOfJdk(Class<?> type) {
        return type.getName().startsWith("java.");
    }

    private @Nullable Object blend(@Nullable Object first, @Nullable Object second)
            throws ReflectiveOperationException {
        if (first == null && second == null) {
            return null;
        }
        checkState(++objects <= MAX_OBJECTS, "It holds over %s objects.", MAX_OBJECTS);
        if (first == null || second == null || first.getClass() != second.getClass()) {
            throw new IllegalStateException("Its parts differ in kind from one key to the next.");
        }
        Class<?> type = first.getClass();
        if (first instanceof Throwable thrown) {
            Throwable other = (Throwable) second;
            Object made = EXCEPTIONS
                    .get(type)
                    .newInstance(
                            blend(thrown.getMessage(), other.getMessage()), blend(thrown.getCause(), other.getCause()));
            return withFields(made, first, second);
        }
        if (first instanceof Map || first instanceof Collection) {
            return container(first, second);
        }
        if (first instanceof Object[] elements) {
            return container(Arrays.asList(elements), Arrays.asList((Object[]) second)) instanceof List<?> blended
                    ? blended.toArray(elements.clone())
                    : first;
        }
        if (isOfJdk(type) || type.isArray() || type.isHidden() || first instanceof Enum) {
            return Objects.deepEquals(first, second) || isTime(first) ? first : leaf(first, second);
        }
        if (!type.isRecord()) {
            return withFields(WITHOUT_CONSTRUCTOR.newInstance(type), first, second);
        }
        List<@Nullable Object> components = new ArrayList<>();
        for (Field field : fieldsOf(type)) {
            components.add(blend(field.get(first), field.get(second)));
        }
        return ReflectionUtils.accessibleConstructor(
                        type, fieldsOf(type).stream().map(Field::getType).toArray(Class<?>[]::new))
                .newInstance(components.toArray());
    }

    private Object withFields(Object made, Object first, Object second) throws ReflectiveOperationException {
        for (Field field : fieldsOf(made.getClass())) {
            field.set(made, blend(field.get(first), field.get(second)));
        }
        return made;
    }

    /** One that has no plain constructor cannot be changed, as a rule, and so is shared if it is the same in both. */
    @SuppressWarnings("unchecked") // The copy gets the elements of a container of its own class.
    private Object container(Object first, Object second) throws ReflectiveOperationException {
        Constructor<?> plain = ClassUtils.getConstructorIfAvailable(first.getClass());
        if (plain == null && first.equals(second)) {
            return first;
        }
        Object made = plain != null
                ? BeanUtils.instantiateClass(plain)
                : first instanceof Map ? new LinkedHashMap<>() : new ArrayList<>();
        if (first instanceof Map<?, ?> entries) {
            Map<?, ?> others = (Map<?, ?>) second;
            checkState(entries.keySet().equals(others.keySet()), "A map's keys differ from one key to the next.");
            ((Map<?, ?>) made).clear();
            for (Map.Entry<?, ?> entry : entries.entrySet()) {
                ((Map<Object, @Nullable Object>) made)
                        .put(entry.getKey(), blend(entry.getValue(), others.get(entry.getKey())));
            }
        } else {
            Collection<?> others = (Collection<?>) second;
            checkState(
                    ((Collection<?>) first).size() == others.size(), "A list's size differs from one key to the next.");
            Iterator<?> other = others.iterator();
            for (Object element : (Collection<?>) first) {
                ((Collection<@Nullable Object>) made).add(blend(element, other.next()));
            }
        }
        return made instanceof HashMap || made instanceof ArrayList ? withFields(made, first, second) : made;
    }

    /** True for a time that cannot have come from the key. */
    private boolean isTime(Object leaf) {
        if (columns.stream()
                .anyMatch(column -> column.first().equals(leaf.toString())
                        || DATE.matcher(column.first()).lookingAt())) {
            return false;
        }
        long now = System.currentTimeMillis();
        long day = Duration.ofDays(1).toMillis();
        return leaf instanceof Temporal
                || leaf instanceof Date
                || (leaf instanceof String text && TIME_AS_TEXT.matcher(text).matches())
                || (leaf instanceof Number number
                        && (Math.abs(now - number.longValue()) < day
                                || Math.abs(now - number.longValue() * 1000) < day));
    }

    /** A number, an id or a URI goes by its text. The neutral text converts to none of those, which throws. */
    private Object leaf(Object first, Object second) {
        String pattern = first.toString();
        String other = second.toString();
        for (int nth = 0; nth < columns.size(); nth++) {
            pattern = pattern.replace(columns.get(nth).first(), placeholder(nth));
            other = other.replace(columns.get(nth).second(), placeholder(nth));
        }
        String text = pattern.equals(other) ? pattern : NEUTRAL_TEXT;
        for (int nth = 0; nth < columns.size(); nth++) {
            text = text.replace(placeholder(nth), columns.get(nth).wanted());
        }
        return requireNonNull(DefaultConversionService.getSharedInstance().convert(text, first.getClass()));
    }

    private static String placeholder(int column) {
        return String.valueOf((char) (FIRST_PLACEHOLDER + column));
    }
}
