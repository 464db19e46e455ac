package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.source.keys.KeyColumn;
import org.jspecify.annotations.Nullable;

/**
 * A column of a foreign key or a join, by which related rows are looked up.
 *
 * @param index its index in a row, from zero
 * @param reader null if its type cannot be looked up, such as {@code FLOAT}
 * @param isText true if it has a collation, so that different bytes can be equal
 */
public record LinkColumn(String name, int index, @Nullable KeyColumn reader, boolean isText) {
    static LinkColumn of(Column column) {
        return new LinkColumn(
                column.name(),
                column.index(),
                KeyTypes.asStored(column).orElse(null),
                !column.collation().isEmpty());
    }
}
