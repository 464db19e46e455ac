package io.bloomgate.daemon.source.dependents;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tuple;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A row, by the cells that link it to other rows.
 *
 * @param cells of the table's {@linkplain ForeignKeyGraph#linkedColumns linked columns}, as they are stored. One is
 *     null for {@code NULL}, or for a type that cannot be looked up.
 */
public record LinkedRow(TableName table, List<@Nullable ByteBuffer> cells) {
    private static final int OVERHEAD_BYTES = 100;

    /** The columns must be in their inspected places. */
    public static LinkedRow of(TableName table, List<LinkColumn> columns, Row row) {
        List<@Nullable ByteBuffer> cells = new ArrayList<>(columns.size());
        for (LinkColumn column : columns) {
            KeyColumn reader = column.reader();
            cells.add(
                    reader == null || row.isNull(column.index())
                            ? null
                            : ByteBuffer.wrap(reader.fromStream(row, column.index())));
        }
        return new LinkedRow(table, cells);
    }

    /** The cells of these columns. Null if one is {@code NULL}, which links to nothing. */
    public @Nullable List<ByteBuffer> cellsOf(List<String> columns, ForeignKeyGraph keys) {
        List<String> own = CascadingForeignKey.names(keys.linkedColumns(table));
        List<ByteBuffer> found = new ArrayList<>(columns.size());
        for (String column : columns) {
            ByteBuffer cell = cells.get(own.indexOf(column));
            if (cell == null) {
                return null;
            }
            found.add(cell);
        }
        return found;
    }

    /** Empty unless it is a row of the filter's own tables that has a key. */
    Optional<KeyHash> key(FilterSchema inspection) {
        return inspection
                .table(table)
                .flatMap(own -> Optional.ofNullable(cellsOf(own.key().names(), inspection.foreignKeys()))
                        .map(key -> inspection.hash(own, tupleOf(key))));
    }

    static byte[] tupleOf(List<ByteBuffer> cells) {
        return Tuple.join(Lists.transform(cells, LinkedRow::bytesOf));
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each cell wraps a whole array.
    static byte[] bytesOf(ByteBuffer cell) {
        return cell.array();
    }

    public long heapBytes() {
        long bytes = OVERHEAD_BYTES;
        for (ByteBuffer cell : cells) {
            bytes += cell == null ? 0 : OVERHEAD_BYTES + cell.remaining();
        }
        return bytes;
    }
}
