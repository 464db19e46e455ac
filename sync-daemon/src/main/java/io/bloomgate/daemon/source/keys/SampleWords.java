package io.bloomgate.daemon.source.keys;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Words on which to test a collation's weights. They are the same each time, so that every daemon decides alike. */
final class SampleWords {
    private static final int WORDS = 1500;
    private static final int LONGEST = 6;

    /** Punctuation, spaces, control characters, and characters of other scripts and planes. */
    private static final List<String> ODD = " ,-.'_\t\0\u00a0\u00ad\u200b\u4e2d\u56fd\ud55c\ud83d\ude00\ud840\udc00"
            .codePoints()
            .mapToObj(Character::toString)
            .toList();

    private SampleWords() {}

    /** Draws most words from the first alphabet, Latin, since most collations for a language change that one. */
    static List<String> of(List<List<String>> alphabets, Set<String> contractions) {
        Random random = new Random(1);
        List<String> units = List.copyOf(contractions);
        List<String> words = new ArrayList<>();
        while (words.size() < WORDS) {
            List<String> alphabet = alphabets.get(random.nextBoolean() ? 0 : random.nextInt(alphabets.size()));
            StringBuilder word = new StringBuilder();
            for (int left = 1 + random.nextInt(LONGEST); left > 0; left--) {
                int dice = random.nextInt(10);
                List<String> from = dice == 0 ? ODD : dice == 1 && !units.isEmpty() ? units : alphabet;
                word.append(from.get(random.nextInt(from.size())));
            }
            words.add(word.toString());
        }
        return words;
    }

    /** Pairs each word with another spelling that a collation may consider equal. */
    static List<List<String>> withOtherSpellings(List<String> words) {
        List<UnaryOperator<String>> spellings = List.of(
                word -> word.toUpperCase(Locale.ROOT),
                word -> word.toLowerCase(Locale.ROOT),
                word -> Normalizer.normalize(word, Normalizer.Form.NFD),
                word -> Normalizer.normalize(word, Normalizer.Form.NFKD).replaceAll("\\p{M}", ""),
                word -> word.replaceAll("\\P{L}", ""),
                word -> word + " ",
                word -> word + "\0");
        return IntStream.range(0, words.size())
                .mapToObj(nth -> List.of(
                        words.get(nth), spellings.get(nth % spellings.size()).apply(words.get(nth))))
                .toList();
    }
}
