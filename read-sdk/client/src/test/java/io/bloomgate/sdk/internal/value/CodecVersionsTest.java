package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertMiss;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Bytes that another build of the application, or of the SDK, has stored. */
@SuppressWarnings("SameNameButDifferent") // A class keeps its name from one build to the next.
class CodecVersionsTest {
    static class Before {
        public long id;
        public String title;
    }

    static class Copied {
        public long id;
        public String title;
    }

    static class Gained {
        public long id;
        public String title;
        public String author;
    }

    static class Lost {
        public long id;
    }

    static class Retyped {
        public double id;
        public String title;
    }

    static class Renamed {
        public long id;
        public String author;
    }

    record Holder<T>(T held) {}

    @Test
    void aClassThatHasChangedIsAMissAtAnyDepth() throws Exception {
        byte[] stored = codec(Before.class).encode(new Before());
        Stream.of(Gained.class, Lost.class, Retyped.class, Renamed.class, String.class, Map.class, Object.class)
                .forEach(changed -> assertMiss(changed, stored));

        byte[] nested =
                codec(new TypeToken<Holder<List<Before>>>() {}.getType()).encode(new Holder<>(List.of(new Before())));
        assertMiss(new TypeToken<Holder<List<Gained>>>() {}.getType(), nested);
        assertMiss(
                new TypeToken<List<Integer>>() {}.getType(), codec(List.class).encode(List.of(1L)));
    }

    @Test
    void anotherServicesCopyOfAClassIsAHit() throws Exception {
        Before post = new Before();
        post.title = "shared";
        assertThat(CodecChecks.<Copied>codec(Copied.class)
                        .decode(codec(Before.class).encode(post))
                        .title)
                .isEqualTo("shared");
    }

    @Test
    void theKeysOfABatchWhoseValuesNoLongerDecodeShareOneLoad() {
        List<Long> ids = LongStream.range(0, 50).boxed().toList();
        List<Integer> loads = new CopyOnWriteArrayList<>();
        try (Bloomgate gate = new InMemoryBloomgate().connect()) {
            gate.cache("posts", Long.class, Before.class)
                    .deadline(Duration.ofMinutes(2))
                    .build(id -> Optional.of(new Before()))
                    .getAll(ids.subList(0, 40));
            GatedCache<Long, Long> changed = gate.cache("posts", Long.class, Long.class)
                    .deadline(Duration.ofMinutes(2))
                    .build();

            Map<Long, Long> rows = changed.getAll(ids, keys -> {
                loads.add(keys.size());
                return Maps.toMap(keys, id -> id);
            });
            assertThat(rows.values()).containsExactlyElementsOf(ids);
            assertThat(loads).containsExactly(10, 40);
        }
    }

    @Test
    void aFormChangesWithAnyClassThatTheTypeNamesAndWithNothingElse() throws Exception {
        assertThat(Stream.of(
                                Before.class,
                                Gained.class,
                                Long.class,
                                Integer.class,
                                Nested.class,
                                Changed.Nested.class,
                                Before[].class,
                                new TypeToken<List<Before>>() {}.getType(),
                                new TypeToken<List<Gained>>() {}.getType(),
                                new TypeToken<Map<Long, Before>>() {}.getType(),
                                new TypeToken<Map<Before, Long>>() {}.getType())
                        .map(type -> codec(type).form()))
                .doesNotHaveDuplicates();
        assertThat(codec(Copied.class).form()).isEqualTo(codec(Before.class).form());

        Codec<Object> used = codec(Holder.class);
        used.encode(new Holder<>(new Before()));
        assertThat(used.form()).isEqualTo(codec(Holder.class).form());
    }

    record Nested(List<Before> posts) {}

    interface Changed {
        record Before(long id) {}

        record Nested(List<Before> posts) {}
    }

    @Test
    void cachesOfOneNameAndThreeTypesEachKeepTheirValuesForEveryKindOfRead() {
        AtomicInteger loads = new AtomicInteger();
        try (Bloomgate gate = new InMemoryBloomgate().connect()) {
            List<GatedCache<Long, ?>> caches = Stream.of(7L, new Changed.Before(7), Old.A)
                    .<GatedCache<Long, ?>>map(value -> cacheOf(gate, value, loads))
                    .toList();
            for (int round = 0; round < 2; round++) {
                for (GatedCache<Long, ?> cache : caches) {
                    assertThat(List.<Object>of(
                                    cache.getAsync(1L).join(),
                                    cache.getIfPresent(1L),
                                    Optional.of(cache.getAll(List.of(1L)).get(1L))))
                            .containsOnly(cache.get(1L));
                }
            }
            assertThat(loads).hasValue(3);

            caches.get(1).invalidate(1L);
            assertThat(caches).allMatch(cache -> cache.getIfPresent(1L).isEmpty());
        }
    }

