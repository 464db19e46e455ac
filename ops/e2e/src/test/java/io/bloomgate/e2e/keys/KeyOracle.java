package io.bloomgate.e2e.keys;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;

/**
 * The server is the oracle: for each kind of column and many spellings, a cache must answer what {@code WHERE k = ?}
 * does. Half of the rows come by the scan and half by the stream.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class KeyOracle {
    private static final long SEED = 20_261_230;
    private static final int ROWS = 120;
    private static final int SPELLINGS_PER_ROW = 3;
    private static final int FLOOD = 500;

    /** {@code rows} are SQL parameters, and {@code probes} the keys to ask for. */
    private record Case<K>(
            String column, Class<K> keyType, List<?> rows, List<K> probes, Function<K, Object> parameter) {
        String indexed() {
            return column.matches(".*(BLOB|TEXT).*") ? "(k(40))" : "(k)";
        }
    }

    @AutoClose
    private Rig rig;

    private final Map<String, Case<?>> cases = new LinkedHashMap<>();
    private final Flavour flavour;
    private final List<String> textColumns;
    private Lookup lookup;
    private DaemonProcess running;

    KeyOracle(Flavour flavour, String... textColumns) {
        this.flavour = flavour;
        this.textColumns = List.of(textColumns);
    }

    @BeforeAll
    void start() throws SQLException {
        rig = Rig.on(flavour).schema("oracle").start();
        lookup = new Lookup(rig);
        // Lets a character that the column lacks be stored as a question mark.
        lookup.ask("SET sql_mode = ''");
        textColumns.forEach(this::addText);
        addNumbersAndBytes();
        addDatesAndEnums();
        DaemonProcess.Builder daemon = rig.daemonFor();
        for (var each : cases.entrySet()) {
            lookup.ask("CREATE TABLE " + each.getKey() + " (id INT AUTO_INCREMENT PRIMARY KEY, k "
                    + each.getValue().column() + ", v INT NOT NULL DEFAULT 0, KEY "
                    + each.getValue().indexed() + ")");
            insertHalf(each.getKey(), 0);
            daemon.filter(each.getKey(), each.getKey(), "K");
        }
        for (String table : sampleTables()) {
            lookup.ask("CREATE TABLE u" + table + " (k " + cases.get(table).column() + ", UNIQUE KEY "
                    + cases.get(table).indexed() + ")");
            daemon.filter("u" + table, "u" + table, "k");
        }
        running = rig.launch(daemon);
        // An emulated server takes several seconds over each collation.
        Patient.await("the collations are learned")
                .atMost(ChildProcess.PATIENCE.multipliedBy(3))
                .until(() -> running.isReady() || !running.process().isAlive());
        running.awaitReady();
        for (String table : cases.keySet()) {
            insertHalf(table, 1);
        }
        await().until(running::isReady);
        assertThat(running.log()).doesNotContain("not trusted");
    }

    private void addText(String column) {
        String collation = column.substring(column.lastIndexOf(' ') + 1);
        Spellings spellings = new Spellings(collation.substring(0, collation.indexOf('_')), SEED + column.hashCode());
        List<String> rows = new ArrayList<>();
        List<String> probes = new ArrayList<>();
        for (int row = 0; row < ROWS; row++) {
            List<List<String>> word = spellings.word();
            rows.add(spellings.spell(word));
            IntStream.range(0, SPELLINGS_PER_ROW).forEach(unused -> probes.add(spellings.spell(word)));
        }
        probes.addAll(rows);
        add(new Case<>(column.replace(" ", " COLLATE "), String.class, rows, probes, key -> key));
    }

    private void addNumbersAndBytes() {
        Random random = new Random(SEED);
        List<BigInteger> numbers = IntStream.range(0, 2 * ROWS)
                .mapToObj(n -> new BigInteger(1 + random.nextInt(96), random).multiply(BigInteger.valueOf(n % 3 - 1)))
                .toList();
        add(new Case<>("DECIMAL(30,0)", BigInteger.class, numbers.subList(0, ROWS), numbers, BigDecimal::new));

        // Few distinct bytes, so that many keys end in zeros or spaces, or differ only there.
        byte[] alphabet = {0, 0, ' ', 'a', 'A', (byte) 0xFF};
        Function<Integer, byte[]> bytes = length -> {
            byte[] key = new byte[length];
            IntStream.range(0, length).forEach(i -> key[i] = alphabet[random.nextInt(alphabet.length)]);
            return key;
        };
        List<byte[]> shortKeys =
                IntStream.range(0, 3 * ROWS).mapToObj(n -> bytes.apply(n % 5)).toList();
        for (String column : List.of("BINARY(4)", "VARBINARY(4)", "TINYBLOB", "BLOB")) {
            add(new Case<>(column, byte[].class, shortKeys.subList(0, ROWS), shortKeys, key -> key));
        }

        List<UUID> uuids = IntStream.range(0, 2 * ROWS)
                .mapToObj(n -> new UUID(
                        (random.nextLong() & ~0xF000L) | ((n % 7 + 1L) << 12),
                        ((random.nextLong() >>> 2) | Long.MIN_VALUE) & (-1L << (8 * (n % 4)))))
                .toList();
        List<UUID> stored = uuids.subList(0, ROWS);
        for (Function<UUID, Object> order : List.<Function<UUID, Object>>of(KeyOracle::inOrder, KeyOracle::swapped)) {
            add(new Case<>("BINARY(16)", UUID.class, stored.stream().map(order).toList(), uuids, order));
        }
        List<String> texts = stored.stream().map(UUID::toString).toList();
        add(new Case<>("CHAR(36) COLLATE ascii_general_ci", UUID.class, texts, uuids, UUID::toString));
        if (flavour == Flavour.MARIADB) {
            add(new Case<>("UUID", UUID.class, texts, uuids, UUID::toString));
            List<String> typed = uuids.stream()
                    .map(uuid -> uuid.toString().toUpperCase(Locale.ROOT).replace("-", ""))
                    .toList();
            add(new Case<>("UUID", String.class, texts, typed, key -> key));
        }
    }

    private void addDatesAndEnums() {
        Random random = new Random(SEED);
        List<LocalDateTime> times = random.longs(2 * ROWS, -30_000_000_000L, 250_000_000_000L)
                .mapToObj(second ->
                        LocalDateTime.ofEpochSecond(second, second % 2 == 0 ? 0 : 123_000_000, ZoneOffset.UTC))
                .toList();
        for (String column : List.of("DATETIME", "DATETIME(3)", "DATETIME(6)")) {
            add(new Case<>(column, LocalDateTime.class, times.subList(0, ROWS), times, key -> key));
        }
        List<LocalDate> days = Lists.transform(times, LocalDateTime::toLocalDate);
        add(new Case<>("DATE", LocalDate.class, days.subList(0, ROWS), days, key -> key));
        List<Integer> years = random.ints(ROWS, 1901, 2156).boxed().toList();
        List<Integer> asked = IntStream.concat(IntStream.range(0, 101), IntStream.range(1900, 2157))
                .boxed()
                .toList();
        add(new Case<>("YEAR", Integer.class, years, asked, key -> key));
        List<String> members = List.of("draft", "It's out", "café, au lait", "back\\slash", "");
        add(new Case<>(
                "ENUM('unused', 'draft', 'It''s out', 'café, au lait', 'back\\\\slash', '') COLLATE utf8mb4_general_ci",
                String.class,
                random.ints(ROWS, 0, members.size()).mapToObj(members::get).toList(),
                Stream.concat(members.stream(), Stream.of("DRAFT ", "CAFE, AU LAIT", "unused", "other"))
                        .toList(),
                key -> key));
    }

    private static byte[] inOrder(UUID uuid) {
        return HexFormat.of().parseHex(uuid.toString().replace("-", ""));
    }

    /** As {@code UUID_TO_BIN(uuid, 1)} stores it. */
    private static byte[] swapped(UUID uuid) {
        return HexFormat.of().parseHex(uuid.toString().replaceAll("(.*)-(.*)-(.*)-(.*)-(.*)", "$3$2$1$4$5"));
    }

    private void add(Case<?> each) {
        cases.put("t" + cases.size(), each);
    }

    private void insertHalf(String table, int half) throws SQLException {
        List<?> rows = cases.get(table).rows().subList(half * ROWS / 2, (half + 1) * ROWS / 2);
        lookup.ask("INSERT INTO " + table + " (k) VALUES (NULL)" + ", (?)".repeat(rows.size()), rows.toArray());
    }

    @TestFactory
    Stream<DynamicTest> everySpellingIsAnsweredAndEvictedAsTheServerHasIt() {
        return cases.entrySet().stream()
                .map(each -> DynamicTest.dynamicTest(
                        each.getValue().column(), () -> compare(each.getKey(), each.getValue())));
    }

    private <K> void compare(String table, Case<K> each) throws SQLException {
        String sql = "SELECT GROUP_CONCAT(id, ':', v ORDER BY id) FROM " + table + " WHERE k = ?";
        Function<K, Optional<String>> server =
                key -> matching(sql, each.parameter().apply(key));
        GatedCache<K, String> cache = lookup.cache(table, each.keyType()).build(server::apply);
        List<Optional<String>> expected = each.probes().stream().map(server).toList();
        assertThat(expected)
                .as("the probes both hit and miss")
                .anyMatch(Optional::isPresent)
                .anyMatch(Optional::isEmpty);
        assertThat(differences(cache, each.probes(), expected))
                .as(each.column())
                .isEmpty();

        lookup.ask("UPDATE " + table + " SET v = 1");
        List<Optional<String>> updated = expected.stream()
                .map(rows -> rows.map(text -> text.replace(":0", ":1")))
                .toList();
        await().untilAsserted(() -> assertThat(differences(cache, each.probes(), updated))
                .as(each.column())
                .isEmpty());
    }

    /** A server that refuses to compare a key with the column has no such row. */
    private Optional<String> matching(String sql, Object parameter) {
        try {
            return lookup.ask(sql, parameter);
        } catch (SQLException e) {
            assertThat(e.getMessage()).matches("(?s).*(Illegal mix of collations|Conversion from collation).*");
            return Optional.empty();
        }
    }

    private static <K> List<String> differences(
            GatedCache<K, String> cache, List<K> keys, List<Optional<String>> expected) {
        List<CompletableFuture<Optional<String>>> answers =
                keys.stream().map(cache::getAsync).toList();
        return IntStream.range(0, keys.size())
                .filter(i -> !answers.get(i).join().equals(expected.get(i)))
                .mapToObj(i -> keys.get(i)
                                .toString()
                                .codePoints()
                                .mapToObj(Integer::toHexString)
                                .toList() + " gave " + answers.get(i).join() + ", not " + expected.get(i))
                .toList();
    }

    /** Every fifth text column, and all other kinds. */
    private List<String> sampleTables() {
        return IntStream.range(0, cases.size())
                .filter(index -> index % 5 == 0 || index >= textColumns.size())
                .mapToObj(index -> "t" + index)
                .toList();
    }

    /** A rebuild finds such a row only by the key that the stream gave it. */
    @Test
    void rowsThatAreHiddenDuringARebuildAreFoundAfterwards() throws SQLException {
        lookup.ask("XA START 'late'");
        for (String table : sampleTables()) {
            List<?> rows = cases.get(table).rows();
            lookup.ask("INSERT IGNORE INTO u" + table + " VALUES (NULL)" + ", (?)".repeat(rows.size()), rows.toArray());
        }
        lookup.ask("XA END 'late'");
        lookup.ask("XA PREPARE 'late'");
        Map<String, Long> streamed = new HashMap<>();
        try {
            // A fence passes only once the stream has brought them all.
            assertThat(lookup.cache("ut0", String.class).build().mightExist("no such key"))
                    .isFalse();
            for (String table : sampleTables()) {
                streamed.put(table, running.status("u" + table).path("rows").asLong());
                assertThat(running.http().send("POST", "/rebuild/u" + table, "").statusCode())
                        .isEqualTo(200);
            }
        } finally {
            lookup.ask("XA COMMIT 'late'");
        }
        for (String table : sampleTables()) {
            assertThat(running.status("u" + table).path("rows").asLong())
                    .as(cases.get(table).column())
                    .isPositive()
                    .isEqualTo(streamed.get(table));
        }
    }

    @TestFactory
    Stream<DynamicTest> aFloodOfAbsentChineseAndMixedCaseKeysIsShielded() {
        return cases.entrySet().stream()
                .filter(each -> each.getValue().column().matches("VARCHAR.*(utf8|gbk).*"))
                .map(each -> DynamicTest.dynamicTest(each.getValue().column(), () -> flood(each.getKey())));
    }

    private void flood(String table) {
        Random random = new Random(SEED);
        List<String> keys = IntStream.range(0, FLOOD)
                .mapToObj(n -> n % 2 == 0
                        ? new String(random.ints(3, 0x4E00, 0x9FA5).toArray(), 0, 3)
                        : "NoSuch" + new String(random.ints(6, 'A', 'z').toArray(), 0, 6))
                .toList();
        GatedCache<String, String> cache = lookup.cache(table, String.class)
                .build(key -> lookup.load("SELECT id FROM " + table + " WHERE k = ?", key));
        int before = lookup.loads.get();
        Stopwatch time = Stopwatch.createStarted();
        assertThat(keys.stream().map(cache::getAsync).toList().stream().map(CompletableFuture::join))
                .allMatch(Optional::isEmpty);
        long spotChecks = Patient.TRIAL_LOADS + 1 + time.elapsed().toSeconds();
        assertThat((long) lookup.loads.get() - before).isLessThanOrEqualTo(spotChecks + 1);
    }

    @Test
    void aKeyTypeThatDoesNotFitIsAnErrorAndNeverAbsent() {
        String numbers = "t" + textColumns.size();
        assertThatThrownBy(() -> lookup.cache(numbers, String.class)
                        .build(key -> Optional.of("row"))
                        .get("1"))
                .isInstanceOf(KeyTypeException.class)
                .hasMessageContaining("Use Long, Integer or BigInteger keys");
        for (Object key : List.of(1L, new UUID(1, 1), new byte[] {1})) {
            assertThatThrownBy(() -> getFromText(key.getClass(), key))
                    .isInstanceOf(KeyTypeException.class)
                    .hasMessageContaining("Use String keys");
        }
    }

    private <K> void getFromText(Class<K> type, Object key) {
        lookup.cache("t0", type).build(unused -> Optional.of("row")).get(type.cast(key));
    }

    @Test
    void anOverLongKeyIsStillComparedAsTheServerDoes() throws SQLException {
        lookup.ask("INSERT INTO t0 (k, v) VALUES ('padded', 7)");
        GatedCache<String, String> cache =
                lookup.cache("t0", String.class).build(key -> lookup.load("SELECT id FROM t0 WHERE k = ?", key));
        assertThat(cache.get("PADDED" + " ".repeat(10_000))).isPresent();
        assertThat(cache.get("x".repeat(500_000))).isEmpty();
        assertThatThrownBy(() -> cache.get("x".repeat(2 << 20))).hasMessageContaining("at most 1048576 bytes");
    }
}
