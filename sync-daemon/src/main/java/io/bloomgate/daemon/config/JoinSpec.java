package io.bloomgate.daemon.config;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Another table that a filter's values are made from: its rows count where {@code columns} equal {@code toColumns}.
 *
 * @param to one of the filter's own tables, or of an earlier join
 */
public record JoinSpec(TablePattern table, List<String> columns, TablePattern to, List<String> toColumns) {
    private static final int MAX_JOINS = 32;
    private static final Splitter CONDITIONS = Splitter.onPattern("(?i)\\s+and\\s+");

    /** {@code key}: of the setting in which they were written. */
    static List<JoinSpec> all(String key, List<String> written, List<TablePattern> own, DatabaseUrl url) {
        if (written.size() > MAX_JOINS) {
            throw new Refusal(key + " lists at most " + MAX_JOINS + " joins.");
        }
        Set<TablePattern> named = new LinkedHashSet<>(own);
        List<JoinSpec> joins = new ArrayList<>();
        for (String text : written) {
            JoinSpec join = parse(key, text.strip(), url);
            if (!named.contains(join.to) && !named.contains(join.table)) {
                throw new Refusal(
                        key + ": in '" + text.strip() + "', one side must be a table that was named before, and"
                                + " spelled as it was there: " + Joiner.on(", ").join(named));
            }
            joins.add(named.contains(join.to) ? join : new JoinSpec(join.to, join.toColumns, join.table, join.columns));
            named.addAll(List.of(join.table, join.to));
        }
        return joins.stream().distinct().toList();
    }

    private static JoinSpec parse(String key, String text, DatabaseUrl url) {
        Supplier<Refusal> malformed = () -> new Refusal(key + ": '" + text + "' is not a join. Write it like this:"
                + " comments.post_id=posts.id. For several columns of two tables, put 'and' between such conditions.");
        List<ColumnRef> left = new ArrayList<>();
        List<ColumnRef> right = new ArrayList<>();
        for (String condition : CONDITIONS.split(text)) {
            List<String> sides = Splitter.on('=').splitToList(condition);
            if (sides.size() != 2) {
                throw malformed.get();
            }
            left.add(ColumnRef.parse(key, sides.get(0), url).orElseThrow(malformed));
            right.add(ColumnRef.parse(key, sides.get(1), url).orElseThrow(malformed));
        }
        if (Stream.of(left, right)
                .anyMatch(side -> side.stream().map(ColumnRef::table).distinct().count() > 1)) {
            throw malformed.get();
        }
        return new JoinSpec(
                left.get(0).table(), left.stream().map(ColumnRef::column).toList(),
                right.get(0).table(), right.stream().map(ColumnRef::column).toList());
    }

    @Override
    public String toString() {
        return IntStream.range(0, columns.size())
                .mapToObj(nth -> table + "." + columns.get(nth) + "=" + to + "." + toColumns.get(nth))
                .collect(Collectors.joining(" and "));
    }
}