    @SuppressWarnings("unchecked")
    private static <V> GatedCache<Long, V> cacheOf(Bloomgate gate, V value, AtomicInteger loads) {
        return gate.cache("posts", Long.class, (Class<V>) value.getClass())
                .deadline(Duration.ofMinutes(2))
                .build(id -> {
                    loads.incrementAndGet();
                    return Optional.of(value);
                });
    }

    enum Old {
        A,
        B
    }

    enum Reordered {
        C,
        B
    }

    @Test
    void anEnumConstantIsFoundByName() throws Exception {
        assertThat(codec(Reordered.class).decode(codec(Old.class).encode(Old.B)))
                .isEqualTo(Reordered.B);
        assertMiss(Reordered.class, codec(Old.class).encode(Old.A));
    }

    /** The first release wrote these bytes, and may have left fields out of them. */
    @Test
    void jsonIsAMiss() {
        Map.of(
                        Before.class,
                        "{\"id\":0,\"title\":null}",
                        Map.class,
                        "{\"id\":1}",
                        List.class,
                        "[1]",
                        Long.class,
                        "1",
                        Boolean.class,
                        "true",
                        DayOfWeek.class,
                        "\"MONDAY\"",
                        Object.class,
                        "\"text\"")
                .forEach((type, json) -> assertMiss(type, json.getBytes(UTF_8)));
    }

    /** The second release wrote these bytes for a list of the number 1. */
    @Test
    void theFormerBinaryFormatIsAMiss() {
        byte[] stored = HexFormat.of().parseHex("ff4247018500020d02");
        Stream.of(List.class, Object.class, String.class).forEach(type -> assertMiss(type, stored));
    }

    /** The starter tells cache keys apart by these bytes. */
    @Test
    void equalValuesGiveEqualBytesWhetherOrNotTheyShareTheirParts() throws Exception {
        Holder<List<String>> shared = new Holder<>(List.of("text"));
        assertThat(codec(List.class).encode(List.of(shared, shared)))
                .isEqualTo(codec(List.class)
                        .encode(List.of(shared, new Holder<>(List.of(String.join("", "te", "xt"))))));
    }

    /** Spring's devtools load the application's classes anew at each restart. */
    @Test
    void aClassInANewClassLoaderIsAHitOfThatLoader(@TempDir Path scratch) throws Exception {
        Path classes =
                CodecChecks.javac(scratch, Map.of("Post.java", "public class Post { long id = 7; }"), "-proc:none");
        try (URLClassLoader first = CodecChecks.loaderOf(classes);
                URLClassLoader restarted = CodecChecks.loaderOf(classes)) {
            Object post = first.loadClass("Post").getConstructor().newInstance();
            assertThat(codec(restarted.loadClass("Post"))
                            .decode(codec(post.getClass()).encode(post)))
                    .isInstanceOf(restarted.loadClass("Post"))
                    .hasFieldOrPropertyWithValue("id", 7L);
        }
    }

    /** A class's tag is its place in a list, so one that is added anywhere but at the end changes the others'. */
    @Test
    void theTagsOfTheJdksClassesAreFixed() {
        String classes = Stream.concat(
                        JdkSerializers.all().stream()
                                .map(each -> each.tag() + each.type().getName()),
                        ContainerKind.ALL.stream()
                                .map(each -> each.tag() + each.rebuilt().getName()))
                .collect(joining());
        assertThat(Hashing.murmur3_32_fixed().hashString(classes, UTF_8)).hasToString("854482eb");
    }

    /** If this fails, entries in Redis have changed their meaning, and the version in the header must be raised. */
    @Test
    void theFormatIsFixedAndHoldsNoClassName() throws Exception {
        assertThat(HexFormat.of()
                        .formatHex(codec(Holder.class).encode(new Holder<>(List.of(1L, "a", DayOfWeek.MONDAY)))))
                .isEqualTo("ff424702769cdd00a7c0ad87f798e9e0bf5f000307022e008261bfc7d5ebcdb4fcf8fa4d4f4e4441d9");
    }
}
