package io.bloomgate.daemon.operate;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.TablePattern;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables whose changes evict a filter's entries.
 *
 * @param key the key's columns; none if each change evicts every entry
 * @param tables the filter's own, each with the tree of its joins
 * @param ignoredColumns those whose changes evict nothing
 */
public record Evictors(List<String> key, List<Table> tables, List<String> ignoredColumns) {
    /** {@code join} says how it is reached from the table above it, and is null for one of the filter's own. */
    public record Table(String name, @Nullable String join, List<Table> joined) {}

    /** {@code hasKey} is false if the filter has no key column, or one whose type cannot be a key. */
    static Evictors of(FilterSpec spec, boolean hasKey) {
        return new Evictors(
                hasKey ? spec.columns() : List.of(),
                spec.tables().stream()
                        .map(own -> new Table(own.toString(), null, joinedTo(own, null, spec)))
                        .toList(),
                Stream.concat(
                                spec.ignoredColumns().stream(),
                                spec.ignoredElsewhere().stream().map(String::valueOf))
                        .toList());
    }

    private static List<Table> joinedTo(TablePattern end, @Nullable JoinSpec path, FilterSpec spec) {
        return spec.joins().stream()
                .filter(next -> next.to().equals(end) && Objects.equals(next.onward(), path))
                .map(next -> new Table(next.table().toString(), condition(next), joinedTo(next.table(), next, spec)))
                .toList();
    }

    private static String condition(JoinSpec join) {
        return IntStream.range(0, join.columns().size())
                .mapToObj(nth -> join.columns().get(nth) + " = "
                        + join.to().table().text() + "." + join.toColumns().get(nth))
                .collect(Collectors.joining(" and "));
    }

    /** One line for each table, indented below the one that it is joined to. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        tables.forEach(table -> addLines(table, "", lines));
        return lines;
    }

    private void addLines(Table table, String indent, List<String> lines) {
        String own = key.isEmpty() ? ": any change evicts every entry" : ", by " + String.join(", ", key);
        lines.add(indent + table.name() + (table.join() == null ? own : ", where " + table.join()));
        table.joined().forEach(next -> addLines(next, indent + "  ", lines));
    }
}
