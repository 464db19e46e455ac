package io.bloomgate.simulation;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.Column;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.JoinedTables;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.RowLayout;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.format.Layout;
import io.bloomgate.simulation.Table.Reference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Describes a {@link Filter} as the daemon's settings and its inspections do.
 *
 * @param versionFirst the tables whose columns DDL has moved
 */
record Schemas(ServerInfo server, Set<Table> versionFirst) {
    static FilterSpec spec(Filter filter) {
        List<JoinSpec> joins = new ArrayList<>();
        JoinSpec path = null;
        for (Reference join : filter.joins) {
            path = new JoinSpec(pattern(join.parent), List.of("id"), pattern(join.child), List.of(join.column), path);
            joins.add(path);
        }
        return new FilterSpec(
                Layout.DEFAULT_PREFIX,
                filter.layout().filter(),
                List.of(pattern(filter.table)),
                List.of(),
                filter.table.keyColumns,
                joins,
                List.of(),
                List.of(),
                true);
    }

    private static TablePattern pattern(Table table) {
        return new TablePattern(
                new TablePattern.Name(table.name.schema(), false), new TablePattern.Name(table.name.table(), false));
    }

    FilterSchema inspect(Filter filter) {
        TableSchema own = table(filter.table, filter.table.keyColumns);
        List<JoinStep> steps = new ArrayList<>();
        Map<TableName, TableSchema> joined = new HashMap<>();
        JoinStep path = null;
        for (Reference join : filter.joins) {
            path = new JoinStep(
                    Map.of(join.parent.name, link(join.parent, "id")),
                    Map.of(join.child.name, link(join.child, join.column)),
                    path,
                    null);
            steps.add(path);
            joined.put(join.parent.name, table(join.parent, List.of()));
        }
        JoinedTables joins = new JoinedTables(steps, joined);
        List<CascadingForeignKey> cascades = new ArrayList<>();
        for (Reference reference : Reference.values()) {
            if (reference.cascades && (reference.child == filter.table || joined.containsKey(reference.child.name))) {
                cascades.add(foreignKey(reference));
            }
        }
        return new FilterSchema(
                server,
                ImmutableMap.of(own.name(), own),
                Set.of(),
                joins,
                new ForeignKeyGraph(server, List.of(own), joins, cascades, Set.of()),
                filter.encoding(),
                Set.of(),
                null);
    }

    private CascadingForeignKey foreignKey(Reference reference) {
        return new CascadingForeignKey(
                reference.child.name,
                link(reference.child, reference.column),
                reference.parent.name,
                link(reference.parent, "id"),
                new RowLayout(reference.parent.columns.size(), OptionalInt.empty()),
                Action.CASCADE,
                Action.NONE,
                true);
    }

    private TableSchema table(Table table, List<String> key) {
        List<Column> columns = layout(table).stream()
                .map(name -> new Column(name, layout(table).indexOf(name), "bigint", "bigint", "", "", "", false))
                .toList();
        TableKey readers = new TableKey(List.copyOf(Lists.transform(key, name -> reader(table, name))));
        return new TableSchema(table.name, columns, columns.size(), readers, List.of());
    }

    private List<LinkColumn> link(Table table, String column) {
        KeyColumn reader = reader(table, column);
        return List.of(new LinkColumn(column, reader.index(), reader, false));
    }

    private KeyColumn reader(Table table, String column) {
        return new KeyColumn.WholeNumber(column, layout(table).indexOf(column), CellFormat.Kind.INTEGER, false, false);
    }

    List<String> layout(Table table) {
        return table.layout(versionFirst.contains(table));
    }
}
