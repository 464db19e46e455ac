package io.bloomgate.daemon.source.binlog;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Changed rows of one table. The rows are still on the connection, and are skipped unless {@link #forEach} reads them.
 */
public final class RowEvent implements Event {
    private static final int PARTIAL_JSON = 1;

    public enum Change {
        INSERT,
        UPDATE,
        DELETE
    }

    /** The layouts of a row event. */
    enum Variant {
        PLAIN,
        /** MySQL's version 2, which has an extra header of varying length. */
        EXTENDED,
        /** Like {@link #EXTENDED}, but a JSON cell may hold only the part that has changed. */
        PARTIAL_JSON,
        COMPRESSED
    }

    /**
     * Receives each row. An insert has no image before, and a delete none after. Both are reused once the call returns.
     */
    public interface Reader {
        void read(@Nullable Row before, @Nullable Row after) throws InterruptedException;
    }

    private final EventInput body;
    private final Change change;
    private final Variant variant;
    private final long tableId;
    private final boolean hasAllColumns;

    RowEvent(EventInput body, Change change, Variant variant) throws IOException {
        this.body = body;
        this.change = change;
        this.variant = variant;
        tableId = body.number(TableMap.ID_BYTES);
        body.discard(Short.BYTES);
        if (variant == Variant.EXTENDED || variant == Variant.PARTIAL_JSON) {
            body.discard(body.number(Short.BYTES) - Short.BYTES);
        }
        int columns = TableMap.columnCount(body);
        boolean firstIsWhole = hasAll(columns);
        boolean secondIsWhole = change != Change.UPDATE || hasAll(columns);
        hasAllColumns = firstIsWhole && secondIsWhole;
    }

    private boolean hasAll(int columns) throws IOException {
        return BitSet.valueOf(body.bytes(bytesOfBits(columns))).nextClearBit(0) >= columns;
    }

    static int bytesOfBits(int bits) {
        return (bits + Byte.SIZE - 1) / Byte.SIZE;
    }

    public long tableId() {
        return tableId;
    }

    public Change change() {
        return change;
    }

    /**
     * Returns false if the session logged only some columns, as under {@code binlog_row_image=MINIMAL}. Such rows
     * cannot be read.
     */
    public boolean hasAllColumns() {
        return hasAllColumns;
    }

    /** Reads the rows. This can be called once, before the sink returns from this event. */
    public void forEach(List<CellFormat> formats, Row.LargeCells large, Reader reader)
            throws IOException, InterruptedException {
        Row before = change == Change.INSERT ? null : new Row(formats, large);
        Row after = change == Change.DELETE ? null : new Row(formats, large);
        try (Unpacked unpacked = new Unpacked(body, variant == Variant.COMPRESSED)) {
            EventInput rows = unpacked.input();
            while (rows.remaining() > 0) {
                if (before != null) {
                    before.read(rows);
                }
                if (variant == Variant.PARTIAL_JSON && (rows.packedNumber() & PARTIAL_JSON) != 0) {
                    // These bits say which JSON cells are partial. They are not needed: every cell begins with its
                    // length.
                    rows.discard(bytesOfBits(countJson(formats)));
                }
                if (after != null) {
                    after.read(rows);
                }
                reader.read(before, after);
            }
        }
    }

    private static int countJson(List<CellFormat> formats) {
        return (int) formats.stream()
                .filter(format -> format.kind() == CellFormat.Kind.JSON)
                .count();
    }
}
