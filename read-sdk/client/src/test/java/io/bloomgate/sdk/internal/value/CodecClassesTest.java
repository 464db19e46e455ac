package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertMiss;
import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.google.common.collect.Range;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import java.io.InputStream;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.time.LocalDateTime;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An application's own classes, through the default codec. */
@SuppressWarnings({"UnusedVariable", "HidingField"}) // The fields are read by reflection.
class CodecClassesTest {
    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Sparse(long id, String note) {}

    record Account(
            @JsonIgnore String passwordHash,

            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String token,

            @JsonFormat(pattern = "yyyy-MM-dd HH:mm") LocalDateTime seen) {
        @Override
        public String token() {
            return "masked";
        }
    }

    @Test
    void aRecordThatOmitsNullsFromItsJsonWorks() throws Exception {
        assertThat(elsewhere(new Sparse(1, null))).isEqualTo(new Sparse(1, null));
    }

    @Test
    void annotationsAndAccessorsForAWebApiChangeNothing() throws Exception {
        Account account = new Account("hash", "secret", LocalDateTime.parse("2024-02-29T12:00:01.000000002"));
        assertThat(elsewhere(account)).isEqualTo(account);
    }

    static class Base<T> {
        private final T id;
        private String name = "base";

        Base(T id) {
            this.id = id;
        }
    }

    static class Derived extends Base<Long> {
        private String name;

        Derived(long id, String name) {
            super(id);
            this.name = name;
        }
    }

    static class Bean {
        public String shown;
        private String hidden = "default";
    }

    @Test
    void privateFinalInheritedAndShadowedFieldsNeedNoGetterOrConstructor() throws Exception {
        Derived copy = elsewhere(new Derived(7, "derived"));
        Base<Long> base = copy;
        assertThat(List.of(base.id, base.name, copy.name)).containsExactly(7L, "base", "derived");
    }

    @Test
    void aNullReplacesAFieldsDefault() throws Exception {
        Bean bean = new Bean();
        bean.hidden = null;
        assertThat(elsewhere(bean).hidden).isNull();
    }

    record Attachment(InputStream body) {}

    record Mail(Map<String, List<Attachment>> attachments) {}

    @Test
    void aTypeThatShowsAFaultIsRefusedWhenTheCacheIsBuiltUnlessItHasACodec() {
        try (Bloomgate gate = new InMemoryBloomgate().connect()) {
            CacheBuilder<Long, Mail> builder = gate.cache("mail", Long.class, Mail.class);
            assertThatThrownBy(builder::build)
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContainingAll("'mail'", "Mail.attachments[][].body is a java.io.InputStream");

            Mail empty = new Mail(Map.of());
            builder.codec(new Codec<>() {
                @Override
                public byte[] encode(Mail value) {
                    return new byte[0];
                }

                @Override
                public Mail decode(byte[] bytes) {
                    return empty;
                }
            });
            assertThat(builder.build(id -> Optional.of(empty)).get(1L)).contains(empty);
        }
    }

    record Loose(Map<String, Object> extras) {}

    @Test
    void aValueThatShowsAFaultFailsItsLoadAndIsNotCached() {
        try (Bloomgate gate = new InMemoryBloomgate().connect()) {
            GatedCache<Long, Loose> cache = gate.cache("loose", Long.class, Loose.class)
                    .build(id -> Optional.of(new Loose(Map.of("locks", List.of("first", new ReentrantLock())))));
            assertThatThrownBy(() -> cache.get(1L))
                    .isInstanceOf(BloomgateException.class)
                    .hasMessageContainingAll("'loose'", "Loose.extras[locks][1] is a java.util.concurrent.locks");
            assertThat(cache.getIfPresent(1L)).isEmpty();
        }
    }

    record Escaped(String html) {
        Escaped {
            html = html.replace("&", "&amp;");
        }
    }

    record Guarded(List<Bean> beans, String name) {
        Guarded {
            beans = List.copyOf(beans);
            name = name.strip();
        }
    }

