package io.bloomgate.daemon.source.binlog;

import io.bloomgate.daemon.config.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Names the table of the row events that follow, and gives its columns' types. It does not give their names. */
public final class TableMap implements Event {
    static final int ID_BYTES = 6;

    /** Twice the limit of both servers, which leaves room for hidden columns. */
    private static final int MAX_COLUMNS = 8192;

    private final long id;
    private final TableName name;
    private final byte[] types;
    private final byte[] metadata;

    TableMap(EventInput body) throws IOException {
        id = body.number(ID_BYTES);
        body.discard(Short.BYTES);
        name = new TableName(nameFrom(body), nameFrom(body));
        types = body.bytes(columnCount(body));
        metadata = body.bytes(body.packedNumber());
    }

    /** A row of no columns would take no bytes, so reading such rows would never end. */
    static int columnCount(EventInput body) throws IOException {
        long columns = body.packedNumber();
        if (columns < 1 || columns > MAX_COLUMNS) {
            throw new UnreadableEventException("a table has " + columns + " columns");
        }
        return (int) columns;
    }

    private static String nameFrom(EventInput body) throws IOException {
        String name = body.text(body.nextByte());
        body.discard(1);
        return name;
    }

    public long id() {
        return id;
    }

    public TableName name() {
        return name;
    }

    /** Decodes the types. This is done on demand, so that an unknown type troubles only the filters on this table. */
    public List<CellFormat> formats() throws IOException {
        EventInput details = EventInput.of(metadata);
        List<CellFormat> formats = new ArrayList<>(types.length);
        for (byte type : types) {
            formats.add(CellFormat.read(Byte.toUnsignedInt(type), details));
        }
        return formats;
    }
}
