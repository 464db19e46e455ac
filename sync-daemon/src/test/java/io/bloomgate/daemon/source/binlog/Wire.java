package io.bloomgate.daemon.source.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Writes events as a server does, and has the real reader give them to a sink. The simulation uses it too. */
public final class Wire {
    public static final int IGNORABLE = 0x80;
    public static final int XID = 16;
    public static final int STOP = 3;
    public static final int GTID = 34;
    public static final int XA_PREPARE = 38;
    public static final int ROW_FRAGMENT = 172;
    public static final int UTF8 = 45;
    public static final int GBK = 28;

    private static final int SERVER_ID = 1;
    private static final int BIGINT = 8;

    private final Consumer<byte[]> out;
    private long offset;

    public Wire(BinlogReader.Sink sink, long offset) {
        this(event -> deliver(event, sink), offset);
    }

    /** Gives each event's bytes to {@code out}, which may {@link #deliver} them later. */
    public Wire(Consumer<byte[]> out, long offset) {
        this.out = out;
        this.offset = offset;
    }

    /** Where the last event ended. */
    public long offset() {
        return offset;
    }

    /** {@code time}: zero for a rotation that the server has made up. */
    public void rotate(String file, long to, int time) {
        out.accept(event(time, 4, 0, bytes(buffer().putLong(to).put(file.getBytes(UTF_8))), 0));
    }

    public void startFile() {
        out.accept(event(1, 15, 0, new byte[20], 0));
    }

    public void send(int type, int flags) {
        send(type, flags, new byte[8]);
    }

    /** {@code writtenSchemas}: as MySQL lists them; none for MariaDB. */
    public void statement(String sql, int collation, String... writtenSchemas) {
        ByteBuffer variables =
                buffer().put((byte) 4).putShort((short) collation).putInt(0);
        if (writtenSchemas.length > 0) {
            variables.put((byte) 12).put((byte) writtenSchemas.length);
            variables.put((String.join("\0", writtenSchemas) + "\0").getBytes(UTF_8));
        }
        byte[] text = ("blog\0" + sql).getBytes(UTF_8);
        ByteBuffer body = ByteBuffer.allocate(1024 + text.length).order(LITTLE_ENDIAN);
        body.putLong(0).put((byte) 4).putShort((short) 0).putShort((short) variables.position());
        send(2, 0, bytes(body.put(bytes(variables)).put(text)));
    }

    /** Of a table in {@code blog} with so many {@code BIGINT} columns, at most eight. */
    public void map(String table, int columns) {
        ByteBuffer body = buffer().putLong(0);
        for (String name : List.of("blog", table)) {
            body.put((byte) name.getBytes(UTF_8).length).put((name + "\0").getBytes(UTF_8));
        }
        byte[] types = new byte[columns];
        Arrays.fill(types, (byte) BIGINT);
        send(19, 0, bytes(body.put((byte) columns).put(types).putShort((short) 0)));
    }

    /** A transaction of one row, whose images follow each other. */
    public void change(RowEvent.Change change, String table, long[]... images) {
        send(GTID, 0);
        rows(change, table, images);
        send(XID, 0);
    }

    /** One row, in a transaction that the caller begins and ends. */
    public void rows(RowEvent.Change change, String table, long[]... images) {
        map(table, images[0].length);
        ByteBuffer body = buffer().putLong(0).put((byte) images[0].length);
        Arrays.stream(images).forEach(image -> body.put((byte) 0xFF));
        for (long[] image : images) {
            body.put((byte) 0);
            Arrays.stream(image).forEach(body::putLong);
        }
        send(
                List.of(RowEvent.Change.INSERT, RowEvent.Change.UPDATE, RowEvent.Change.DELETE)
                                .indexOf(change)
                        + 23,
                0,
                bytes(body));
    }

    private void send(int type, int flags, byte[] body) {
        offset += 19 + body.length;
        out.accept(event(1, type, flags, body, offset));
    }

    static byte[] event(int time, int type, int flags, byte[] body, long end) {
        ByteBuffer event = ByteBuffer.allocate(19 + body.length).order(LITTLE_ENDIAN);
        event.putInt(time).put((byte) type).putInt(SERVER_ID).putInt(event.capacity());
        return event.putInt((int) end).putShort((short) flags).put(body).array();
    }

    public static void deliver(byte[] event, BinlogReader.Sink sink) {
        // The reader stops after it has seen the next packet begin.
        byte[] wire = Arrays.copyOf(event, event.length + 5);
        wire[event.length] = 1;
        try {
            new BinlogReader(new BinlogReader.Sink() {
                        private boolean delivered;

                        @Override
                        public void onEvent(Event read, long nextOffset) throws IOException, InterruptedException {
                            delivered = true;
                            sink.onEvent(read, nextOffset);
                        }

                        @Override
                        public boolean hasEnded() {
                            return delivered;
                        }
                    })
                    .read(new ByteArrayInputStream(wire));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static ByteBuffer buffer() {
        return ByteBuffer.allocate(1024).order(LITTLE_ENDIAN);
    }

    private static byte[] bytes(ByteBuffer written) {
        byte[] bytes = new byte[written.position()];
        written.get(0, bytes);
        return bytes;
    }
}
