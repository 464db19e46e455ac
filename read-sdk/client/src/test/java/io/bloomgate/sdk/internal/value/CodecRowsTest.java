package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import java.io.File;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.SimpleTimeZone;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The JDK's values and containers, as in a row that JDBC returns, through the default codec. */
@SuppressWarnings({"JavaUtilDate", "JdkObsolete", "UnnecessaryStringBuilder"})
class CodecRowsTest {
    private static final Type ROW = new TypeToken<Map<String, Object>>() {}.getType();

    record Pair(Object left, Object right) {}

    @Test
    void randomRowsComeBackEqualAndInOrder() throws Exception {
        Codec<Map<String, Object>> codec = codec(ROW);
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            Map<String, Object> row = new HashMap<>();
            for (int column = 0; column < 8; column++) {
                row.put(text(random), value(random, 3));
            }
            assertSame("seed " + seed, codec.decode(codec.encode(row)), row);
        }
    }

    private static void assertSame(String seed, Object copy, Object loaded) {
        if (loaded instanceof Map<?, ?> map) {
            assertSame(seed, new ArrayList<>(((Map<?, ?>) copy).keySet()), new ArrayList<>(map.keySet()));
            assertSame(seed, new ArrayList<>(((Map<?, ?>) copy).values()), new ArrayList<>(map.values()));
        } else if (loaded instanceof Collection<?> all) {
            assertThat(copy).as(seed).isInstanceOf(loaded instanceof Set ? Set.class : List.class);
            Object[] copies = ((Collection<?>) copy).toArray();
            assertThat(copies).as(seed).hasSameSizeAs(all);
            int i = 0;
            for (Object element : all) {
                assertSame(seed, copies[i++], element);
            }
        } else if (loaded instanceof Pair pair) {
            assertSame(seed, ((Pair) copy).left(), pair.left());
            assertSame(seed, ((Pair) copy).right(), pair.right());
        } else {
            assertThat(copy).as(seed).isEqualTo(loaded);
            if (loaded != null) {
                assertThat(copy).as(seed).hasSameClassAs(loaded);
            }
        }
    }

    private static Object value(Random random, int depth) {
        int kind = random.nextInt(depth == 0 ? 1 : 12);
        if (kind < 7) {
            return scalar(random);
        }
        if (kind == 7) {
            return new Pair(value(random, depth - 1), value(random, depth - 1));
        }
        Map<Object, Object> map = new HashMap<>(1 << random.nextInt(8));
        random.ints(random.nextInt(5)).forEach(unused -> map.put(scalar(random), value(random, depth - 1)));
        return switch (kind) {
            case 8 -> map;
            case 9 -> new HashSet<>(map.keySet());
            case 10 -> new LinkedList<>(map.values());
            default -> Collections.unmodifiableList(new ArrayList<>(map.values()));
        };
    }

    private static Object scalar(Random random) {
        long any = random.nextLong() >> random.nextInt(64);
        Instant instant = Instant.ofEpochSecond(any % 200_000_000_000L, random.nextInt(1_000_000_000));
        ZonedDateTime zoned = instant.atZone(ZoneId.of(random.nextBoolean() ? "Europe/Berlin" : "-03:30"));
        Object[] choices = {
            null,
            any,
            (int) any,
            (short) any,
            (byte) any,
            (char) any,
            any > 0,
            text(random),
            text(random).getBytes(UTF_8),
            Double.longBitsToDouble(any),
            Float.intBitsToFloat((int) any),
            Double.NaN,
            -0.0,
            Float.NEGATIVE_INFINITY,
            BigInteger.valueOf(any).pow(random.nextInt(4)),
            BigDecimal.valueOf(any * 100, random.nextInt(80) - 10),
            Timestamp.from(instant),
            new java.sql.Date(any),
            new Time(any),
            new Date(any),
            instant,
            zoned,
            zoned.toLocalDate(),
            zoned.toLocalTime(),
            zoned.toLocalDateTime(),
            zoned.toOffsetDateTime(),
            zoned.toOffsetDateTime().toOffsetTime(),
            zoned.getZone(),
            Year.from(zoned),
            YearMonth.from(zoned),
            MonthDay.from(zoned),
            zoned.getDayOfWeek(),
            Duration.ofSeconds(any, random.nextInt(1_000_000_000)),
            Period.of((int) any, -14, 40),
            new UUID(any, random.nextLong()),
            Optional.of(any),
            Optional.empty(),
            new long[] {any, 0},
            new int[] {(int) any},
            new float[] {-0f, any},
            new double[] {any},
            new short[] {(short) any},
            new String[] {text(random), null},
            text(random).toCharArray()
        };
        return choices[random.nextInt(choices.length)];
    }

    private static String text(Random random) {
        int[] alphabet = {0, 'a', 'A', 'é', '✓', 0xD83D, 0xDE00, 0x1F600};
        StringBuilder text = new StringBuilder();
        random.ints(random.nextInt(6), 0, alphabet.length).forEach(i -> text.appendCodePoint(alphabet[i]));
        return text.toString();
    }

    record Stamped(Timestamp at, Date declaredAsDate) {}

    @Test
    void aTimestampKeepsItsNanoseconds() throws Exception {
        Timestamp at = Timestamp.valueOf("2024-02-29 12:00:00.123456789");
        assertThat(elsewhere(new Stamped(at, at)).toString()).isEqualTo(new Stamped(at, at).toString());
    }

    @Test
    void extremesAndTheJdksOtherValuesAreReadByAnyProcess() throws Exception {
        List<Object> values = List.of(
                Long.MIN_VALUE,
                Instant.MIN,
                Instant.MAX,
                LocalDateTime.MAX,
                LocalDate.MIN,
                LocalTime.MAX,
                ZoneOffset.MIN,
                ZonedDateTime.parse("2024-10-27T02:30+01:00[Europe/Berlin]"),
                URI.create("a:b%20c"),
                new File("a"),
                Path.of("a"),
                Locale.forLanguageTag("zh-Hant-TW"),
                new Locale("en_US"),
                Currency.getInstance("EUR"),
                UTF_8,
                TimeZone.getTimeZone("Asia/Tokyo"),
                new GregorianCalendar(2024, 1, 29),
                InetAddress.getByAddress(new byte[4]),
                InetAddress.getByAddress("db", new byte[16]),
                BitSet.valueOf(new long[] {5}),
                ByteBuffer.wrap(new byte[] {1}),
                OptionalInt.of(1),
                OptionalLong.empty(),
                OptionalDouble.of(-0.0),
                Map.entry(1L, 2));
        assertThat(elsewhere(List.class, values)).isEqualTo(values);

        List<Object> withNoEquality = List.of(new AtomicLong(3), new StringBuilder("a"), Pattern.compile("a+"));
        assertThat(elsewhere(List.class, withNoEquality)).hasToString("[3, a, a+]");
        assertRefusedAtLoad(TimeZone.class, new SimpleTimeZone(1, "own"), "would not come back equal");
    }

    record Declared(
            EnumSet<DayOfWeek> days,
            EnumMap<DayOfWeek, Long> hours,
            ImmutableList<Long> ids,
            ImmutableMap<UUID, Optional<Short>> votes,
            ImmutableSortedSet<String> tags,
            HashMap<Pair, Set<Byte>> byPair) {}

    @Test
    void containersComeBackAsTheClassThatIsDeclared() throws Exception {
        Declared value = new Declared(
                EnumSet.noneOf(DayOfWeek.class),
                new EnumMap<>(Map.of(DayOfWeek.MONDAY, 8L)),
                ImmutableList.of(1L),
                ImmutableMap.of(new UUID(1, 2), Optional.of((short) 1)),
                ImmutableSortedSet.orderedBy(Comparator.<String>reverseOrder())
                        .add("a", "b")
                        .build(),
                new HashMap<>(Map.of(new Pair(1, 1L), Set.of((byte) 1))));
        assertThat(elsewhere(value)).isEqualTo(value);
    }

    @Test
    void sortedContainersKeepTheirComparatorOrAreRefused() throws Exception {
        Map<String, Object> row = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        row.put("Title", "a");
        assertThat(elsewhere(ROW, row).get("TITLE")).isEqualTo("a");
        assertThat(elsewhere(Set.class, new TreeSet<>(Set.of(1, 2)).descendingSet())
                        .first())
                .isEqualTo(2);

        assertRefusedAtLoad(ROW, Collections.unmodifiableMap(row), "ignores case");
        assertRefusedAtLoad(
                ROW, Map.of("tags", new TreeSet<>(Comparator.comparing(String::length))), "Map[tags].comparator()");
    }

    @Test
    void keysThatOnlyIdentityTellsApartAreRefused() {
        IdentityHashMap<Object, Object> byIdentity = new IdentityHashMap<>();
        byIdentity.put(new UUID(0, 0), 1);
        byIdentity.put(new UUID(0, 0), 2);
        assertRefusedAtLoad(ROW, new LinkedHashMap<>(Map.of("seen", byIdentity)), "Map[seen]", "number of elements");
    }

    @Test
    void stringsAndBytesAreStoredAsTheyAreUnlessUtf8WouldChangeThem() throws Exception {
        assertThat(codec(String.class).encode("é😀")).isEqualTo("é😀".getBytes(UTF_8));
        assertThat(codec(byte[].class).encode(new byte[] {-1, 0})).containsExactly(-1, 0);
        Stream.of("😀".substring(0, 1), "😀".substring(1), "😀".substring(0, 1) + "a")
                .forEach(half -> assertRefusedAtLoad(String.class, half, "surrogate"));
    }
}
