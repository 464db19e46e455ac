package io.bloomgate.daemon.source.dispatch;

import com.google.common.primitives.Ints;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import java.util.List;
import java.util.stream.IntStream;

/** A row event, with what its table map has said. */
record TableRows(TableName name, List<CellFormat> formats, RowEvent event) {
    /** Where in a row the column may be: in its inspected place, or in any that is logged like it. */
    int[] placesOf(KeyColumn column, SchemaTracker.Fit fit) {
        return (fit == SchemaTracker.Fit.IN_PLACE ? IntStream.of(column.index()) : IntStream.range(0, formats.size()))
                .filter(place -> place < formats.size() && column.mayBeLoggedAs(formats.get(place)))
                .toArray();
    }

    /** Each choice of a place for every column of the key, up to one more than the limit. */
    List<int[]> placesOf(TableKey key, SchemaTracker.Fit fit, int limit) {
        List<int[]> choices = List.of(new int[0]);
        for (KeyColumn column : key.columns()) {
            int[] places = placesOf(column, fit);
            choices = choices.stream()
                    .flatMap(chosen -> IntStream.of(places).mapToObj(place -> Ints.concat(chosen, new int[] {place})))
                    .limit(limit + 1L)
                    .toList();
        }
        return choices;
    }
}
