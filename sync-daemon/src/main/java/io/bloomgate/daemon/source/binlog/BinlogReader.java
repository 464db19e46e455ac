package io.bloomgate.daemon.source.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.luben.zstd.ZstdInputStream;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.Event.Mark;
import io.bloomgate.daemon.source.binlog.RowEvent.Change;
import io.bloomgate.daemon.source.binlog.RowEvent.Variant;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Decodes a binlog connection into {@link Event}s.
 *
 * <p>A row or a compressed transaction may be 1 GiB, so no event is gathered in memory. The reader decodes an event's
 * header and first fields, and passes it to the sink while the rest is still on the connection. The sink may then read
 * a {@link RowEvent}'s rows one at a time. Whatever it leaves is skipped.
 *
 * <p>An event whose content cannot be decoded is passed on as {@link Event.Unknown}, and reading goes on. Only a failed
 * connection, or a header from which the next event cannot be found, ends it with an {@link IOException}.
 */
public final class BinlogReader {
    private static final int HEADER_BYTES = 19;
    private static final int CHECKSUM_BYTES = 4;
    private static final int IGNORABLE_FLAG = 0x80;
    private static final int LOAD_DATA_HEADER_BYTES = 13;
    private static final int ROTATION = 4;
    private static final int FILE_START = 15;
    private static final int COMPRESSED_TRANSACTION = 40;

    // The fields of a compressed transaction's header.
    private static final int END_OF_FIELDS = 0;
    private static final int COMPRESSION_FIELD = 2;
    private static final int ZSTD = 0;

    /** Receives the events, in order. */
    public interface Sink {
        /**
         * Handles one event. {@code nextOffset} is where it ends in its file, or zero if it has no position of its own.
         */
        void onEvent(Event event, long nextOffset) throws IOException, InterruptedException;

        boolean hasEnded();
    }

    private record Header(ByteBuffer bytes) {
        long timestamp() {
            return Integer.toUnsignedLong(bytes.getInt(0));
        }

        int type() {
            return Byte.toUnsignedInt(bytes.get(4));
        }

        long serverId() {
            return Integer.toUnsignedLong(bytes.getInt(5));
        }

        long bodyBytes() {
            return Integer.toUnsignedLong(bytes.getInt(9)) - HEADER_BYTES;
        }

        long nextOffset() {
            return Integer.toUnsignedLong(bytes.getInt(13));
        }

        boolean isIgnorable() {
            return (bytes.getShort(17) & IGNORABLE_FLAG) != 0;
        }
    }

    private final Sink sink;
    private boolean hasChecksums;

    public BinlogReader(Sink sink) {
        this.sink = sink;
    }

    /** Reads until the sink has ended. The stream must be at the first byte of the connection's first event. */
    public void read(InputStream wire) throws IOException, InterruptedException {
        Packets packets = new Packets(wire);
        EventInput input = new EventInput(packets, null, Long.MAX_VALUE);
        while (!sink.hasEnded()) {
            input.begin(HEADER_BYTES);
            Header header = header(input.bytes(HEADER_BYTES));
            // These two come before it is known whether events have checksums, so they are read with theirs.
            boolean keepsChecksum = header.type() == ROTATION || header.type() == FILE_START;
            int checksum = hasChecksums && !keepsChecksum ? CHECKSUM_BYTES : 0;
            if (header.bodyBytes() < checksum) {
                throw new IOException("The binlog has an event that is shorter than its header.");
            }
            input.begin(header.bodyBytes() - checksum);
            if (header.type() == COMPRESSED_TRANSACTION) {
                unpackOrUnknown(input);
                sink.onEvent(Mark.BOUNDARY, header.nextOffset());
            } else {
                sink.onEvent(decodeOrUnknown(header, input), header.nextOffset());
            }
            input.begin(checksum);
            input.discard(checksum);
            packets.nextEvent();
        }
    }

