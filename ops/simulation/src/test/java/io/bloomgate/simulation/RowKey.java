package io.bloomgate.simulation;

import java.util.List;

/** A row's primary key. */
record RowKey(Table table, List<Long> parts) {
    @Override
    public String toString() {
        return table.name.table() + parts;
    }
}
