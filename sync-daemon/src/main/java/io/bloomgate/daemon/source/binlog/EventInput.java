package io.bloomgate.daemon.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.PrimitiveSink;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Reads one stretch of a stream after another, and never beyond the present one. */
final class EventInput extends InputStream {
    private static final int MAX_BUFFER_BYTES = 64 << 10;

    private final InputStream source;
    private final byte[] buffer;
    private int at;
    private int end;
    private long unbuffered;

    /** For stretches that are begun later. */
    EventInput(InputStream source) {
        this.source = source;
        this.buffer = new byte[MAX_BUFFER_BYTES];
    }

    /** For a single stretch. */
    EventInput(InputStream source, long length) {
        this.source = source;
        this.buffer = new byte[(int) Math.min(MAX_BUFFER_BYTES, length)];
        this.unbuffered = length;
    }

    static EventInput of(byte[] bytes) {
        return new EventInput(new ByteArrayInputStream(bytes), bytes.length);
    }

    /** Passes over what is left of the last stretch. */
    void begin(long length) throws IOException {
        discard(remaining());
        unbuffered = length;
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

    /** Unsigned and little-endian. */
    long number(int bytes) throws IOException {
        long number = 0;
        for (int nth = 0; nth < bytes; nth++) {
            number |= (long) nextByte() << (Byte.SIZE * nth);
        }
        return number;
    }

    /** A number whose first byte says how long it is. */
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
        return readNBytes((int) length);
    }

    String text(long length) throws IOException {
        return new String(bytes(length), UTF_8);
    }

    void fill(byte[] into, int from, int length) throws IOException {
        require(length);
        readNBytes(into, from, length);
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
        int read = source.read(buffer, 0, (int) Math.min(buffer.length, unbuffered));
        if (read <= 0) {
            throw new EOFException("The binlog connection has ended within an event.");
        }
        at = 0;
        end = read;
        unbuffered -= read;
    }

    private void require(long length) {
        if (length < 0 || length > remaining()) {
            throw new UnreadableEventException("the event is shorter than its parts");
        }
    }
}
