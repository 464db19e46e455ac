package io.bloomgate.daemon.source.binlog;

import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.ErrorPacket;
import com.google.common.io.ByteStreams;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Removes the protocol's packet headers from a binlog connection, which leaves the bytes of its events. */
final class Packets extends InputStream {
    /** A packet of this size is followed by another of the same event. */
    private static final int FULL = 0xFFFFFF;

    private static final int EVENT = 0;
    private static final int ERROR = 0xFF;

    private final InputStream wire;
    private final byte[] header = new byte[4];
    private int left = Integer.MAX_VALUE;
    private boolean isFull;

    /** The stream must be at the first byte of an event that fits in one packet. */
    Packets(InputStream wire) {
        this.wire = wire;
    }

    /**
     * Moves on once an event has been read to its end. If the server sends an error instead of the next, this throws
     * it.
     */
    void nextEvent() throws IOException {
        if (isFull) {
            // The event ended exactly with a packet, so an empty one follows.
            nextPacket();
        }
        nextPacket();
        int marker = read();
        if (marker == ERROR) {
            ErrorPacket error = new ErrorPacket(wire.readNBytes(left));
            throw new ServerException(error.getErrorMessage(), error.getErrorCode(), error.getSqlState());
        }
        if (marker != EVENT) {
            throw new EOFException("The server has ended the binlog connection.");
        }
    }

    private void nextPacket() throws IOException {
        ByteStreams.readFully(wire, header);
        left = (header[0] & 0xFF) | (header[1] & 0xFF) << 8 | (header[2] & 0xFF) << 16;
        isFull = left == FULL;
    }

    @Override
    public int read() throws IOException {
        return read(header, 0, 1) < 0 ? -1 : header[0] & 0xFF;
    }

    @Override
    public int read(byte[] into, int at, int length) throws IOException {
        if (left == 0 && isFull) {
            nextPacket();
        }
        int read = left == 0 ? -1 : wire.read(into, at, Math.min(length, left));
        left -= Math.max(0, read);
        return read;
    }
}
