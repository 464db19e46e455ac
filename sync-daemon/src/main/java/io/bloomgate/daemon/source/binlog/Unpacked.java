package io.bloomgate.daemon.source.binlog;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.InflaterInputStream;

/** The rest of an event, decompressed if MariaDB has compressed it under {@code log_bin_compress}. */
final class Unpacked implements Closeable {
    private static final int LENGTH_BYTES_MASK = 0x07;

    private final InputStream source;
    private final EventInput input;

    Unpacked(EventInput body, boolean isCompressed) throws IOException {
        if (!isCompressed) {
            source = body;
            input = body;
            return;
        }
        long length = 0;
        for (int left = body.nextByte() & LENGTH_BYTES_MASK; left > 0; left--) {
            length = length << Byte.SIZE | body.nextByte();
        }
        source = new InflaterInputStream(body);
        input = new EventInput(source, body, length);
        input.begin(length);
    }

    EventInput input() {
        return input;
    }

    /** Frees the decompressor's native memory. The event's own input can still be read. */
    @Override
    public void close() throws IOException {
        source.close();
    }
}
