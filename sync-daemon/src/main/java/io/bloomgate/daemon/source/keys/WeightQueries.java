package io.bloomgate.daemon.source.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Bytes;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.Weights;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Asks the server for the weights of texts in one collation, and to compare texts. The queries read no table. */
final class WeightQueries {
    private static final int CHARACTERS_PER_QUERY = 20_000;
    private static final int TEXTS_PER_QUERY = 300;

    /**
     * The combinations of levels that a MariaDB collation may compare. Level 1 is the letters, 2 their accents, and 3
     * their case.
     */
    private static final List<List<String>> LEVELS = List.of(
            List.of(" LEVEL 1", " LEVEL 2"),
            List.of(" LEVEL 1", " LEVEL 3"),
            List.of(" LEVEL 1", " LEVEL 2", " LEVEL 3"));

    private final Connection connection;
    private final String name;
    private final String charset;

    /** True if the server returns all levels at once, as 16-bit weights with a zero between levels, as MySQL does. */
    private final boolean separatesLevels;

    /** The clauses that ask for each level. MariaDB does not separate levels, so each needs its own column. */
    private List<String> levels = List.of("");

    WeightQueries(Connection connection, String name) throws SQLException {
        if (!name.matches("[a-z0-9]+_\\w+")) {
            throw new UnusableKeyException("its name does not begin with a character set");
        }
        this.connection = connection;
        this.name = name;
        this.charset = name.substring(0, name.indexOf('_'));
        boolean mariaDb = connection.getMetaData().getDatabaseProductVersion().contains("MariaDB");
        this.separatesLevels = !mariaDb && name.contains("_0900_") && !name.endsWith("_bin");
        if (mariaDb) {
            findLevels();
        }
    }

    private void findLevels() throws SQLException {
        byte[] whole = weigh("Ab", List.of(""));
        if (!Arrays.equals(whole, weigh("Ab", List.of(" LEVEL 1")))) {
            for (List<String> candidate : LEVELS) {
                levels = Arrays.equals(whole, weigh("Ab", candidate)) ? candidate : levels;
            }
        }
    }

    private byte[] weigh(String text, List<String> ofLevels) throws SQLException {
        String sql = "SELECT HEX(CONCAT(" + weightsOf(literal(text), ofLevels) + ")) LIMIT 1";
        return HexFormat.of().parseHex(Sql.rows(connection, sql).get(0).get(0));
    }

    String charset() {
        return charset;
    }

    /** Returns the SQL for the weights of a text, in as many columns as {@link #weightsIn} reads. */
    String weightsOf(String text) {
        return weightsOf(text, levels);
    }

    private String weightsOf(String text, List<String> ofLevels) {
        return ofLevels.stream()
                .map(level -> "WEIGHT_STRING(" + inCollation(text) + level + ")")
                .collect(Collectors.joining(", "));
    }

    /** Reads the weights of one text, level by level, starting at this column. */
    List<byte[]> weightsIn(ResultSet row, int column) throws SQLException {
        List<byte[]> found = new ArrayList<>();
        for (int level = 0; level < levels.size(); level++) {
            byte[] weights = row.getBytes(column + level);
            if (weights == null) {
                throw new UnusableKeyException("the server gives no weights for it");
            }
            found.add(weights);
        }
        return separatesLevels ? splitAtZeros(found.get(0)) : found;
    }

    private static List<byte[]> splitAtZeros(byte[] weights) {
        List<byte[]> split = new ArrayList<>();
        int start = 0;
        for (int at = 0; at + 1 < weights.length; at += 2) {
            if (weights[at] == 0 && weights[at + 1] == 0) {
                split.add(Arrays.copyOfRange(weights, start, at));
                start = at + 2;
            }
        }
        split.add(Arrays.copyOfRange(weights, start, weights.length));
        return split;
    }

    /** Returns the texts whose weights on the server differ from the known ones, each with the server's weights. */
    Map<String, List<byte[]>> misweighed(Collection<String> texts, Weights known) throws SQLException {
        Map<String, List<byte[]>> found = new LinkedHashMap<>();
        for (List<String> batch : batches(texts)) {
            ask(batch.stream().map(text -> weightsOf(literal(text))), row -> {
                for (int nth = 0; nth < batch.size(); nth++) {
                    List<byte[]> weights = weightsIn(row, 1 + nth * levels.size());
                    if (!Arrays.equals(
                            Bytes.concat(weights.toArray(byte[][]::new)), known.weigh(batch.get(nth), false))) {
                        found.put(batch.get(nth), weights);
                    }
                }
            });
        }
        return found;
    }

    /** Returns the bytes in which a column would store each text. */
    List<byte[]> stored(List<String> texts) throws SQLException {
        List<byte[]> found = new ArrayList<>();
        for (List<String> batch : batches(texts)) {
            ask(batch.stream().map(text -> "CAST(" + inCollation(literal(text)) + " AS BINARY)"), row -> {
                for (int column = 1; column <= batch.size(); column++) {
                    found.add(row.getBytes(column));
                }
            });
        }
        return found;
    }

    /** Returns the pairs that the server considers equal. */
    List<List<String>> equalAmong(List<List<String>> pairs) throws SQLException {
        List<List<String>> equal = new ArrayList<>();
        for (List<List<String>> batch : Lists.partition(pairs, TEXTS_PER_QUERY)) {
            ask(
                    batch.stream()
                            .map(pair -> inCollation(literal(pair.get(0))) + " = " + inCollation(literal(pair.get(1)))),
                    row -> {
                        for (int nth = 0; nth < batch.size(); nth++) {
                            if (row.getBoolean(nth + 1)) {
                                equal.add(batch.get(nth));
                            }
                        }
                    });
        }
        return equal;
    }

    private static Iterable<List<String>> batches(Collection<String> texts) {
        int longest = texts.stream().mapToInt(String::length).max().orElse(0);
        return Iterables.partition(texts, Math.max(1, Math.min(TEXTS_PER_QUERY, CHARACTERS_PER_QUERY / (longest + 1))));
    }

    private void ask(Stream<String> columns, Sql.RowReader reader) throws SQLException {
        Sql.forEach(connection, columns.collect(Collectors.joining(", ", "SELECT ", " LIMIT 1")), reader);
    }

    String inCollation(String text) {
        return "CONVERT(" + text + " USING " + charset + ") COLLATE " + name;
    }

    private static String literal(String text) {
        return "_utf8mb4 x'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
    }
}
