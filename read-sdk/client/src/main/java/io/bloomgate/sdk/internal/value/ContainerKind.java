package io.bloomgate.sdk.internal.value;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ImmutableSortedSet;
import java.lang.reflect.Array;
import java.util.AbstractMap.SimpleEntry;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Properties;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A kind of collection, map or holder. Its place in {@link #ALL} gives its tag in Redis.
 *
 * @param family the classes whose values it takes
 * @param rebuilt the class that they come back as
 * @param finish makes that class from the filled collection or map, unless it is that class already
 */
@SuppressWarnings({"unchecked", "rawtypes", "JdkObsolete"}) // The types of the contents are checked as they are read.
record ContainerKind(
        Class<?> family,
        Class<?> rebuilt,
        Factory empty,
        @Nullable UnaryOperator<Object> finish) {
    /** Makes the collection or map to fill. */
    interface Factory {
        Object create(@Nullable Object ordering, Class keyClass) throws ReflectiveOperationException;
    }

    private static final int FIRST_TAG = 90;
    private static final Pattern LIBRARIES = Pattern.compile(
            "(kotlin|scala|com.google.common|org.(apache.commons|springframework|hibernate|eclipse.persistence))\\..*");
    /** What {@code JdbcTemplate.queryForMap} returns. Without Spring, a class that no value has. */
    private static final Class<?> ROW = springsRow();

    private static final Factory LIST = (order, key) -> new ArrayList<>();
    private static final Factory MAP = (order, key) -> new LinkedHashMap<>();
    private static final Factory TREE_SET = (order, key) -> new TreeSet((Comparator) order);
    private static final Factory TREE_MAP = (order, key) -> new TreeMap((Comparator) order);

    /** The first that fits is used. Hashed kinds come back linked, which keeps the order that they were loaded in. */
    static final List<ContainerKind> ALL = List.of(
            made(ROW, (locale, key) -> ROW.getConstructor(Locale.class).newInstance(locale)),
            plain(LinkedList.class, LinkedList::new),
            plain(Stack.class, Stack::new),
            plain(Vector.class, Vector::new),
            plain(CopyOnWriteArrayList.class, CopyOnWriteArrayList::new),
            plain(List.class, ArrayList::new),
            finished(ImmutableList.class, LIST, all -> ImmutableList.copyOf((List) all)),
            plain(ArrayDeque.class, ArrayDeque::new),
            plain(ConcurrentLinkedQueue.class, ConcurrentLinkedQueue::new),
            plain(ConcurrentLinkedDeque.class, ConcurrentLinkedDeque::new),
            made(PriorityQueue.class, (order, key) -> new PriorityQueue((Comparator) order)),
            made(ConcurrentSkipListSet.class, (order, key) -> new ConcurrentSkipListSet((Comparator) order)),
            new ContainerKind(SortedSet.class, TreeSet.class, TREE_SET, null),
            finished(ImmutableSortedSet.class, TREE_SET, all -> ImmutableSortedSet.copyOfSorted((SortedSet) all)),
            plain(CopyOnWriteArraySet.class, CopyOnWriteArraySet::new),
            plain(Set.class, LinkedHashSet::new),
            made(EnumSet.class, (order, key) -> EnumSet.noneOf(key)),
            finished(ImmutableSet.class, (order, key) -> new LinkedHashSet(), all -> ImmutableSet.copyOf((Set) all)),
            plain(Collection.class, ArrayList::new),
            made(ConcurrentSkipListMap.class, (order, key) -> new ConcurrentSkipListMap((Comparator) order)),
            new ContainerKind(SortedMap.class, TreeMap.class, TREE_MAP, null),
            finished(ImmutableSortedMap.class, TREE_MAP, all -> ImmutableSortedMap.copyOfSorted((SortedMap) all)),
            plain(ConcurrentMap.class, ConcurrentHashMap::new),
            plain(Properties.class, Properties::new),
            plain(Hashtable.class, Hashtable::new),
            plain(Map.class, LinkedHashMap::new),
            made(EnumMap.class, (order, key) -> new EnumMap(key)),
            finished(ImmutableMap.class, MAP, all -> ImmutableMap.copyOf((Map) all)),
            finished(Optional.class, LIST, one -> Optional.ofNullable(((List) one).get(0))),
            finished(AtomicReference.class, LIST, one -> new AtomicReference(((List) one).get(0))),
            new ContainerKind(Map.Entry.class, SimpleEntry.class, MAP, one -> new SimpleEntry(onlyEntry(one))),
            finished(SimpleImmutableEntry.class, MAP, one -> new SimpleImmutableEntry(onlyEntry(one))));

    /** The kind that brings a value of the actual class back as the declared one. */
    static Optional<ContainerKind> of(Class<?> actual, Class<?> declared) {
        // A queue's capacity and a multiset's counts are more than a list would keep.
        boolean fitsAList = Classes.isOfJdk(actual) && !Queue.class.isAssignableFrom(actual);
        return ALL.stream()
                .filter(kind -> kind.family.isAssignableFrom(actual) && declared.isAssignableFrom(kind.rebuilt))
                .filter(kind -> fitsAList || kind.family != Collection.class)
                .findFirst();
    }

    /** For an application's named subclass of {@code ArrayList} or the like, which may add fields. */
    static Optional<ContainerKind> inheritedBy(Class<?> type) {
        Class<?> base = Classes.nearestOfJdk(type);
        boolean hasElements = Collection.class.isAssignableFrom(base) || Map.class.isAssignableFrom(base);
        return of(base, base).filter(kind -> hasElements && !Classes.isAbstract(base) && !type.isAnonymousClass());
    }

    /** Kryo's own serializer would allocate an array of any length that the bytes claim. */
    static ContainerKind ofArray(Class<?> type) {
        return finished(
                type, LIST, all -> ((List) all).toArray((Object[]) Array.newInstance(type.getComponentType(), 0)));
    }

    /** Whether a container of this class is no more than its contents. Another may have fields that matter. */
    static boolean isOnlyContents(Class<?> actual) {
        return Classes.isOfJdk(actual)
                || actual.isAnonymousClass()
                || LIBRARIES.matcher(actual.getName()).matches();
    }

    /** What tells keys apart where {@code equals} does not: a comparator, or the locale of Spring's rows. */
    static @Nullable Object ordering(Object value) throws ReflectiveOperationException {
        if (value instanceof SortedSet<?> set) {
            return set.comparator();
        }
        if (value instanceof SortedMap<?, ?> map) {
            return map.comparator();
        }
        if (value instanceof PriorityQueue<?> queue) {
            return queue.comparator();
        }
        return ROW.isInstance(value) ? ROW.getMethod("getLocale").invoke(value) : null;
    }

    int tag() {
        return FIRST_TAG + ALL.indexOf(this);
    }

    /** The value as a collection or a map. */
    Object contents(Object value) {
        if (family == Optional.class || family == AtomicReference.class) {
            return Collections.singleton(
                    value instanceof Optional<?> optional ? optional.orElse(null) : ((AtomicReference) value).get());
        }
        if (Map.Entry.class.isAssignableFrom(family) && value instanceof Map.Entry<?, ?> entry) {
            return Collections.singletonMap(entry.getKey(), entry.getValue());
        }
        return value instanceof Object[] array ? Arrays.asList(array) : value;
    }

    private static Class<?> springsRow() {
        try {
            return Class.forName("org.springframework.util.LinkedCaseInsensitiveMap");
        } catch (ClassNotFoundException absent) {
            return Void.class;
        }
    }

    private static ContainerKind plain(Class<?> family, Supplier<?> empty) {
        return new ContainerKind(family, empty.get().getClass(), (order, key) -> empty.get(), null);
    }

    private static ContainerKind made(Class<?> type, Factory empty) {
        return new ContainerKind(type, type, empty, null);
    }

    private static ContainerKind finished(Class<?> type, Factory empty, UnaryOperator<Object> finish) {
        return new ContainerKind(type, type, empty, finish);
    }

    private static Map.Entry onlyEntry(Object map) {
        return ((Map<?, ?>) map).entrySet().iterator().next();
    }
}
