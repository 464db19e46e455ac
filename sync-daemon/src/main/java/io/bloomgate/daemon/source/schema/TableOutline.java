package io.bloomgate.daemon.source.schema;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * What it takes to judge a query of a table, whether or not a filter names it. Column names are in lower case.
 *
 * @param kinds by column: equal for columns that can be joined, and empty for one that no join can go by
 * @param indexed the columns that an index begins with
 */
public record TableOutline(
        Map<String, String> kinds,
        Set<String> primaryKey,
        Set<String> indexed,
        List<Parent> parents,
        String engine,
        boolean isVersioned) {
    /** The table that a foreign key refers to, and what its changes do to the child. */
    public record Parent(TableName table, Action onDelete, Action onUpdate) {}

    /** Reads the table whose {@code SHOW CREATE TABLE} gave this definition. */
    public static TableOutline read(Connection connection, TableName table, String definition) throws SQLException {
        List<Indexes.Index> indexes = Indexes.of(connection, table).all();
        return new TableOutline(
                Column.of(connection, table).stream()
                        .collect(toImmutableMap(
                                column -> column.name().toLowerCase(Locale.ROOT),
                                JoinInspector::kindOf,
                                (one, other) -> "")),
                indexes.stream()
                        .filter(index -> index.name().equals("PRIMARY"))
                        .flatMap(index -> index.columns().stream())
                        .collect(toImmutableSet()),
                indexes.stream()
                        .map(index -> index.first().toLowerCase(Locale.ROOT))
                        .collect(toImmutableSet()),
                ForeignKeyInspector.parents(table, definition),
                definition.replaceFirst("(?s).*?\\n\\)[^\\n]*? ENGINE=(\\w+).*|.*", "$1"),
                definition.contains("WITH SYSTEM VERSIONING"));
    }
}
