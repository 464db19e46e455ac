package io.bloomgate.daemon.source.schema;

import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Multimaps;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The cascading foreign keys that lead into one filter's tables, directly or through any number of parents. Table names
 * are {@linkplain ServerInfo#fold folded}.
 */
public final class ForeignKeyGraph {
    private final List<CascadingForeignKey> all;
    private final Set<TableName> parents;
    private final Set<TableName> missingParents;
    private final ImmutableListMultimap<TableName, CascadingForeignKey> byParent;
    private final ImmutableListMultimap<TableName, CascadingForeignKey> byChild;
    private final Set<CascadingForeignKey> changingKeys = new HashSet<>();
    private final Map<TableName, List<LinkColumn>> linked = new HashMap<>();

    /**
     * Builds the graph.
     *
     * @param missingParents tables that a foreign key refers to but that do not exist, as while a dump is being loaded
     */
    public ForeignKeyGraph(
            ServerInfo server,
            List<TableSchema> tables,
            JoinedTables joins,
            List<CascadingForeignKey> cascades,
            Set<TableName> missingParents) {
        all = List.copyOf(cascades);
        byParent = Multimaps.index(all, CascadingForeignKey::parent);
        byChild = Multimaps.index(all, CascadingForeignKey::child);
        this.missingParents = Set.copyOf(missingParents);
        parents = new HashSet<>(missingParents);
        parents.addAll(byParent.keySet());

        Map<TableName, Map<String, LinkColumn>> columns = new HashMap<>();
        for (CascadingForeignKey cascade : all) {
            addTo(columns, cascade.child(), cascade.columns());
            addTo(columns, cascade.parent(), cascade.referenced());
        }
        for (JoinStep join : joins.all()) {
            join.from().forEach((table, links) -> addTo(columns, table, links));
            join.to().forEach((table, links) -> addTo(columns, table, links));
        }
        for (TableSchema table : tables) {
            TableName name = server.fold(table.name());
            if (columns.containsKey(name)) {
                addTo(
                        columns,
                        name,
                        table.key().names().stream()
                                .map(key -> LinkColumn.of(table.column(key).orElseThrow()))
                                .toList());
            }
            for (CascadingForeignKey cascade : into(name)) {
                // A generated key may be made of any column.
                (table.isKeyGenerated()
                                ? CascadingForeignKey.names(cascade.columns())
                                : table.key().names())
                        .forEach(column -> markChangingKeys(cascade, column));
            }
        }
        columns.forEach((table, byName) -> linked.put(table, List.copyOf(byName.values())));
    }

    private static void addTo(Map<TableName, Map<String, LinkColumn>> all, TableName table, List<LinkColumn> more) {
        more.forEach(
                column -> all.computeIfAbsent(table, unused -> new TreeMap<>()).put(column.name(), column));
    }

    private void markChangingKeys(CascadingForeignKey cascade, String childColumn) {
        int nth = CascadingForeignKey.names(cascade.columns()).indexOf(childColumn);
        if (nth >= 0 && cascade.onUpdate() == Action.CASCADE && changingKeys.add(cascade)) {
            // All referenced columns are followed, so each foreign key needs only one visit.
            for (CascadingForeignKey above : into(cascade.parent())) {
                CascadingForeignKey.names(cascade.referenced()).forEach(column -> markChangingKeys(above, column));
            }
        }
    }

    public List<CascadingForeignKey> all() {
        return all;
    }

    public Collection<TableName> parents() {
        return parents;
    }

    public List<CascadingForeignKey> from(TableName parent) {
        return byParent.get(parent);
    }

    public List<CascadingForeignKey> into(TableName child) {
        return byChild.get(child);
    }

    /**
     * Returns true if an update that cascades through this foreign key can change the key of one of the filter's rows.
     */
    public boolean changesKeys(CascadingForeignKey cascade) {
        return changingKeys.contains(cascade);
    }

    /**
     * Returns true if any cascade can change a key. A foreign key to a missing parent is not known, so it counts as one
     * that can.
     */
    public boolean mayChangeKeys() {
        return !changingKeys.isEmpty() || !missingParents.isEmpty();
    }

    public Set<TableName> missingParents() {
        return missingParents;
    }

    /**
     * Returns the table's columns that take part in a foreign key or a join, and if there are any, those of the
     * filter's key. They are sorted by name.
     */
    public List<LinkColumn> linkedColumns(TableName table) {
        return linked.getOrDefault(table, List.of());
    }

    public Set<List<?>> identities() {
        return all.stream().map(CascadingForeignKey::identity).collect(Collectors.toSet());
    }
}
