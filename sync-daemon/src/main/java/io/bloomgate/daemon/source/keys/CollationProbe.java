package io.bloomgate.daemon.source.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.Weights;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Learns from the server how a collation compares text, so that readers can hash all equal keys alike.
 *
 * <p>A collation gives each character a weight, and two texts are equal if their weights are. The probe asks for the
 * weight of every character. It then searches for contractions, which are sequences that have a weight of their own,
 * such as Czech "ch". Last, it checks the result against the server on sample words. A collation that fails is refused.
 */
public final class CollationProbe {
    private static final int CHARACTERS_PER_QUERY = 4096;
    private static final int LONGEST_CONTRACTION = 3;
    private static final int MAX_CONTRACTIONS = 20_000;
    private static final int MAX_TRIED = 100_000;
    private static final int MAX_SHOWN_CHARACTERS = 12;
    private static final String UP_TO_63 = IntStream.range(0, 64)
            .mapToObj(n -> "SELECT " + n + " n")
            .collect(Collectors.joining(" UNION ALL ", "(", ")"));

    /** Results are cached, since a probe takes about a second and tables are inspected again at each reconnection. */
    private static final Map<String, Collation> LEARNED = new ConcurrentHashMap<>();

    private static final Map<String, String> REFUSED = new ConcurrentHashMap<>();

    private final Connection connection;
    private final String name;
    private final WeightQueries queries;
    private final List<List<byte[]>> characters = new ArrayList<>();
    private final SortedMap<String, List<byte[]>> contractions = new TreeMap<>();
    private final Map<Long, Integer> codes = new HashMap<>();

    private CollationProbe(Connection connection, String name) throws SQLException {
        this.connection = connection;
        this.name = name;
        this.queries = new WeightQueries(connection, name);
    }

    /** Throws an {@link UnusableKeyException} with the cause, if the server does not confirm the weights. */
    public static Collation learn(Connection connection, String name) throws SQLException {
        String key = connection.getMetaData().getDatabaseProductVersion() + " " + name;
        String refusal = REFUSED.get(key);
        if (refusal != null) {
            throw new UnusableKeyException(refusal);
        }
        Collation collation = LEARNED.get(key);
        try {
            collation = collation == null ? new CollationProbe(connection, name).probe() : collation;
        } catch (UnusableKeyException e) {
            REFUSED.put(key, String.valueOf(e.getMessage()));
            throw e;
        }
        LEARNED.put(key, collation);
        return collation;
    }

    private Collation probe() throws SQLException {
        List<byte[]> beyondFirstPlane = queries.stored(List.of(Character.toString(0x20000), "?"));
        boolean hasOtherPlanes = !Arrays.equals(beyondFirstPlane.get(0), beyondFirstPlane.get(1));
        while (characters.size() < Weights.CHARACTERS) {
            probeCharacters(hasOtherPlanes);
        }
        Set<Integer> inCharset = Set.copyOf(codes.values());
        List<List<String>> alphabets =
                Contractions.alphabets(letter -> inCharset.isEmpty() || inCharset.contains(letter));
        Weights weights = findContractions(alphabets);
        boolean padded = !queries.equalAmong(List.of(List.of("a", "a "))).isEmpty();
        Collation collation = new Collation(name, queries.charset(), weights, padded, Map.copyOf(codes));
        confirm(collation, SampleWords.of(alphabets, contractions.keySet()));
        return collation;
    }