    private static Header header(byte[] bytes) {
        return new Header(ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN));
    }

    private void unpackOrUnknown(EventInput body) throws IOException, InterruptedException {
        try {
            unpack(body);
        } catch (UnreadableEventException e) {
            sink.onEvent(new Event.Unknown(COMPRESSED_TRANSACTION), 0);
        }
    }

    /** Passes on the events inside a compressed transaction. They have no checksum, and no position in the file. */
    private void unpack(EventInput body) throws IOException, InterruptedException {
        boolean isZstd = false;
        for (long field; (field = body.packedNumber()) != END_OF_FIELDS; ) {
            EventInput value = EventInput.of(body.bytes(body.packedNumber()));
            isZstd |= field == COMPRESSION_FIELD && value.packedNumber() == ZSTD;
        }
        try (InputStream events = isZstd ? new ZstdInputStream(body) : body) {
            EventInput input = new EventInput(events, body, Long.MAX_VALUE);
            while (input.tryBegin(HEADER_BYTES)) {
                Header header = header(input.bytes(HEADER_BYTES));
                input.begin(header.bodyBytes());
                sink.onEvent(decodeOrUnknown(header, input), 0);
            }
        }
    }

    private Event decodeOrUnknown(Header header, EventInput body) throws IOException {
        try {
            return decode(header, body);
        } catch (UnreadableEventException e) {
            return new Event.Unknown(header.type());
        }
    }

    private Event decode(Header header, EventInput body) throws IOException {
        return switch (header.type()) {
            case ROTATION -> rotation(header, body.bytes(body.remaining()));
            case FILE_START -> fileStart(header, body);
            case 2 -> Query.read(body, 0, false);
            case 18 -> Query.read(body, LOAD_DATA_HEADER_BYTES, false);
            case 165 -> Query.read(body, 0, true);
            case 19 -> new TableMap(body);
            case 23 -> new RowEvent(body, Change.INSERT, Variant.PLAIN);
            case 24 -> new RowEvent(body, Change.UPDATE, Variant.PLAIN);
            case 25 -> new RowEvent(body, Change.DELETE, Variant.PLAIN);
            case 30 -> new RowEvent(body, Change.INSERT, Variant.EXTENDED);
            case 31 -> new RowEvent(body, Change.UPDATE, Variant.EXTENDED);
            case 32 -> new RowEvent(body, Change.DELETE, Variant.EXTENDED);
            case 39 -> new RowEvent(body, Change.UPDATE, Variant.PARTIAL_JSON);
            case 166 -> new RowEvent(body, Change.INSERT, Variant.COMPRESSED);
            case 167 -> new RowEvent(body, Change.UPDATE, Variant.COMPRESSED);
            case 168 -> new RowEvent(body, Change.DELETE, Variant.COMPRESSED);
            case 172 -> Mark.ROW_FRAGMENT;
            case 3 -> Mark.STOP;
            case 26 -> Mark.INCIDENT;
            case 27, 41 -> Mark.HEARTBEAT;
            case 28 -> Mark.IGNORABLE;
            case 33, 34, 42, 162 -> Mark.TRANSACTION_START; // the kinds of GTID
            case 16, 38 -> Mark.BOUNDARY; // commit, XA PREPARE
            case 35, 161, 163 -> Mark.FILE_NOTE; // earlier GTIDs; MariaDB's checkpoint
            case 5, 13, 14, 9, 11, 17 -> Mark.PREAMBLE; // a statement's variables; the file of a LOAD DATA
            case 29, 160, 36, 37 -> Mark.PREAMBLE; // the text that caused row events; Group Replication's events
            default -> header.isIgnorable() ? Mark.IGNORABLE : new Event.Unknown(header.type());
        };
    }

    /** A rotation has a checksum if its last four bytes are the checksum of the rest. */
    private static Event rotation(Header header, byte[] body) {
        if (body.length < Long.BYTES + CHECKSUM_BYTES) {
            throw new UnreadableEventException("the rotation names no file");
        }
        ByteBuffer fields = ByteBuffer.wrap(body).order(LITTLE_ENDIAN);
        int beforeChecksum = body.length - CHECKSUM_BYTES;
        CRC32 checksum = new CRC32();
        checksum.update(header.bytes().duplicate());
        checksum.update(body, 0, beforeChecksum);
        int end = fields.getInt(beforeChecksum) == (int) checksum.getValue() ? beforeChecksum : body.length;

        String file = new String(body, Long.BYTES, end - Long.BYTES, UTF_8);
        return new Event.Rotation(
                new BinlogPosition(file, fields.getLong(0)), header.serverId(), header.timestamp() != 0);
    }

    /** A format description ends with the file's checksum algorithm, and four bytes for its own checksum. */
    private Event fileStart(Header header, EventInput body) throws IOException {
        body.discard(body.remaining() - 1 - CHECKSUM_BYTES);
        hasChecksums = body.nextByte() != 0;
        return new Event.FileStart(SECONDS.toMillis(header.timestamp()));
    }
}
