package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.reads.Coverage.Reach;
import io.bloomgate.daemon.source.reads.Occurrence.Column;
import io.bloomgate.format.Reading.Advice;
import io.bloomgate.format.Tuple;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds settings under which a statement would be evicted by key. Each is tried with {@link Coverage} first. */
record Advisor(List<Coverage> reads, List<FilterSpec> filters, DatabaseUrl url, Definitions definitions) {
    private static final int MAX_ADVICE = 8;
    private static final int MAX_TRIED_KEYS = 16;

    // The search for joins takes time that grows with the cube of the reads, for each filter that is tried.
    private static final int MAX_READS_FOR_ONE_FILTER = 24;
    private static final int MAX_READS_FOR_ANY_FILTER = 12;

    /** The joins that the cache's filter lacks. */
    List<Advice> forFilter(FilterSpec filter) {
        if (reads.size() > MAX_READS_FOR_ONE_FILTER) {
            return List.of();
        }
        JoinsLine line = extended(filter);
        List<List<Integer>> keys = keys(line.filter());
        return line.filter().equals(filter) ? List.of() : advice(keys.get(0), filter, joinsLines(filter, line));
    }

    /** Filters that would cover all reads, one for each choice of parameters, since only the reader knows the key. */
    List<Advice> forNoFilter() {
        if (reads.size() > MAX_READS_FOR_ANY_FILTER) {
            return List.of();
        }
        Stream<FilterSpec> invented = reads.stream()
                .flatMap(read -> possibleKeys(read).map(key -> invent(read.subject, key)))
                .distinct()
                .sorted(Comparator.comparing(filter -> !filter.gate()))
                .limit(MAX_TRIED_KEYS);
        Stream<FilterSpec> existing = filters.stream()
                .filter(filter -> !filter.columns().isEmpty() && !filter.ignoresColumns())
                .sorted(Comparator.comparing(filter -> -keys(filter).size()));
        Map<List<Integer>, Advice> byKey = new LinkedHashMap<>();
        Stream.concat(existing, invented)
                .flatMap(filter -> toCoverAll(filter).stream())
                .forEachOrdered(advice -> byKey.putIfAbsent(advice.keyParameters(), advice));
        return byKey.values().stream().limit(MAX_ADVICE).toList();
    }

    private List<Advice> toCoverAll(FilterSpec filter) {
        JoinsLine line = extended(filter);
        List<List<Integer>> keys = keys(line.filter());
        if (keys.size() < reads.size() || Set.copyOf(keys).size() != 1) {
            return List.of();
        }
        List<String> lines = new ArrayList<>();
        if (!filters.contains(filter)) {
            lines.add(
                    filter.setting("table") + "=" + line.written(filter.tables().get(0)));
            lines.add(filter.setting("column") + "="
                    + filter.columns().stream().map(JoinsLine::quoted).collect(Collectors.joining(", ")));
            if (!filter.gate()) {
                lines.add(filter.setting("gate") + "=false");
            }
        }
        if (!line.filter().equals(filter)) {
            lines.addAll(joinsLines(filter, line));
        }
        if (filter.gate()) {
            lines.add(
                    "# A key with no row is then rejected. If the loader gives a value for one, use a filter with gate=false.");
        }
        return advice(keys.get(0), filter, lines);
    }

    private static List<String> joinsLines(FilterSpec filter, JoinsLine line) {
        return filter.joins().isEmpty()
                ? List.of(line.text())
                : List.of("# In place of its present joins:", line.text());
    }

    private static List<Advice> advice(List<Integer> key, FilterSpec filter, List<String> lines) {
        return lines.stream().allMatch(line -> line.matches(JoinsLine.PLAIN))
                ? List.of(new Advice(key, filter.filter(), List.copyOf(lines)))
                : List.of();
    }

    /** The key's parameters, for each read that is covered. */
    private List<List<Integer>> keys(FilterSpec filter) {
        return reads.stream()
                .flatMap(read -> read.keyParameters(filter).stream())
                .toList();
    }

