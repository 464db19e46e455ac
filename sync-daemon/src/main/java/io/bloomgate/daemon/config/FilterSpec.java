package io.bloomgate.daemon.config;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One filter as the configuration describes it: its tables, its key, and what else evicts its entries.
 *
 * @param excluded tables that do not count, although {@code tables} matches them
 * @param columns the key's columns; none if any change evicts every entry
 * @param ignoredColumns the {@code ignore-columns} that were written with no table, and so mean the filter's own
 * @param ignoredElsewhere the {@code ignore-columns} that were written as {@code table.column}
 * @param gate false if the filter only evicts, and keeps no Bloom filter
 */
public record FilterSpec(
        String keyPrefix,
        String filter,
        List<TablePattern> tables,
        List<TablePattern> excluded,
        List<String> columns,
        List<JoinSpec> joins,
        List<String> ignoredColumns,
        List<ColumnRef> ignoredElsewhere,
        boolean gate) {
    /** All configured filters, sorted by name. */
    public static List<FilterSpec> all(Settings settings, DatabaseUrl url) {
        return settings.filters().entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .map(filter -> of(settings.keyPrefix(), filter.getKey(), filter.getValue(), url))
                .toList();
    }

    static FilterSpec of(String keyPrefix, String filter, Settings.FilterSettings settings, DatabaseUrl url) {
        List<TablePattern> tables = new ArrayList<>();
        List<TablePattern> excluded = new ArrayList<>();
        for (String written : Lists.transform(entries(settings.table()), String::strip)) {
            boolean excludes = written.startsWith("!");
            (excludes ? excluded : tables)
                    .add(TablePattern.of(setting(filter, "table"), written.substring(excludes ? 1 : 0), url));
        }
        List<String> ignored = new ArrayList<>();
        List<ColumnRef> ignoredElsewhere = new ArrayList<>();
        for (String written : entries(settings.ignoreColumns())) {
            ColumnRef.parse(setting(filter, "ignore-columns"), written, url)
                    .ifPresentOrElse(ignoredElsewhere::add, () -> ignored.add(ColumnRef.name(written)));
        }
        FilterSpec spec = new FilterSpec(
                keyPrefix,
                filter,
                List.copyOf(tables),
                List.copyOf(excluded),
                entries(settings.column()).stream().map(ColumnRef::name).toList(),
                JoinSpec.all(setting(filter, "joins"), entries(settings.joins()), tables, url),
                List.copyOf(ignored),
                List.copyOf(ignoredElsewhere),
                settings.gate());
        spec.checkKey();
        spec.checkIgnored();
        return spec;
    }

    /** This filter as it would be with more entries in its {@code joins}. It is refused as those settings would be. */
    public FilterSpec withJoins(Settings.FilterSettings settings, List<String> more, DatabaseUrl url) {
        List<String> written =
                Stream.concat(entries(settings.joins()).stream(), more.stream()).toList();
        FilterSpec spec = withPaths(JoinSpec.all(setting("joins"), written, tables, url));
        spec.checkIgnored();
        return spec;
    }

    public FilterSpec withPaths(List<JoinSpec> paths) {
        return new FilterSpec(
                keyPrefix, filter, tables, excluded, columns, paths, ignoredColumns, ignoredElsewhere, gate);
    }

    /** SmallRye splits a list at every comma. This rejoins the names that have a comma between their backticks. */
    private static List<String> entries(Optional<List<String>> split) {
        List<String> entries = new ArrayList<>();
        boolean isOpen = false;
        for (String piece : split.orElse(List.of())) {
            entries.add(isOpen ? entries.remove(entries.size() - 1) + "," + piece : piece);
            isOpen ^= CharMatcher.is('`').countIn(piece) % 2 == 1;
        }
        return entries;
    }

    private void checkKey() {
        if (tables.isEmpty()) {
            throw new Refusal(setting("table")
                    + (excluded.isEmpty()
                            ? " is not set."
                            : " has only exclusions. Name the tables that they are taken from."));
        }
        if (columns.isEmpty() && gate) {
            throw new Refusal(setting("column") + " is not set. Name the key's columns; or set " + setting("gate")
                    + "=false to have any change evict every entry.");
        }
        if (columns.size() > Tuple.MAX_PARTS) {
            throw new Refusal(
                    setting("column") + " names " + columns.size() + " columns; the limit is " + Tuple.MAX_PARTS + ".");
        }
        if (columns.stream()
                        .map(column -> column.toLowerCase(Locale.ROOT))
                        .distinct()
                        .count()
                < columns.size()) {
            throw new Refusal(setting("column") + " names a column twice.");
        }
    }

    private void checkIgnored() {
        List<ColumnRef> all = new ArrayList<>(ignoredElsewhere);
        tables.forEach(table -> ignoredColumns.forEach(column -> all.add(new ColumnRef(table, column))));
        for (ColumnRef ignored : all) {
            Predicate<String> isIt = ignored.column()::equalsIgnoreCase;
            if (tables.contains(ignored.table()) && isKey(ignored.column())) {
                throw new Refusal(setting("ignore-columns") + " names the key column, which cannot be ignored.");
            }
            if (!tables.contains(ignored.table())
                    && joins.stream().noneMatch(join -> join.table().equals(ignored.table()))) {
                throw new Refusal(setting("ignore-columns") + " names " + ignored + ", whose table is neither in "
                        + setting("table") + " nor in its joins. Spell it as it is there.");
            }
            if (joins.stream()
                    .anyMatch(join -> (join.table().equals(ignored.table())
                                    && join.columns().stream().anyMatch(isIt))
                            || (join.to().equals(ignored.table())
                                    && join.toColumns().stream().anyMatch(isIt)))) {
                throw new Refusal(
                        setting("ignore-columns") + " names the join column " + ignored + ", which cannot be ignored.");
            }
        }
    }

    public Layout layout() {
        return new Layout(keyPrefix, filter);
    }

    public boolean isKey(String column) {
        return columns.stream().anyMatch(column::equalsIgnoreCase);
    }

    public boolean covers(TableName table, boolean ignoreCase) {
        return tables.stream().anyMatch(pattern -> pattern.matches(table, ignoreCase))
                && excluded.stream().noneMatch(pattern -> pattern.matches(table, ignoreCase));
    }

    public boolean joins(TableName table, boolean ignoreCase) {
        return joins.stream().anyMatch(join -> join.table().matches(table, ignoreCase));
    }

    /** Its own tables, and those of its joins. */
    public Stream<TablePattern> allTables() {
        return Stream.concat(tables.stream(), joins.stream().map(JoinSpec::table));
    }

    public boolean ignoresColumns() {
        return !ignoredColumns.isEmpty() || !ignoredElsewhere.isEmpty();
    }

    /** The columns of this table whose changes alone evict nothing. */
    public List<String> ignoredIn(TableName table, boolean ignoreCase) {
        return Stream.concat(
                        covers(table, ignoreCase) ? ignoredColumns.stream() : Stream.empty(),
                        ignoredElsewhere.stream()
                                .filter(ignored -> ignored.table().matches(table, ignoreCase))
                                .map(ColumnRef::column))
                .toList();
    }

    /** The settings that decide the filter's keys and evictions. If this text changes, its entries are cleared. */
    public String definition() {
        return this + " " + ignoredColumns
                + (joins.isEmpty() && ignoredElsewhere.isEmpty() ? "" : " " + joins + " " + ignoredElsewhere)
                + (gate ? "" : " ungated");
    }

    /** The part of the {@link #definition} that decides the keys. If this text changes, the tables are scanned. */
    public String definitionOfKeys() {
        return new FilterSpec(keyPrefix, filter, tables, excluded, columns, List.of(), List.of(), List.of(), gate)
                .definition();
    }

    /** The key of one of this filter's settings. */
    public String setting(String name) {
        return setting(filter, name);
    }

    private static String setting(String filter, String name) {
        return "bloomgate.filters." + filter + "." + name;
    }

    @Override
    public String toString() {
        String names = String.join(",", columns).toLowerCase(Locale.ROOT);
        String key = columns.isEmpty() ? "" : columns.size() == 1 ? "." + names : ".(" + names + ")";
        return Stream.concat(
                        tables.stream().map(table -> table + key),
                        excluded.stream().map(table -> "!" + table))
                .collect(Collectors.joining(","));
    }
}
