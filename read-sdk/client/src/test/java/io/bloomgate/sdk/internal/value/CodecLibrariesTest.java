package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertMiss;
import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static org.assertj.core.api.Assertions.assertThat;

import cn.hutool.core.date.Week;
import com.google.common.collect.HashBiMap;
import com.google.common.collect.ImmutableBiMap;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.Range;
import com.google.common.primitives.ImmutableIntArray;
import com.google.protobuf.Int32Value;
import com.google.protobuf.Int64Value;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.bloomgate.sdk.Codec;
import java.lang.reflect.Proxy;
import java.time.DayOfWeek;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.LocalDate;
import org.joda.time.LocalDateTime;
import org.joda.time.chrono.BuddhistChronology;
import org.junit.jupiter.api.Test;
import org.springframework.data.projection.ProjectionFactory;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** Values of common libraries, through the default codec. */
class CodecLibrariesTest {
    private static final ProjectionFactory PROJECTIONS = new SpelAwareProxyProjectionFactory();

    /** Another process reads it too, once its own loader has returned such a value. */
    private static void assertKept(Class<?> declared, Object value) throws Exception {
        Codec<Object> reader = codec(declared);
        reader.encode(value);
        assertThat(reader.decode(codec(declared).encode(value)))
                .isEqualTo(value)
                .hasToString(value.toString());
    }

    @Test
    void jodasTimes() throws Exception {
        for (DateTimeZone zone :
                List.of(DateTimeZone.UTC, DateTimeZone.forID("Europe/Berlin"), DateTimeZone.forOffsetHours(3))) {
            assertKept(DateTime.class, new DateTime(5, zone));
            assertKept(DateTime.class, new DateTime(5, BuddhistChronology.getInstance(zone)));
        }
        assertKept(LocalDate.class, new LocalDate(2024, 2, 29));
        assertKept(Object.class, new LocalDateTime(2024, 2, 29, 12, 0));
        assertKept(Object.class, org.joda.time.Period.days(3));
    }

    @Test
    void hutoolsDateKeepsItsOwnFields() throws Exception {
        cn.hutool.core.date.DateTime time = new cn.hutool.core.date.DateTime(5L, TimeZone.getTimeZone("Asia/Tokyo"))
                .setFirstDayOfWeek(Week.FRIDAY)
                .setMutable(false);

        assertKept(Date.class, time);
        assertThat(elsewhere(time).getFirstDayOfWeek()).isEqualTo(Week.FRIDAY);
    }

    @Test
    void protobufsMessagesAndTheirMaps() throws Exception {
        Struct inner = Struct.newBuilder()
                .putFields("n", Value.newBuilder().setNumberValue(1).build())
                .build();
        Struct message = Struct.newBuilder()
                .putFields("inner", Value.newBuilder().setStructValue(inner).build())
                .build();

        assertThat(elsewhere(message)).isEqualTo(message);
        assertKept(Map.class, message.getFieldsMap());
        // Protobuf itself would read the one as the other.
        assertMiss(Int32Value.class, codec(Int64Value.class).encode(Int64Value.of(1L << 40)));
    }

    @Test
    void guavasBiMapsMultisetsRangesAndTables() throws Exception {
        assertKept(HashBiMap.class, HashBiMap.create(Map.of("a", 1)));
        assertThat(elsewhere(HashBiMap.create(Map.of("a", 1))).inverse()).containsEntry(1, "a");
        assertKept(ImmutableBiMap.class, ImmutableBiMap.of("a", 1, "b", 2));
        assertKept(ImmutableMultiset.class, ImmutableMultiset.of("a", "b", "a"));
        assertKept(
                ImmutableRangeSet.class,
                ImmutableRangeSet.of(Range.closed(1, 2)).union(ImmutableRangeSet.of(Range.atLeast(5))));
        assertKept(ImmutableTable.class, ImmutableTable.of("row", "column", 1));
    }

    @Test
    void aClassWhoseWriteReplaceGivesItselfOrATrimmedCopy() throws Exception {
        assertKept(ImmutableIntArray.class, ImmutableIntArray.of(1, 2));
        assertKept(ImmutableIntArray.class, ImmutableIntArray.of(1, 2).subArray(1, 2));
    }

    @Test
    void springsRowStillIgnoresCase() throws Exception {
        Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
        row.put("Title", "a");

        assertThat(elsewhere(Map.class, row).get("TITLE")).isEqualTo("a");
    }

    interface AuthorView {
        String getName();
    }

    interface PostView {
        long getId();

        DayOfWeek getDay();

        Optional<String> getNote();

        List<AuthorView> getAuthors();

        default String label(String prefix) {
            return prefix + getId();
        }
    }

    interface OtherView {
        String getTitle();
    }

    @Test
    void anInterfaceProjectionIsReadByAnyProcess() throws Exception {
        PostView post = PROJECTIONS.createProjection(
                PostView.class, Map.of("id", 7L, "day", DayOfWeek.MONDAY, "authors", List.of(Map.of("name", "Ann"))));

        PostView copy = elsewhere(PostView.class, post);
        assertThat(copy.label("post ")).isEqualTo("post 7");
        assertThat(copy.getDay()).isEqualTo(DayOfWeek.MONDAY);
        assertThat(copy.getNote()).isEmpty();
        assertThat(copy.getAuthors()).extracting(AuthorView::getName).containsExactly("Ann");
        assertThat(elsewhere(PostView.class, copy)).isEqualTo(copy).hasSameHashCodeAs(copy);
        assertThat(here(List.class, List.of(post))).containsExactly(copy);
    }

    @Test
    void aProjectionWithOtherGettersIsAMiss() throws Exception {
        AuthorView author = PROJECTIONS.createProjection(AuthorView.class, Map.of("name", "Ann"));

        assertMiss(OtherView.class, codec(AuthorView.class).encode(author));
    }

    @Test
    void anyOtherProxyIsRefusedWithoutBeingCalled() {
        Object client = Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {AuthorView.class}, (proxy, method, arguments) -> {
                    throw new AssertionError(method);
                });

        assertRefusedAtLoad(AuthorView.class, client, "code and not data");
    }
}
