package io.bloomgate.sdk;

import static io.bloomgate.sdk.CodecChecks.assertMiss;
import static io.bloomgate.sdk.CodecChecks.codec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import java.time.DayOfWeek;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Bytes that another build of the application, or of the SDK, has stored. */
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
                codec(new ValueType<Holder<List<Before>>>() {}.type()).encode(new Holder<>(List.of(new Before())));
        assertMiss(new ValueType<Holder<List<Gained>>>() {}.type(), nested);
        assertMiss(new ValueType<List<Integer>>() {}.type(), codec(List.class).encode(List.of(1L)));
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

    @Test
    void bytesThatAreCutShortOrRunOnAreAMiss() throws Exception {
        byte[] stored = codec(List.class).encode(List.of("text", Map.of(1L, new byte[3]), 2.0));
        for (int length = 0; length < stored.length; length++) {
            assertMiss(List.class, Arrays.copyOf(stored, length));
        }
        assertMiss(List.class, Arrays.copyOf(stored, stored.length + 1));
        // A list that claims two billion elements.
        assertMiss(List.class, HexFormat.of().parseHex("ff4247018500feffffff0f"));
    }

    /** If this fails, entries in Redis have changed their meaning, and the version in the header must be raised. */
    @Test
    void theFormatIsFixedAndHoldsNoClassName() throws Exception {
        assertThat(HexFormat.of()
                        .formatHex(codec(Holder.class).encode(new Holder<>(List.of(1L, "a", DayOfWeek.MONDAY)))))
                .isEqualTo("ff42470102eda7c5dfe4a62e3f8500060d02400261025b6e82fc685f28480c4d4f4e444159");
    }
}
