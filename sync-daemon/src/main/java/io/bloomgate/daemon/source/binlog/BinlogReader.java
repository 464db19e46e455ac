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
 * Turns a binlog connection into {@link Event}s. The binlog client would first gather each event in memory, and a row
 * or a compressed transaction may be 1 GiB. Here each is read through one small buffer.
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

    /** Is given each event. */
    public interface Sink {
        /** {@code nextOffset}: where the event ends in its file, or zero if it has no place of its own there. */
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

    /** Reads until the sink has ended. {@code wire} stands at the first byte of the connection's first event. */
    public void read(InputStream wire) throws IOException, InterruptedException {
        Packets packets = new Packets(wire);
        EventInput input = new EventInput(packets);
        while (!sink.hasEnded()) {
            input.begin(HEADER_BYTES);
            Header header = header(input.bytes(HEADER_BYTES));
            boolean findsOwnEnd = header.type() == ROTATION || header.type() == FILE_START;
            int checksum = hasChecksums && !findsOwnEnd ? CHECKSUM_BYTES : 0;
            input.begin(header.bodyBytes() - checksum);
            if (header.type() == COMPRESSED_TRANSACTION) {
                unpack(input);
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

    /** The events within have no checksum, and no place in the file. */
    private void unpack(EventInput body) throws IOException, InterruptedException {
        boolean isZstd = false;
        for (long field; (field = body.packedNumber()) != END_OF_FIELDS; ) {
            EventInput value = EventInput.of(body.bytes(body.packedNumber()));
            isZstd |= field == COMPRESSION_FIELD && value.packedNumber() == ZSTD;
        }
        try (InputStream events = isZstd ? new ZstdInputStream(body) : body) {
            EventInput input = new EventInput(events);
            for (byte[] bytes = events.readNBytes(HEADER_BYTES);
                    bytes.length > 0;
                    bytes = events.readNBytes(HEADER_BYTES)) {
                Header header = header(bytes);
                input.begin(header.bodyBytes());
                sink.onEvent(decodeOrUnknown(header, input), 0);
                input.discard(input.remaining());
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
            case 29, 160, 36, 37 -> Mark.PREAMBLE; // the statement behind rows; Group Replication's notes
            default -> header.isIgnorable() ? Mark.IGNORABLE : new Event.Unknown(header.type());
        };
    }

    /** A rotation comes before the event that says whether there are checksums, so it must show that by itself. */
    private static Event rotation(Header header, byte[] body) {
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

    /** It ends with the file's kind of checksum, and with room for one. */
    private Event fileStart(Header header, EventInput body) throws IOException {
        body.discard(body.remaining() - 1 - CHECKSUM_BYTES);
        hasChecksums = body.nextByte() != 0;
        return new Event.FileStart(SECONDS.toMillis(header.timestamp()));
    }
}
