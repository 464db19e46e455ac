package io.bloomgate.daemon.source.binlog;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Changed rows of one table. They are still on the wire, and are passed over unless {@link #forEach} reads them. */
public final class RowEvent implements Event {
    private static final int PARTIAL_JSON = 1;

    /** What happened to the rows. */
    public enum Change {
        INSERT,
        UPDATE,
        DELETE
    }

    /** How a type of event differs from the plainest. */
    enum Variant {
        PLAIN,
        /** MySQL's, with a header of any length. */
        EXTENDED,
        /** Extended, and a JSON cell may hold only what has changed. */
        PARTIAL_JSON,
        COMPRESSED
    }

    /** Is given each row. A side is null for an insert or a delete, and neither outlasts the call. */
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
        int columns = (int) body.packedNumber();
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

    /** False if the session logs partial rows, which cannot be read. */
    public boolean hasAllColumns() {
        return hasAllColumns;
    }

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
                    // These bits say which JSON cells are partial. Either kind begins with its length.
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
