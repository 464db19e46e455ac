package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.LinkColumn;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row, reduced to the cells that link it to other rows.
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

    /**
     * Returns the cells of the wanted columns, or null if one is {@code NULL}.
     *
     * @param linked the columns that the row was made from
     */
    @Nullable
    List<ByteBuffer> cellsOf(List<String> wanted, List<LinkColumn> linked) {
        List<String> own = CascadingForeignKey.names(linked);
        List<ByteBuffer> found = new ArrayList<>(wanted.size());
        for (String column : wanted) {
            ByteBuffer cell = cells.get(own.indexOf(column));
            if (cell == null) {
                return null;
            }
            found.add(cell);
        }
        return found;
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each cell wraps a whole array.
    static byte[] bytesOf(ByteBuffer cell) {
        return cell.array();
    }

    /** Estimates the memory that these cells keep. */
    static long heapBytes(List<? extends @Nullable ByteBuffer> cells) {
        long bytes = OVERHEAD_BYTES;
        for (ByteBuffer cell : cells) {
            bytes += cell == null ? 0 : OVERHEAD_BYTES + cell.remaining();
        }
        return bytes;
    }
}
