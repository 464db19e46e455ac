package io.bloomgate.daemon.source.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Decodes a binlog under {@link Caps}, reads every cell that could be a key, and keeps what it has found. */
public final class DecodedBinlog implements BinlogReader.Sink {
    static final byte[] FILE_MAGIC = {(byte) 0xFE, 'b', 'i', 'n'};

    private static final Path RECORDED =
            Path.of("src/test/resources/io/bloomgate/daemon/source/binlog/BinlogFuzzTestInputs/anyInput/recorded");
    private static final long MAX_BYTES_PER_EVENT_OR_ROW = 64 << 20;
    private static final int MIN_EVENT_BYTES = 19 + 4;
    private static final int LENGTH_OFFSET = 9;
    private static final int HEARTBEAT = 27;
    private static final long LAST_OFFSET = 0xFEDCBA98L;

    final List<Query> statements = new ArrayList<>();

    /** Each row image, as its table's name and the cells that could be keys. */
    final Set<String> rows = new LinkedHashSet<>();

    /** What was reported as unreadable. */
    final List<String> unreadable = new ArrayList<>();

    /** True if the input is a file, and each of its events is as long as its header says. */
    boolean isWellFramed;

    /** True if the reader came to the event that is sent after a file's own. */
    boolean reachedEnd;

    private final Caps caps = new Caps(MAX_BYTES_PER_EVENT_OR_ROW);
    private final Map<Long, TableMap> tables = new HashMap<>();

    private DecodedBinlog() {}

    /** Takes a binlog file. Any other input is taken for the raw bytes of a connection. */
    static DecodedBinlog of(byte[] input) throws Throwable {
        DecodedBinlog decoded = new DecodedBinlog();
        boolean isFile = ByteBuffer.wrap(input).mismatch(ByteBuffer.wrap(FILE_MAGIC)) == FILE_MAGIC.length;
        byte[] wire = isFile ? decoded.inPackets(input) : input;
        return decoded.caps.run(() -> {
            try {
                new BinlogReader(decoded).read(new ByteArrayInputStream(wire));
            } catch (IOException connectionEnded) {
                // Every input ends this way. reachedEnd tells whether it was too soon.
            }
            return decoded;
        });
    }

    /** The binlogs that real servers wrote, whose names begin with the prefix. */
    static List<DecodedBinlog> recorded(String prefix) throws Throwable {
        List<DecodedBinlog> all = new ArrayList<>();
        try (Stream<Path> files = Files.list(RECORDED)) {
            for (Path file : files.sorted().toList()) {
                if (file.getFileName().toString().startsWith(prefix)) {
                    all.add(of(Files.readAllBytes(file)));
                }
            }
        }
        return all;
    }

    public static Stream<String> recordedStatements() throws Throwable {
        return recorded("").stream()
                .flatMap(binlog -> binlog.statements.stream())
                .map(Query::sql)
                .distinct();
    }

    /** Sends each event in a packet, as a server does. The reader starts inside the first packet. */
    private byte[] inPackets(byte[] file) {
        ByteArrayOutputStream wire = new ByteArrayOutputStream();
        ByteBuffer events = ByteBuffer.wrap(file).order(LITTLE_ENDIAN).position(FILE_MAGIC.length);
        wire.writeBytes(Wire.event(0, HEARTBEAT, 0, new byte[4], 0));
        isWellFramed = true;
        while (events.hasRemaining()) {
            int length = events.remaining() < MIN_EVENT_BYTES ? 0 : events.getInt(events.position() + LENGTH_OFFSET);
            isWellFramed &= length >= MIN_EVENT_BYTES && length <= events.remaining();
            byte[] event = new byte[isWellFramed ? length : events.remaining()];
            events.get(event);
            send(event, wire);
        }
        send(Wire.event(0, HEARTBEAT, 0, new byte[4], LAST_OFFSET), wire);
        return wire.toByteArray();
    }

    private static void send(byte[] event, ByteArrayOutputStream wire) {
        int length = 1 + event.length;
        wire.writeBytes(new byte[] {(byte) length, (byte) (length >> 8), (byte) (length >> 16), 0, 0});
        wire.writeBytes(event);
    }

    @Override
    public void onEvent(Event event, long nextOffset) throws IOException, InterruptedException {
        reachedEnd |= nextOffset == LAST_OFFSET;
        if (event instanceof Query query) {
            statements.add(query);
        } else if (event instanceof Event.Unknown unknown) {
            unreadable.add(unknown.toString());
        } else if (event instanceof TableMap map) {
            tables.put(map.id(), map);
        } else if (event instanceof RowEvent changed
                && changed.hasAllColumns()
                && tables.containsKey(changed.tableId())) {
            try {
                read(changed, tables.get(changed.tableId()));
            } catch (UnreadableEventException e) {
                unreadable.add(e.getMessage());
            }
        }
        caps.endStep();
    }

    private void read(RowEvent changed, TableMap table) throws IOException, InterruptedException {
        List<CellFormat> formats = table.formats();
        // Every other large cell is kept, and the rest are digested.
        BitSet kept = new BitSet();
        for (int column = 0; column < formats.size(); column += 2) {
            kept.set(column);
        }
        changed.forEach(formats, new Row.LargeCells(true, kept), (before, after) -> {
            caps.endStep();
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            for (Row row : new Row[] {before, after}) {
                if (row != null) {
                    rows.add(table.name().table() + " " + keyCells(row, formats, kept));
                }
            }
        });
    }

    private static List<Object> keyCells(Row row, List<CellFormat> formats, BitSet kept) {
        List<Object> cells = new ArrayList<>();
        for (int column = 0; column < formats.size(); column++) {
            cells.add(row.isNull(column) ? "NULL" : keyCell(row, column, formats.get(column), kept.get(column)));
        }
        return cells;
    }

    private static Object keyCell(Row row, int column, CellFormat format, boolean isKept) {
        return switch (format.kind()) {
            case INTEGER, WHOLE_DECIMAL -> row.wholeNumber(column, false);
            case YEAR, ENUM -> row.wholeNumber(column, true);
            case DATE, DATE_TIME -> row.dateText(column);
            case STRING -> start(row.bytes(column));
            case LARGE -> isKept ? start(row.bytes(column)) : "-";
            case FIXED, JSON -> "-";
        };
    }

    private static String start(byte[] cell) {
        return new String(cell, 0, Math.min(cell.length, 4), UTF_8);
    }

    @Override
    public boolean hasEnded() {
        return false;
    }
}
