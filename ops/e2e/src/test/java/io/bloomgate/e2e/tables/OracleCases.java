package io.bloomgate.e2e.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.GatedCache;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Generated queries are cached with no filter, a right one and wrong ones. After each random write, every cached result
 * must equal the server's. {@code -Dseed} gives other queries and writes.
 */
public abstract class OracleCases {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int KEYS = 3;

    /** Something to select from book {@code b}, with the join that it needs. */
    private record Part(String selected, String join) {}

    private static final List<Part> PARTS = List.of(
            new Part("a.name", "JOIN authors a ON a.id = b.author_id"),
            new Part("r.stars", "LEFT JOIN reviews r ON r.book_id = b.id"),
            new Part("c.shelf_id", "LEFT JOIN copies c ON c.book_id = b.id"),
            new Part("twin.title", "LEFT JOIN books twin ON twin.author_id = b.author_id"),
            new Part("odd.stars", "LEFT JOIN reviews odd ON odd.id = b.id"),
            new Part("s.score", "LEFT JOIN scores s ON s.book_id = b.id"),
            new Part(
                    "d.n", "LEFT JOIN (SELECT book_id, COUNT(*) n FROM copies GROUP BY book_id) d ON d.book_id = b.id"),
            new Part("(SELECT SUM(stars) FROM reviews WHERE book_id = b.id)", ""),
            new Part("(SELECT SUM(shelf_id) FROM copies)", ""),
            new Part("(SELECT highest FROM best)", ""),
            new Part("shelved(b.id)", ""),
            new Part("b.id IN (SELECT book_id FROM reviews WHERE stars > 50)", ""));

    private static final List<String> CONDITIONS =
            List.of("b.id = ?", "b.id = ?", "b.id IN (?)", "b.id >= ?", "b.author_id = ?", "b.id = ? OR b.id = 1");

    /** A {@code K} is a random key, and an {@code N} a random number. */
    private static final List<String> WRITES = List.of(
            "UPDATE authors SET name = 'aN' WHERE id = K",
            "UPDATE books SET title = 'tN' WHERE id = K",
            "UPDATE IGNORE books SET author_id = K WHERE id = K",
            "UPDATE reviews SET stars = N WHERE book_id = K",
            "UPDATE IGNORE reviews SET book_id = K WHERE id = K",
            "UPDATE copies SET book_id = K WHERE id = K",
            "UPDATE IGNORE shelves SET id = id + 3 * N WHERE MOD(id, 3) + 1 = K",
            "DELETE FROM authors WHERE id = K",
            "DELETE FROM books WHERE id = K",
            "DELETE FROM shelves WHERE MOD(id, 3) + 1 = K",
            "INSERT IGNORE INTO reviews VALUES (10 + N, K, N)",
            "TRUNCATE TABLE copies",
            "CREATE OR REPLACE VIEW best AS SELECT MAX(score) + N AS highest FROM scores");

    private static final List<String> REFILLS = List.of(
            "INSERT IGNORE INTO authors VALUES (1, 'aN'), (2, 'aN'), (3, 'aN')",
            "INSERT IGNORE INTO books VALUES (1, 1, 'tN'), (2, 1, 'tN'), (3, 2, 'tN')",
            "INSERT IGNORE INTO reviews VALUES (1, 2, N), (2, 3, N), (3, 1, N), (4, K, N)",
            "INSERT IGNORE INTO shelves VALUES (1), (2), (3)",
            "REPLACE INTO copies VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)");

    private final Random random = new Random(SEED);
    private final Map<String, List<GatedCache<Long, String>>> caches = new LinkedHashMap<>();

    protected abstract Library library();

    /** How often each kind of write is made. */
    protected abstract int passes();

    @Test
    void everyCachedResultEqualsTheServersAfterEveryWrite() throws SQLException {
        Library.Service reader = library().service();
        Library.Service writer = library().service();
        // An emulated server is slow, so it gets only the last parts, whose meaning depends most on its catalogue.
        boolean isSlow = library().rig.database.flavour().isEmulated();
        for (Part part : isSlow ? PARTS.subList(PARTS.size() / 2, PARTS.size()) : PARTS) {
            String sql = query(part);
            caches.put(
                    sql,
                    List.of(
                            reader.cache(reader.cache(), sql),
                            reader.cache(reader.cache().filter(Library.RIGHT), sql),
                            reader.cache(reader.cache().filter(oneOf(Library.WRONG)), sql)));
        }
        REFILLS.stream().map(this::fill).forEach(library().rig::write);
        for (String write : writes()) {
            // The first finds the entries settled. The second finds them as the first has just left them.
            reader.warm(this::readAll, this::loads);
            for (List<String> statements :
                    List.of(List.of(write), random.nextInt(3) == 0 ? REFILLS : List.<String>of())) {
                boolean isFromOutside = random.nextBoolean();
                List<String> filled = statements.stream().map(this::fill).toList();
                for (String sql : filled) {
                    Library.write(isFromOutside ? library().pool : writer.watched, sql);
                }
                if (isFromOutside) {
                    reader.gate.sync();
                }
                compareAll("seed " + SEED + ", after " + filled + (isFromOutside ? " from outside" : ""));
            }
        }
    }

    private List<String> writes() {
        List<String> writes = new ArrayList<>();
        Collections.nCopies(passes(), WRITES).forEach(writes::addAll);
        Collections.shuffle(writes, random);
        return writes;
    }

    private String query(Part first) {
        Part second = random.nextBoolean() ? oneOf(PARTS) : first;
        String sql = "SELECT b.title, " + first.selected() + " AS one, " + second.selected() + " AS two FROM books b "
                + first.join() + (second.equals(first) ? "" : " " + second.join()) + " WHERE " + oneOf(CONDITIONS);
        return switch (random.nextInt(6)) {
            case 0 -> "WITH found AS (" + sql + ") SELECT * FROM found";
            case 1 -> sql + " UNION ALL SELECT name, 0, 0 FROM authors WHERE id = ?";
            default -> sql;
        };
    }

    private String fill(String template) {
        return Pattern.compile("\\bK\\b|(?<![A-Z])N(?![A-Z])")
                .matcher(template)
                .replaceAll(
                        sign -> String.valueOf(1 + random.nextInt(sign.group().equals("K") ? KEYS : 99)));
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void readAll() {
        caches.values()
                .forEach(each ->
                        each.forEach(cache -> LongStream.rangeClosed(1, KEYS).forEach(cache::get)));
    }

    private long loads() {
        return caches.values().stream()
                .flatMap(List::stream)
                .mapToLong(Library::loads)
                .sum();
    }

    private void compareAll(String when) throws SQLException {
        for (Map.Entry<String, List<GatedCache<Long, String>>> query : caches.entrySet()) {
            for (long key = 1; key <= KEYS; key++) {
                Optional<String> truth = Library.query(library().pool, query.getKey(), key);
                List<Optional<String>> cached = new ArrayList<>();
                for (GatedCache<Long, String> cache : query.getValue()) {
                    cached.add(cache.get(key));
                }
                assertThat(cached)
                        .as("%s: key %s of %s, with no filter, a right one and a wrong one", when, key, query.getKey())
                        .containsOnly(truth);
            }
        }
    }
}
