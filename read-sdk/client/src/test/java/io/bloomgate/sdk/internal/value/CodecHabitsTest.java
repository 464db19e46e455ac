package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.Collections;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Classes whose own equals, hooks or overrides could mislead the codec's checks. */
@SuppressWarnings({"serial", "EqualsHashCode", "UnusedMethod", "UnusedVariable", "JdkObsolete"})
class CodecHabitsTest {
    /** Its replacement holds only the id, and it is equal by that. */
    static class Referenced implements Serializable {
        long id = 1;
        String title;
        transient int hash;

        private Object writeReplace() {
            return new Reference(id);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Referenced that && id == that.id;
        }
    }

    record Reference(long id) implements Serializable {
        private Object readResolve() {
            Referenced found = new Referenced();
            found.id = id;
            return found;
        }
    }

    @Test
    void aReplacementNeverCostsAStoredField() throws Exception {
        Referenced value = new Referenced();
        value.hash = 7;
        assertThat(here(Referenced.class, value)).isEqualTo(value);

        value.title = "Hello";
        assertRefusedAtLoad(Referenced.class, value, "writeReplace");

        value.hash = 0;
        assertThat(elsewhere(value).title).isEqualTo("Hello");
    }

    /** Its replacement keeps only the id of what it refers to. */
    static class Referring implements Serializable {
        Referenced target = new Referenced();
        transient int hash = 7;

        private Object writeReplace() {
            return new Outline(target.id);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Referring that && target.equals(that.target);
        }
    }

    record Outline(long id) implements Serializable {
        private Object readResolve() {
            Referring found = new Referring();
            found.target.id = id;
            return found;
        }
    }

    @Test
    void norAFieldFurtherDown() {
        Referring value = new Referring();
        value.target.title = "Hello";

        assertRefusedAtLoad(Referring.class, value, "writeReplace");
    }

    /** As JPA advises, it equals nothing else until it has an id. */
    static class Unsaved {
        Long id;
        String name = "new";
        transient boolean selected;

        @Override
        public boolean equals(Object other) {
            return other instanceof Unsaved that && id != null && id.equals(that.id);
        }
    }

    @Test
    void aTransientFieldThatHasLostNothingIsNoCauseForARefusal() throws Exception {
        assertThat(elsewhere(new Unsaved()).name).isEqualTo("new");
    }

    static class Tree extends HashMap<String, List<Tree>> {
        static final AtomicInteger COMPARISONS = new AtomicInteger();
        Tree parent;

        @Override
        public boolean equals(Object other) {
            COMPARISONS.incrementAndGet();
            return false;
        }
    }

    /** Each comparison of a parent would walk the whole tree. */
    @Test
    void theNodesOfATreeDoNotEachCompareTheirParent() throws Exception {
        Tree root = new Tree();
        root.put("children", Stream.generate(Tree::new).limit(20).toList());
        root.get("children").forEach(child -> child.parent = root);

        Tree copy = elsewhere(root);

        assertThat(copy.get("children").get(0).parent).isSameAs(copy);
        assertThat(Tree.COMPARISONS).hasValue(0);
    }

    static class Counting extends HashMap<String, Counting> {
        Counting parent;
        int puts;

        @Override
        public Counting put(String key, Counting child) {
            puts += parent == null ? 0 : 1;
            return super.put(key, child);
        }
    }

    @Test
    void aFieldBesideACycleIsStillCompared() {
        Counting root = new Counting();
        Counting child = new Counting();
        child.parent = root;
        child.put("leaf", new Counting());
        root.put("child", child);

        assertRefusedAtLoad(Counting.class, root, "puts", "changes as the elements are put back");
    }

    static class SortedProperties extends Properties {
        @Override
        public Set<Object> keySet() {
            return Collections.unmodifiableSet(new TreeSet<>(super.keySet()));
        }
    }

    @Test
    void aMapMayOverrideItsKeySet() throws Exception {
        SortedProperties value = new SortedProperties();
        value.setProperty("a", "b");

        assertThat(elsewhere(value).getProperty("a")).isEqualTo("b");
    }

    @Test
    void aGregorianCalendarStaysOneUnderALocaleWithAnother() throws Exception {
        Locale before = Locale.getDefault(Locale.Category.FORMAT);
        Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("th-TH"));
        try {
            GregorianCalendar value = new GregorianCalendar(2020, 1, 1);
            assertThat(elsewhere(value)).isEqualTo(value);
        } finally {
            Locale.setDefault(Locale.Category.FORMAT, before);
        }
    }
}
