package io.bloomgate.daemon.source.sql;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What DDL may have done to one table that keeps its name and gains no row.
 *
 * @param removedColumns dropped, or renamed away
 * @param addedColumns new, or the new names of others
 * @param restatedColumns defined anew, perhaps just as they were
 * @param movesColumns whether a column that was there may be in another place now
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
    /** Such as a change of indexes, which may add or remove a hidden column at the end. */
    static final Alteration OF_NO_VALUE =
            new Alteration(List.of(), List.of(), List.of(), false, false, false, false, false);

    static final Alteration TRUNCATION =
            new Alteration(List.of(), List.of(), List.of(), false, true, false, false, false);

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
