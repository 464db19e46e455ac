package io.bloomgate.daemon.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.PrimitiveSink;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a stream in sections of known length, such as an event's header or body, through one small buffer.
 *
 * <p>It never reads beyond the current section, and it tells two kinds of failure apart. Content that is wrong, such as
 * a length that exceeds the section or data that cannot be decompressed, throws {@link UnreadableEventException}, and
 * the next section can still be read. Only a failure of the connection throws {@link IOException}.
 */
final class EventInput extends InputStream {
    private static final int MAX_BUFFER_BYTES = 64 << 10;

    /** The most that is read into one array. The longest field that is needed is the start of a statement. */
    private static final int MAX_FIELD_BYTES = Query.MAX_BYTES;

    private final InputStream source;

    /** The input that {@link #source} decompresses, or null if it is not a decompressor. */
    private final @Nullable EventInput compressed;

    private final byte[] buffer;
    private int at;
    private int end;

    /** How many bytes of the current section are still in the source. */
    private long unbuffered;

    private boolean hasLostConnection;

    /** Starts with an empty section. The buffer is no larger than the longest section needs. */
    EventInput(InputStream source, @Nullable EventInput compressed, long longestSection) {
        this.source = source;
        this.compressed = compressed;
        this.buffer = new byte[(int) Math.min(MAX_BUFFER_BYTES, longestSection)];
    }

    static EventInput of(byte[] bytes) throws IOException {
        EventInput input = new EventInput(new ByteArrayInputStream(bytes), null, bytes.length);
        input.begin(bytes.length);
        return input;
    }

    /** Skips the rest of the current section, and starts one of this length. */
    void begin(long length) throws IOException {
        discard(remaining());
        if (length < 0) {
            throw new UnreadableEventException("the event is shorter than its header");
        }
        unbuffered = length;
    }

    /** Like {@link #begin}, but returns false if the source has ended before the new section. */
    boolean tryBegin(long length) throws IOException {
        begin(length);
        return tryRefill();
    }

    long remaining() {
        return unbuffered + end - at;
    }

    int nextByte() throws IOException {
        if (at == end) {
            refill();
        }
        return buffer[at++] & 0xFF;
    }

    /** Reads an unsigned little-endian number. */
    long number(int bytes) throws IOException {
        long number = 0;
        for (int nth = 0; nth < bytes; nth++) {
            number |= (long) nextByte() << (Byte.SIZE * nth);
        }
        return number;
    }

    /** Reads a length-encoded integer, whose first byte says how long it is. */
    long packedNumber() throws IOException {
        int first = nextByte();
        return switch (first) {
            case 252 -> number(2);
            case 253 -> number(3);
            case 254 -> number(8);
            default -> first;
        };
    }

    byte[] bytes(long length) throws IOException {
        require(length);
        if (length > MAX_FIELD_BYTES) {
            throw new UnreadableEventException("a part of the event is longer than any server writes it");
        }
        return readNBytes((int) length);
    }

    String text(long length) throws IOException {
        return new String(bytes(length), UTF_8);
    }

    void fill(byte[] into, int from, int length) throws IOException {
        if (length >= 0 && length <= end - at) {
            System.arraycopy(buffer, at, into, from, length);
            at += length;
        } else {
            require(length);
            readNBytes(into, from, length);
        }
    }

    void discard(long length) throws IOException {
        passTo(null, length);
    }

    void passTo(@Nullable PrimitiveSink sink, long length) throws IOException {
        require(length);
        for (long left = length; left > 0; ) {
            int step = buffered(left);
            if (sink != null) {
                sink.putBytes(buffer, at, step);
            }
            at += step;
            left -= step;
        }
    }

    @Override
    public int read() throws IOException {
        return remaining() == 0 ? -1 : nextByte();
    }

    @Override
    public int read(byte[] into, int from, int length) throws IOException {
        if (length == 0 || remaining() == 0) {
            return length == 0 ? 0 : -1;
        }
        int step = buffered(length);
        System.arraycopy(buffer, at, into, from, step);
        at += step;
        return step;
    }

    private int buffered(long wanted) throws IOException {
        if (at == end) {
            refill();
        }
        return (int) Math.min(wanted, end - at);
    }

    private void refill() throws IOException {
        require(1);
        if (!tryRefill()) {
            throw lostConnection(new EOFException("The binlog connection has ended within an event."));
        }
    }

    private boolean tryRefill() throws IOException {
        try {
            end = Math.max(0, source.read(buffer, 0, (int) Math.min(buffer.length, unbuffered)));
        } catch (IOException e) {
            throw lostConnection(e);
        }
        at = 0;
        unbuffered -= end;
        return end > 0;
    }

    /** A decompressor throws the same exceptions for bad data as for a lost connection, so its input is asked. */
    private IOException lostConnection(IOException failure) {
        if (compressed != null && !compressed.hasLostConnection) {
            throw new UnreadableEventException("its compressed data is damaged");
        }
        hasLostConnection = true;
        return failure;
    }

    private void require(long length) {
        if (length < 0 || length > remaining()) {
            throw new UnreadableEventException("the event is shorter than its parts");
        }
    }
}
