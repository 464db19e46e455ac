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
 * Where to look for sequences that a collation weighs as a unit, since no server lists them. In Unicode's default table
 * they are letters spelled in parts, and vowels that are written before the consonant that they follow. A language may
 * add any pair of its letters.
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

    static Set<String> likely() {
        Set<String> sequences = new TreeSet<>(Set.of(of('l', GREEK_MIDDLE_DOT), of('L', GREEK_MIDDLE_DOT)));
        letters()
                .mapToObj(Contractions::parts)
                .filter(parts ->
                        parts.codePoints().count() == 2 || parts.codePoints().count() == 3)
                .forEach(sequences::add);
        for (int vowel : LEADING_VOWELS) {
            int block = vowel / BLOCK * BLOCK;
            IntStream.range(block, block + BLOCK).forEach(consonant -> sequences.add(of(vowel, consonant)));
        }
        return sequences;
    }

    /** Pairs of the marks in the given contractions, and of the letters that those spell, after any such character. */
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

    /** A pair that begins with a mark can lose that mark to the character before it. */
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

    /** The letters and marks of each alphabet that has any, Latin first. */
    static List<List<String>> alphabets(IntPredicate isHeld) {
        Stream<IntStream> latin = Stream.of(
                IntStream.concat(IntStream.range(0, LATIN_END), IntStream.range(FIRST_ACCENT, COMMON_ACCENTS_END)));
        Stream<IntStream> others = IntStream.concat(
                        IntStream.range(GREEK / BLOCK, ALPHABETS_END / BLOCK),
                        IntStream.of(KANA / BLOCK, KANA / BLOCK + 1))
                .mapToObj(block -> IntStream.range(block * BLOCK, (block + 1) * BLOCK));
        return Stream.concat(latin, others)
                .map(block -> block.filter(letter -> Character.isLetter(letter) || isMark(letter))
                        .filter(isHeld)
                        .mapToObj(Character::toString)
                        .toList())
                .filter(letters -> !letters.isEmpty())
                .toList();
    }

    /** For each letter, a text in which it stands before and after each letter of its alphabet from itself on. */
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

    /** Each contraction of Latin letters with one more letter at either end, as Hungarian has "dzs" and "ccs". */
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
            letters().filter(letter -> found.contains(parts(letter))).forEach(involved::add);
        }
        return involved;
    }

    /** Hangul syllables are many, and weigh just what their parts do. */
    private static IntStream letters() {
        return IntStream.range(0, SCRIPTS_END).filter(letter -> letter < 0xAC00 || letter > 0xDFFF);
    }

    private static String parts(int letter) {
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