    @Test
    void aConstructorMayCopyItsArgumentsButNotChangeThemAgain() throws Exception {
        assertThat(elsewhere(new Guarded(List.of(new Bean()), " a ")).beans()).hasSize(1);
        assertRefusedAtLoad(Escaped.class, new Escaped("a&b"), "Escaped.html", "constructor");
    }

    sealed interface Shape<T> {}

    record Circle<T>(T radius) implements Shape<T> {}

    record Square<T>(T radius) implements Shape<T> {}

    enum Point implements Shape<Long> {
        ORIGIN {
            @Override
            public String toString() {
                return "0";
            }
        }
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
    @JsonSubTypes(@JsonSubTypes.Type(Cat.class))
    interface Pet {}

    record Cat(String name) implements Pet {}

    @JsonDeserialize(as = OnlyView.class)
    interface View {}

    record OnlyView(String name) implements View {}

    record Zoo(List<Shape<Long>> shapes, Pet pet, View view) {}

    @Test
    void subclassesThatTheTypeNamesAreReadByAnyProcess() throws Exception {
        Zoo zoo = new Zoo(List.of(new Circle<>(1L), new Square<>(1L), Point.ORIGIN), new Cat("Tom"), new OnlyView("v"));
        assertThat(elsewhere(zoo)).isEqualTo(zoo);
    }

    static class SpecialBean extends Bean {
        public int extra;
    }

    @Test
    void anotherSubclassIsReadOnlyByAProcessWhoseLoaderHasReturnedOne() throws Exception {
        SpecialBean special = new SpecialBean();
        special.extra = 5;
        byte[] stored = codec(Bean.class).encode(special);
        assertMiss(Bean.class, stored);

        Codec<Bean> reader = codec(Bean.class);
        reader.encode(new SpecialBean());
        assertThat(reader.decode(stored))
                .isInstanceOfSatisfying(
                        SpecialBean.class, copy -> assertThat(copy.extra).isEqualTo(5));
    }

    @Test
    void anAnonymousSubclassIsRefused() {
        assertRefusedAtLoad(Bean.class, new Bean() {}, "Bean is a " + getClass().getName());
    }

    /** As an ORM generates it. */
    static class Bean$HibernateProxy extends Bean {
        private final Serializable unloaded = "id";
        private Bean target;

        public Object writeReplace() {
            return target == null ? unloaded : target;
        }
    }

    @Test
    void aProxyIsStoredAsItsEntityOnceThatIsLoaded() throws Exception {
        Bean$HibernateProxy proxy = new Bean$HibernateProxy();
        assertRefusedAtLoad(Bean.class, proxy, "has not been loaded");
        proxy.target = new Bean();
        proxy.target.shown = "entity";
        assertThat(CodecChecks.<Bean>elsewhere(Bean.class, proxy).shown).isEqualTo("entity");
    }

    static final class Status {
        static final Status OPEN = new Status("open");
        private final String code;

        private Status(String code) {
            this.code = code;
        }

        @JsonCreator
        static Status of(String code) {
            return OPEN;
        }

        @JsonValue
        String code() {
            return code;
        }
    }

    record Endpoint(InetSocketAddress address) {
        @JsonCreator
        static Endpoint of(String host) {
            return new Endpoint(InetSocketAddress.createUnresolved(host, 80));
        }

        @JsonValue
        String host() {
            return address.getHostString();
        }
    }

    @Test
    void wrappersAndTreesThatJacksonReadsStillWork() throws Exception {
        assertThat(elsewhere(Status.OPEN)).isSameAs(Status.OPEN);
        assertThat(elsewhere(Endpoint.of("db"))).isEqualTo(Endpoint.of("db"));
        JsonNode tree = new ObjectMapper().readTree("{\"a\": [1, 2.5, null, true, \"x\", 12345678901]}");
        assertThat(elsewhere(JsonNode.class, tree)).isEqualTo(tree);
    }

    @Test
    void aSingletonThatResolvesItselfStaysOne() throws Exception {
        assertThat(here(Range.class, Range.atLeast(1))).isEqualTo(Range.atLeast(1));
    }