    /** The primary key, each column that equals a parameter, and all of those together. */
    private static Stream<List<String>> possibleKeys(Coverage read) {
        List<String> bound = read.subject.columns().stream()
                .filter(column ->
                        !column.kind().isEmpty() && read.parameter(column).isPresent())
                .sorted(Comparator.comparing(column -> read.parameter(column).orElseThrow()))
                .map(Column::name)
                .toList();
        List<String> primary = bound.stream()
                .filter(read.subject.outline.primaryKey()::contains)
                .toList();
        return Stream.concat(Stream.of(primary, bound), bound.stream().map(List::of))
                .filter(key -> !key.isEmpty() && key.size() <= Tuple.MAX_PARTS && canBeFollowed(read.subject));
    }

    private FilterSpec invent(Occurrence own, List<String> key) {
        boolean isPrimary = own.outline.primaryKey().equals(Set.copyOf(key));
        String wanted = (own.table.table() + (isPrimary ? "" : "-by-" + String.join("-", key)))
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^a-z0-9]+", "-")
                .replaceFirst("(.{56}).+", "$1");
        String name = Stream.iterate(1, nth -> nth + 1)
                .map(nth -> nth == 1 ? wanted : wanted + "-" + nth)
                .filter(free ->
                        filters.stream().noneMatch(filter -> filter.filter().equals(free)))
                .findFirst()
                .orElseThrow();
        return new FilterSpec(
                "",
                name,
                List.of(JoinsLine.exactly(own.table)),
                List.of(),
                key,
                List.of(),
                List.of(),
                List.of(),
                isPrimary);
    }

    /** Adds joins to the filter for as long as one covers another read. */
    private JoinsLine extended(FilterSpec filter) {
        JoinsLine line = JoinsLine.of(filter, url);
        for (Optional<JoinsLine> next = withNextJoin(line); next.isPresent(); next = withNextJoin(line)) {
            line = next.get();
        }
        return line;
    }

    private Optional<JoinsLine> withNextJoin(JoinsLine line) {
        FilterSpec filter = line.filter();
        for (Coverage read : reads) {
            if (read.keyParameters(filter).isEmpty() && canBeFollowed(read.subject)) {
                Optional<JoinsLine> better = read.reaches(filter).stream()
                        .flatMap(reach -> step(read, reach, filter).flatMap(line::with).stream())
                        .filter(next -> read.keyParameters(next.filter()).isPresent() && hasIndexes(next.filter()))
                        .findFirst();
                if (better.isPresent()) {
                    return better;
                }
            }
        }
        return Optional.empty();
    }

    /** The join from a row that the filter reaches to the one that is read, if they have equal columns. */
    private Optional<JoinSpec> step(Coverage read, Reach from, FilterSpec filter) {
        List<String> columns = new ArrayList<>();
        List<String> toColumns = new ArrayList<>();
        for (Column column : read.subject.columns()) {
            for (Column other : from.occurrence().columns()) {
                if (read.areEqual(column, other) && !isIgnored(column, filter) && !isIgnored(other, filter)) {
                    columns.add(column.name());
                    toColumns.add(other.name());
                    break;
                }
            }
        }
        TablePattern to = from.path() == null
                ? spelled(from.occurrence().table, filter)
                : from.path().table();
        return columns.isEmpty()
                ? Optional.empty()
                : Optional.of(new JoinSpec(spelled(read.subject.table, filter), columns, to, toColumns, null));
    }

    private boolean isIgnored(Column column, FilterSpec filter) {
        return filter.ignoredIn(column.of().table, definitions.foldsNames()).stream()
                .anyMatch(column.name()::equalsIgnoreCase);
    }

    /** The daemon refuses a join whose look-up has no index. */
    private boolean hasIndexes(FilterSpec filter) {
        return filter.joins().stream()
                .filter(path -> !Coverage.leadsToKey(path, filter))
                .allMatch(path -> definitions.matching(path.to()).stream()
                        .limit(Dependencies.MAX_USES)
                        .flatMap(table -> definitions.outline(table).stream())
                        .allMatch(table -> path.toColumns().stream()
                                .anyMatch(column -> table.indexed().contains(column.toLowerCase(Locale.ROOT)))));
    }

    private static boolean canBeFollowed(Occurrence occurrence) {
        return occurrence.outline.engine().equals("InnoDB");
    }

    private TablePattern spelled(TableName table, FilterSpec filter) {
        return JoinsLine.spelled(table, filter, definitions.foldsNames());
    }
}
