package io.bloomgate.daemon.source.keys;

import java.text.Normalizer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Proposes candidates for contractions: sequences of characters that a collation weighs as one. No server lists them,
 * and there are too many sequences to try all.
 *
 * <p>In Unicode's default table, contractions are letters written as a base and accents, and vowels that are written
 * before the consonant that they follow in speech. A language may add any pair of its letters.
 */
final class Contractions {
    private static final int SCRIPTS_END = 0x12000;
    private static final int BLOCK = 128;
    /** Thai, Lao, New Tai Lue and Tai Viet: Unicode's property Logical_Order_Exception. */
    private static final int[] LEADING_VOWELS = {
        0xE40, 0xE41, 0xE42, 0xE43, 0xE44, 0xEC0, 0xEC1, 0xEC2, 0xEC3, 0xEC4, 0x19B5, 0x19B6, 0x19B7, 0x19BA, 0xAAB5,
        0xAAB6, 0xAAB9, 0xAABB, 0xAABC
    };

    private static final int LATIN_END = 0x180;
    private static final int FIRST_ACCENT = 0x300;
    private static final int COMMON_ACCENTS_END = 0x330;
    private static final int GREEK = 0x380;
    private static final int ALPHABETS_END = 0x1100;
    private static final int KANA = 0x3000;
    private static final int GREEK_MIDDLE_DOT = 0x387;

    private Contractions() {}

    /** Returns the candidates for the contractions of Unicode's default table. */
    static Set<String> likely() {
        Set<String> sequences = new TreeSet<>(Set.of(of('l', GREEK_MIDDLE_DOT), of('L', GREEK_MIDDLE_DOT)));
        letters()
                .mapToObj(Contractions::decomposed)
                .filter(decomposed -> decomposed.codePoints().count() == 2
                        || decomposed.codePoints().count() == 3)
                .forEach(sequences::add);
        for (int vowel : LEADING_VOWELS) {
            int block = vowel / BLOCK * BLOCK;
            IntStream.range(block, block + BLOCK).forEach(consonant -> sequences.add(of(vowel, consonant)));
        }
        return sequences;
    }

    /**
     * Pairs each combining mark that is involved in the found contractions with each involved character of a nearby
     * code point.
     */
    static Set<String> pairsLike(Set<String> found) {
        Set<Integer> involved = involvedIn(found);
        Set<String> pairs = new TreeSet<>();
        for (int second : involved) {
            if (isMark(second)) {
                involved.stream().filter(first -> near(first, second)).forEach(first -> pairs.add(of(first, second)));
            }
        }
        return pairs;
    }

    /**
     * Puts a character before each pair that begins with a combining mark, since the mark may then bind to that
     * character.
     */
    static Set<String> overlapping(Set<String> found) {
        Set<String> triples = new TreeSet<>();
        Set<Integer> involved = involvedIn(found);
        for (String pair : found) {
            if (pair.codePoints().count() == 2 && isMark(pair.codePointAt(0))) {
                involved.stream()
                        .filter(first -> near(first, pair.codePointAt(0)))
                        .forEach(first -> triples.add(of(first) + pair));
            }
        }
        return triples;
    }

    /** Returns the letters and combining marks of each alphabet that the character set has, Latin first. */
    static List<List<String>> alphabets(IntPredicate isInCharset) {
        Stream<IntStream> latin = Stream.of(
                IntStream.concat(IntStream.range(0, LATIN_END), IntStream.range(FIRST_ACCENT, COMMON_ACCENTS_END)));
        Stream<IntStream> others = IntStream.concat(
                        IntStream.range(GREEK / BLOCK, ALPHABETS_END / BLOCK),
                        IntStream.of(KANA / BLOCK, KANA / BLOCK + 1))
                .mapToObj(block -> IntStream.range(block * BLOCK, (block + 1) * BLOCK));
        return Stream.concat(latin, others)
                .map(block -> block.filter(letter -> Character.isLetter(letter) || isMark(letter))
                        .filter(isInCharset)
                        .mapToObj(Character::toString)
                        .toList())
                .filter(letters -> !letters.isEmpty())
                .toList();
    }

    /**
     * Returns for each letter one text, in which it comes before and after itself and each later letter of its
     * alphabet.
     */
    static List<String> allPairs(List<List<String>> alphabets) {
        return alphabets.stream()
                .flatMap(letters -> IntStream.range(0, letters.size())
                        .mapToObj(nth -> letters.get(nth)
                                + String.join(letters.get(nth), letters.subList(nth, letters.size()))
                                + letters.get(nth)))
                .toList();
    }

    static Set<String> pairsIn(Set<String> texts) {
        Set<String> pairs = new TreeSet<>();
        texts.forEach(text ->
                IntStream.range(1, text.length()).forEach(at -> pairs.add(text.substring(at - 1, at + 1))));
        return pairs;
    }

    /** Extends each contraction of Latin letters by one letter at either end, as Hungarian has "dzs" and "ccs". */
    static Set<String> longer(Set<String> found) {
        Set<String> longer = new TreeSet<>();
        for (String sequence : found) {
            if (sequence.chars().allMatch(letter -> letter < LATIN_END && Character.isLetter(letter))) {
                IntStream.rangeClosed('A', 'z').filter(Character::isLetter).forEach(letter -> {
                    longer.add(sequence + of(letter));
                    longer.add(of(letter) + sequence);
                });
            }
        }
        return longer;
    }

    private static Set<Integer> involvedIn(Set<String> found) {
        Set<Integer> involved =
                found.stream().flatMapToInt(String::codePoints).boxed().collect(Collectors.toCollection(HashSet::new));
        if (!found.isEmpty()) {
            letters().filter(letter -> found.contains(decomposed(letter))).forEach(involved::add);
        }
        return involved;
    }

    /** Leaves out Hangul syllables, which are many and always weigh the same as their parts. */
    private static IntStream letters() {
        return IntStream.range(0, SCRIPTS_END).filter(letter -> letter < 0xAC00 || letter > 0xDFFF);
    }

    private static String decomposed(int letter) {
        return Normalizer.normalize(of(letter), Normalizer.Form.NFKD);
    }

    private static boolean isMark(int character) {
        int type = Character.getType(character);
        return type == Character.NON_SPACING_MARK || type == Character.COMBINING_SPACING_MARK;
    }

    private static boolean near(int one, int other) {
        return Math.abs(one - other) < BLOCK;
    }

    private static String of(int... codePoints) {
        return new String(codePoints, 0, codePoints.length);
    }
}
