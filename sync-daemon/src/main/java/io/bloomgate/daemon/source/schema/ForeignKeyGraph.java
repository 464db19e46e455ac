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
 * The cascades that reach one filter's tables, through any number of parents. All names are {@linkplain ServerInfo#fold
 * folded}.
 */
public final class ForeignKeyGraph {
    private final List<CascadingForeignKey> all;
    private final Set<TableName> parents;
    private final Set<TableName> missingParents;
    private final ImmutableListMultimap<TableName, CascadingForeignKey> byParent;
    private final ImmutableListMultimap<TableName, CascadingForeignKey> byChild;
    private final Set<CascadingForeignKey> changingKeys = new HashSet<>();
    private final Map<TableName, List<LinkColumn>> linked = new HashMap<>();

    /** {@code missingParents}: tables that a foreign key names but that do not exist, as in the middle of a dump. */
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
            // Every referenced column counts, so that one visit of each foreign key is enough.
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

    /** Whether an update that cascades through it can give a row of the filter another key. */
    public boolean changesKeys(CascadingForeignKey cascade) {
        return changingKeys.contains(cascade);
    }

    /** The foreign key to a missing parent is not known, and so may. */
    public boolean mayChangeKeys() {
        return !changingKeys.isEmpty() || !missingParents.isEmpty();
    }

    public Set<TableName> missingParents() {
        return missingParents;
    }

    /**
     * The table's columns that a foreign key or a join has or refers to, and the filter's key; in the order of their
     * names.
     */
    public List<LinkColumn> linkedColumns(TableName table) {
        return linked.getOrDefault(table, List.of());
    }

    /** The {@linkplain CascadingForeignKey#identity identities} of all. */
    public Set<List<?>> identities() {
        return all.stream().map(CascadingForeignKey::identity).collect(Collectors.toSet());
    }
}
