package io.bloomgate.daemon.source.dispatch;

import com.google.common.primitives.Ints;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import java.util.List;
import java.util.stream.IntStream;

/** A row event, with the name and column formats from its table map. */
record TableRows(TableName name, List<CellFormat> formats, RowEvent event) {
    /**
     * Returns the indexes that the column may have: the inspected one or, if DDL may have moved it, any of a fitting
     * format.
     */
    int[] possibleIndexes(KeyColumn column, SchemaTracker.Fit fit) {
        return (fit == SchemaTracker.Fit.IN_PLACE ? IntStream.of(column.index()) : IntStream.range(0, formats.size()))
                .filter(index -> index < formats.size() && column.mayBeLoggedAs(formats.get(index)))
                .toArray();
    }

    /**
     * Returns each combination of possible indexes for the key's columns. It stops at {@code limit + 1}, so the caller
     * can tell that there are too many.
     */
    List<int[]> possibleIndexes(TableKey key, SchemaTracker.Fit fit, int limit) {
        List<int[]> choices = List.of(new int[0]);
        for (KeyColumn column : key.columns()) {
            int[] indexes = possibleIndexes(column, fit);
            choices = choices.stream()
                    .flatMap(chosen -> IntStream.of(indexes).mapToObj(index -> Ints.concat(chosen, new int[] {index})))
                    .limit(limit + 1L)
                    .toList();
        }
        return choices;
    }
}
