package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.stream.Stream;

/**
 * A foreign key through which a change to one table changes another's rows, with no row event for them.
 *
 * @param columns of the child
 * @param referenced of the parent, in the same order
 * @param layout of the parent's row events
 * @param isIndexed false if queries may not use the child's index on the columns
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
    /** What happens to the children. */
    public enum Action {
        NONE,
        CASCADE,
        SET_NULL
    }

    /** Equal for as long as the foreign key is, wherever DDL moves its columns. */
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
