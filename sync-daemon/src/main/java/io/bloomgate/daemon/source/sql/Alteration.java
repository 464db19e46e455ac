package io.bloomgate.daemon.source.sql;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What DDL may have done to a table that keeps its name and gains no row.
 *
 * @param removedColumns the columns that were dropped, and the old names of those that were renamed
 * @param addedColumns the columns that were added, and the new names of those that were renamed
 * @param restatedColumns the columns that were given a new definition, which may equal the old one
 * @param movesColumns true if an existing column may now have another index in the row
 * @param dropsConstraint true if a foreign key may have been dropped
 * @param addsCascade true if a foreign key with a cascading action may have been added
 * @param cascadesUpdates true if that action may be ON UPDATE CASCADE
 */
public record Alteration(
        List<String> removedColumns,
        List<String> addedColumns,
        List<String> restatedColumns,
        boolean movesColumns,
        boolean deletesRows,
        boolean dropsConstraint,
        boolean addsCascade,
        boolean cascadesUpdates) {
    /**
     * DDL that changes no value, such as a new index. It may still add or remove a hidden column at the end of the row.
     */
    static final Alteration OF_NO_VALUE =
            new Alteration(List.of(), List.of(), List.of(), false, false, false, false, false);

    static final Alteration TRUNCATION =
            new Alteration(List.of(), List.of(), List.of(), false, true, false, false, false);

    /** Returns true if a column that was added, dropped or renamed passes the test. */
    public boolean namesNewOrGone(Predicate<String> column) {
        return removedColumns.stream().anyMatch(column) || addedColumns.stream().anyMatch(column);
    }

    public boolean mayChangeValues() {
        return !removedColumns.isEmpty() || !restatedColumns.isEmpty();
    }

    public Stream<String> namedColumns() {
        return Stream.of(removedColumns, addedColumns, restatedColumns).flatMap(List::stream);
    }
}
