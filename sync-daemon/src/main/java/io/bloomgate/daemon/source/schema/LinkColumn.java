package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.source.keys.KeyColumn;
import org.jspecify.annotations.Nullable;

/**
 * A column by which a cascade's rows are found.
 *
 * @param index its place in a row, from zero
 * @param reader null if the column is of a type that cannot be looked up, such as a date
 * @param isText whether different bytes can be equal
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
