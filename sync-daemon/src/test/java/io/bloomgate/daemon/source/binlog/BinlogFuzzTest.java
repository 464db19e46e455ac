package io.bloomgate.daemon.source.binlog;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.github.luben.zstd.ZstdOutputStream;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Any input is decoded or reported as unreadable, within {@link Caps}. src-docs/contribute/testing.md says how to fuzz.
 */
class BinlogFuzzTest {
    private static final int HUGE = 128 << 20;
    private static final byte[] TABLE_ID_AND_FLAGS = new byte[8];
    private static final byte[] TABLE_NAME = {1, 's', 0, 1, 't', 0};

    /** Jazzer instruments a class on the thread that loads it, which would count against the caps. */
    @BeforeAll
    static void loadTheDecoder() throws Throwable {
        DecodedBinlog.recorded("");
    }

    /** No content of an event may end the connection, since the next connection would meet that event again. */
    @FuzzTest
    void anyInput(byte[] input) throws Throwable {
        DecodedBinlog decoded = DecodedBinlog.of(input);

        if (decoded.isWellFramed) {
            assertThat(decoded.reachedEnd).as("every event was read").isTrue();
        }
    }

    /** Without this, a decoder that called everything unreadable would pass. */
    @ParameterizedTest
    @ValueSource(strings = {"mariadb", "mysql"})
    void whatAServerWroteIsDecoded(String server) throws Throwable {
        List<DecodedBinlog> binlogs = DecodedBinlog.recorded(server);

        assertThat(binlogs).allMatch(binlog -> binlog.reachedEnd && binlog.unreadable.isEmpty());
        assertThat(binlogs.stream().flatMap(binlog -> binlog.rows.stream()))
                .contains(
                        "numbers [2, NULL, 2, -3, -1, -123456789012345678901234567890, -, -, -, -, 124, 2024-02-29, -,"
                                + " 2024-02-29 10:20:30.000000, 2024-02-29 10:20:30.123456, -]")
                .anyMatch(row -> row.startsWith("strings [3, a, b, ç, d, e, f, -, h, -, j, 2, -, -,"))
                .as("the row that was logged compressed")
                .anyMatch(row -> row.matches("(?s)(posts|extras) \\[11, .*"));
        assertThat(binlogs.stream().flatMap(binlog -> binlog.statements.stream()))
                .extracting(Query::sql)
                .contains("XA COMMIT X'61',X'',1", "TRUNCATE `co``py`", "DELETE FROM posts WHERE id = 7")
                .anyMatch(sql -> sql.startsWith("LOAD DATA"));
    }

    /** Calling the event unreadable would cost every filter a rebuild, where a new connection is enough. */
    @Test
    void aConnectionThatEndsInsideCompressedDataIsNotDamagedData() throws Throwable {
        byte[] file = compressed(new byte[0], Wire.XID, new byte[0], 0);
        DecodedBinlog decoded = DecodedBinlog.of(Arrays.copyOfRange(file, DecodedBinlog.FILE_MAGIC.length, 100));

        assertThat(decoded.unreadable).isEmpty();
    }

    // A few kilobytes of zstd can hold the following events, but a fuzzer is unlikely to write them.

    @Test
    void aHugeFileNameIsUnreadable() throws Throwable {
        assertUnreadable(compressed(new byte[0], 4, new byte[0], 0));
    }

    @Test
    void aHugeNumberOfColumnsIsUnreadable() throws Throwable {
        assertUnreadable(compressed(new byte[0], 19, Bytes.concat(TABLE_ID_AND_FLAGS, TABLE_NAME, packed(HUGE)), 1));
    }

    @Test
    void aHugeRowOfShortStringsIsUnreadable() throws Throwable {
        int columns = 2040;
        byte[] varchars = Bytes.concat(packed(columns), filled(columns, 15));
        byte[] longestLengths = Bytes.concat(packed(2L * columns), filled(2 * columns, 0xFF));
        byte[] map = Wire.event(1, 19, 0, Bytes.concat(TABLE_ID_AND_FLAGS, TABLE_NAME, varchars, longestLengths), 0);
        byte[] noNulls = new byte[columns / 8];
        byte[] rowStart = Bytes.concat(TABLE_ID_AND_FLAGS, packed(columns), filled(columns / 8, 0xFF), noNulls);

        assertUnreadable(compressed(map, 23, rowStart, 0xFF));
    }

    private static void assertUnreadable(byte[] file) throws Throwable {
        DecodedBinlog decoded = DecodedBinlog.of(file);

        assertThat(decoded.unreadable).hasSize(1);
        assertThat(decoded.reachedEnd).isTrue();
    }

    /** A file with one compressed transaction. Its last event has this start, and then a huge run of one byte. */
    private static byte[] compressed(byte[] earlierEvents, int type, byte[] start, int filler) throws IOException {
        byte[] last = Wire.event(1, type, 0, start, 0);
        ByteBuffer.wrap(last).order(LITTLE_ENDIAN).putInt(9, last.length + HUGE);
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        body.writeBytes(new byte[] {2, 1, 0, 0}); // compression: zstd; end of the fields
        try (OutputStream events = new ZstdOutputStream(body, 1)) {
            events.write(Bytes.concat(earlierEvents, last));
            byte[] block = filled(1 << 20, filler);
            for (int written = 0; written < HUGE; written += block.length) {
                events.write(block);
            }
        }
        return Bytes.concat(DecodedBinlog.FILE_MAGIC, Wire.event(1, 40, 0, body.toByteArray(), 0));
    }

    private static byte[] packed(long number) {
        return Bytes.concat(new byte[] {(byte) 254}, Longs.toByteArray(Long.reverseBytes(number)));
    }

    private static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }
}
