package io.bloomgate.spring;

import com.google.common.base.CharMatcher;
import com.google.common.hash.HashCode;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Two of a method's answers for missing keys, from which a {@link Lookalike} makes others. They say nothing about a
 * column in which their keys agree, so they fit only keys that agree there too.
 */
record MissingSamples(Sample first, Sample second) {
    /**
     * @param answer gives a new copy of a value; or an exception, which may be shared only through a {@link Lookalike}
     * @param encoded a digest of the value's bytes; null for an exception
     */
    record Sample(
            List<String> key,
            Callable<Object> answer,
            @Nullable HashCode encoded) {}

    /** The caller counts as a last column, since an answer may name its user too. */
    static List<String> textOf(SpringKey key) {
        return Stream.concat(key.columns().stream(), Stream.of(MissingAnswers.callersMark()))
                .map(part -> part instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : part.toString())
                .toList();
    }

    /** The latest sample, with whichever of these differs from it in more columns. Or these, if they differ in more. */
    MissingSamples with(Sample latest) {
        return Stream.of(new MissingSamples(latest, first), new MissingSamples(latest, second), this)
                .max(Comparator.comparingLong(pair -> pair.differingColumns().count()))
                .orElseThrow();
    }

    /** A message may print "a" and " A" alike, so they do not count as different. */
    private IntStream differingColumns() {
        return IntStream.range(0, Math.min(first.key().size(), second.key().size()))
                .filter(nth ->
                        !bare(first.key().get(nth)).equals(bare(second.key().get(nth))));
    }

    private static String bare(String text) {
        return CharMatcher.forPredicate(Character::isLetterOrDigit)
                .retainFrom(text)
                .toLowerCase(Locale.ROOT);
    }

    /** The value or exception for this key. Null if these samples do not fit it. */
    @Nullable
    Object answerFor(List<String> key) throws Exception {
        List<Integer> differing = differingColumns().boxed().toList();
        if (key.size() != first.key().size()
                || IntStream.range(0, key.size())
                        .anyMatch(nth -> !differing.contains(nth)
                                && !key.get(nth).equals(first.key().get(nth)))) {
            return null;
        }
        List<Lookalike.Column> columns = differing.stream()
                .map(nth ->
                        new Lookalike.Column(first.key().get(nth), second.key().get(nth), key.get(nth)))
                .toList();
        if (first.encoded() != null && first.encoded().equals(second.encoded())) {
            return first.answer().call();
        }
        // If two columns had the same values, a text does not show which of them it names.
        boolean isAmbiguous = columns.stream()
                        .map(column -> List.of(column.first(), column.second()))
                        .distinct()
                        .count()
                < columns.size();
        return isAmbiguous
                ? null
                : Lookalike.of(first.answer().call(), second.answer().call(), columns);
    }
}