    record Order(
            @JsonSerialize(using = ToStringSerializer.class) Object id) {}

    @Test
    void aSerializerIsNotUsedWhereFieldsCanBeCopied() throws Exception {
        assertThat(elsewhere(new Order(1L))).isEqualTo(new Order(1L));
    }

    @Test
    void aSerializerThatLosesSomethingIsRefused() {
        assertRefusedAtLoad(
                Endpoint.class, new Endpoint(InetSocketAddress.createUnresolved("db", 3306)), "Endpoint.address");
    }

    static class Page<T> extends ArrayList<T> {
        private final long total;

        Page(long total) {
            this.total = total;
        }
    }

    static class Window extends AbstractList<String> {
        private List<String> rows = List.of();
        private long total;

        @Override
        public String get(int index) {
            return rows.get(index);
        }

        @Override
        public int size() {
            return rows.size();
        }
    }

    @Test
    void aCollectionWithFieldsOfItsOwnKeepsThem() throws Exception {
        Page<Long> page = new Page<>(90);
        page.add(1L);
        Page<Long> pageCopy = here(List.class, page);
        assertThat(pageCopy).containsExactly(1L);
        assertThat(pageCopy.total).isEqualTo(90);

        Window window = new Window();
        window.rows = List.of("a");
        window.total = 90;
        Window windowCopy = here(List.class, window);
        assertThat(windowCopy).containsExactly("a");
        assertThat(windowCopy.total).isEqualTo(90);
    }

    static class Person {
        Set<Person> friends = new HashSet<>();
        String name;

        Person(String name) {
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Person that && name.equals(that.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }
    }

    @Test
    void aCycleThroughObjectsComesBackAsOneEvenInASet() throws Exception {
        Person ann = new Person("Ann");
        Person bob = new Person("Bob");
        ann.friends.add(bob);
        bob.friends.add(ann);

        Person copy = elsewhere(ann);
        assertThat(copy.friends.contains(bob)).isTrue();
        Set<Person> bobsFriends = copy.friends.iterator().next().friends;
        assertThat(bobsFriends.contains(ann)).isTrue();
        assertThat(bobsFriends.iterator().next()).isSameAs(copy);
    }

    record Chain(Chain next) {}

    record Nest<T>(T value, Nest<List<T>> deeper) {}

    @Test
    void depthHasALimitWhichAlsoStopsAListThatContainsItself() throws Exception {
        Chain chain = null;
        for (int depth = 0; depth < 1_000; depth++) {
            chain = new Chain(chain);
        }
        assertThat(codec(Chain.class).encode(elsewhere(chain)))
                .isEqualTo(codec(Chain.class).encode(chain));
        assertRefusedAtLoad(Chain.class, new Chain(chain), "Chain.next.next", "more than 1000 deep");

        List<Object> loop = new ArrayList<>();
        loop.add(List.of(loop));
        assertRefusedAtLoad(List.class, loop, "List[0][0]", "contains itself");
    }

    @Test
    void threadsThatShareACodecGetTheirOwnValuesAlsoAfterARefusal() {
        Codec<Object> codec = codec(Object.class);
        IntStream.range(0, 4_000).parallel().forEach(nth -> {
            Person person = new Person("number " + nth);
            person.friends.add(person);
            if (nth % 50 == 0) {
                assertThatThrownBy(() -> codec.encode(List.of(person, new ReentrantLock())))
                        .hasMessageContaining("Object[1]");
            }
            assertThatCode(() -> assertThat(((Person) codec.decode(codec.encode(person))).friends)
                            .containsExactly(person))
                    .doesNotThrowAnyException();
        });
    }

    @Test
    void aTypeThatExpandsWithoutEndIsStillBuilt() throws Exception {
        Nest<Long> nest = new Nest<>(1L, new Nest<>(List.of(2L), null));
        assertThat(elsewhere(new TypeToken<Nest<Long>>() {}.getType(), nest)).isEqualTo(nest);
    }
}