    private void probeCharacters(boolean hasOtherPlanes) throws SQLException {
        int first = Weights.codePoint(characters.size());
        int count = Math.min(CHARACTERS_PER_QUERY, Weights.CHARACTERS - characters.size());
        if (first > Character.MAX_VALUE && !hasOtherPlanes) {
            // The character set lacks these characters, so each converts to a question mark.
            characters.addAll(Collections.nCopies(count, characters.get('?')));
            return;
        }
        // A lone surrogate is not a character, and a driver sends a question mark for it.
        String character = "CHAR(IF(n BETWEEN 0xD800 AND 0xDFFF, 63, n) USING utf32)";
        boolean needsCodes = !Collation.isUnicode(queries.charset());
        String sql = "SELECT n, " + (needsCodes ? "CAST(" + queries.inCollation(character) + " AS BINARY), " : "0, ")
                + queries.weightsOf(character) + " FROM (SELECT " + first
                + " + 64 * a.n + b.n n FROM " + UP_TO_63 + " a, " + UP_TO_63 + " b) c LIMIT " + CHARACTERS_PER_QUERY;
        SortedMap<Integer, List<byte[]>> found = new TreeMap<>();
        Sql.forEach(connection, sql, row -> {
            found.put(row.getInt(1), queries.weightsIn(row, 3));
            if (needsCodes) {
                // Many characters convert to a question mark, of which the lowest is the question mark itself.
                byte[] code = row.getBytes(2);
                codes.merge(Collation.code(code, 0, code.length), row.getInt(1), Math::min);
            }
        });
        characters.addAll(found.headMap(first + count).values());
    }

    private Weights findContractions(List<List<String>> alphabets) throws SQLException {
        Weights weights = Weights.of(characters, contractions);
        if (Collation.isUnicode(queries.charset())) {
            weights = learn(Contractions.likely(), weights);
            weights = learn(Contractions.pairsLike(contractions.keySet()), weights);
            weights = learn(Contractions.overlapping(contractions.keySet()), weights);
        }
        // A language may make any pair of its letters a contraction. One long text tests all pairs with one letter.
        Set<String> suspects =
                queries.misweighed(Contractions.allPairs(alphabets), weights).keySet();
        weights = learn(Contractions.pairsIn(suspects), weights);
        weights = learn(Contractions.longer(contractions.keySet()), weights);
        return learn(Contractions.longer(contractions.keySet()), weights);
    }

    /** Adds as contractions the sequences whose weights differ from what is known so far. */
    private Weights learn(Collection<String> sequences, Weights known) throws SQLException {
        Map<String, List<byte[]>> found = sequences.size() > MAX_TRIED ? null : queries.misweighed(sequences, known);
        if (found == null || contractions.size() + found.size() > MAX_CONTRACTIONS) {
            throw new UnusableKeyException("the weight of a letter depends on its neighbours");
        }
        for (String sequence : found.keySet()) {
            if (sequence.codePointCount(0, sequence.length()) > LONGEST_CONTRACTION) {
                throw new UnusableKeyException("it takes " + shown(sequence) + " for one letter, and that is too long");
            }
        }
        contractions.putAll(found);
        return found.isEmpty() ? known : Weights.of(characters, contractions);
    }

    private void confirm(Collation collation, List<String> words) throws SQLException {
        Weights weights = collation.weights();
        Set<String> misweighed = queries.misweighed(words, weights).keySet();
        if (!misweighed.isEmpty()) {
            throw new UnusableKeyException(
                    "the server weighs " + shown(misweighed.iterator().next()) + " other than its parts");
        }
        List<byte[]> stored = queries.stored(words);
        for (int nth = 0; nth < words.size(); nth++) {
            String decoded = new String(collation.toUtf8(stored.get(nth)), UTF_8);
            if (!Arrays.equals(weights.weigh(decoded, false), weights.weigh(words.get(nth), false))) {
                throw new UnusableKeyException(
                        "the bytes in which the server stores " + shown(words.get(nth)) + " cannot be read back");
            }
        }
        for (List<String> pair : queries.equalAmong(SampleWords.withOtherSpellings(words))) {
            if (!Arrays.equals(
                    weights.weigh(pair.get(0), collation.padded()), weights.weigh(pair.get(1), collation.padded()))) {
                throw new UnusableKeyException("the server calls " + shown(pair.get(0)) + " and " + shown(pair.get(1))
                        + " equal, but weighs them differently");
            }
        }
    }

    private static String shown(String text) {
        return text.codePoints()
                .limit(MAX_SHOWN_CHARACTERS)
                .mapToObj(letter -> letter >= ' ' && letter <= '~'
                        ? Character.toString(letter)
                        : "\\u{" + Integer.toHexString(letter) + "}")
                .collect(Collectors.joining("", "'", "'"));
    }
}
