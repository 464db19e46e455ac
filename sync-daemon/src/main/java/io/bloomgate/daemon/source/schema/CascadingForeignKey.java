package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.stream.Stream;

/**
 * A foreign key through which a change to a parent table changes a child table's rows. The binlog has no row events for
 * those child rows.
 *
 * @param columns the child's columns
 * @param referenced the parent's columns, in the same order
 * @param layout the layout of the parent's row events
 * @param isIndexed false if queries may not use the child's index on its columns
 */
public record CascadingForeignKey(
        TableName child,
        List<LinkColumn> columns,
        TableName parent,
        List<LinkColumn> referenced,
        RowLayout layout,
        Action onDelete,
        Action onUpdate,
        boolean isIndexed) {
    /** What happens to the child rows. */
    public enum Action {
        NONE,
        CASCADE,
        SET_NULL
    }

    /** Returns a value that identifies the foreign key across inspections, even if DDL has moved its columns. */
    public List<?> identity() {
        return List.of(child, names(columns), parent, names(referenced), onDelete, onUpdate);
    }

    public boolean canBeLookedUp() {
        return Stream.concat(columns.stream(), referenced.stream()).allMatch(column -> column.reader() != null);
    }

    public static List<String> names(List<LinkColumn> columns) {
        return columns.stream().map(LinkColumn::name).toList();
    }
}
