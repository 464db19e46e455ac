package io.bloomgate.daemon.source.binlog;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import com.google.common.primitives.UnsignedLong;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;

/**
 * One image of a row, before or after a change. The same object is filled again for each row of an event.
 *
 * <p>Small cells are copied, since a server limits their sum to 64 KiB. A large cell, such as a blob, may be 1 GiB. It
 * is skipped or reduced to a digest, unless it is part of a key. {@link LargeCells} chooses which.
 */
public final class Row {
    /** How many bytes are kept of a large cell that is part of a key. No reader may ask for a longer key. */
    public static final int MAX_KEY_BYTES = 1 << 20;

    /**
     * What is kept of the large cells.
     *
     * @param digests true if {@link #isSameIn} must be able to compare them, which costs a digest of each
     * @param whole the columns whose {@link #bytes} will be asked for
     */
    public record LargeCells(boolean digests, BitSet whole) {}

    /** The digest has a random key, so that nobody can craft a new value that passes for the old one. */
    private static final HashFunction DIGEST =
            Hashing.sipHash24(new SecureRandom().nextLong(), new SecureRandom().nextLong());

    /** A row of which more would be kept is unreadable. Only a row with several huge key cells comes near this. */
    private static final int MAX_KEPT_BYTES = 8 * MAX_KEY_BYTES;

    private final List<CellFormat> formats;
    private final LargeCells large;
    private final byte[] nulls;

    /** Each column's size, or -1 if that varies. */
    private final int[] fixedBytes;

    /** The offset in {@link #cells} of each column, and then that of the last column's end. */
    private final int[] starts;

    private byte[] cells = new byte[256];

    Row(List<CellFormat> formats, LargeCells large) {
        this.formats = formats;
        this.large = large;
        this.nulls = new byte[RowEvent.bytesOfBits(formats.size())];
        this.fixedBytes = new int[formats.size()];
        Arrays.setAll(fixedBytes, column -> fixedBytesOf(formats.get(column)));
        this.starts = new int[formats.size() + 1];
    }

    void read(EventInput rows) throws IOException {
        rows.fill(nulls, 0, nulls.length);
        // Neighbouring cells of a fixed size are copied together.
        int copied = 0;
        for (int column = 0; column < fixedBytes.length; column++) {
            int start = starts[column];
            if (isNull(column)) {
                starts[column + 1] = start;
            } else if (fixedBytes[column] >= 0) {
                starts[column + 1] = start + fixedBytes[column];
            } else {
                copy(rows, copied, start - copied);
                copied = start + readCellOfVaryingSize(rows, column);
                starts[column + 1] = copied;
            }
        }
        copy(rows, copied, starts[fixedBytes.length] - copied);
    }

    private static int fixedBytesOf(CellFormat format) {
        return switch (format.kind()) {
            case INTEGER, WHOLE_DECIMAL, YEAR, DATE, DATE_TIME, ENUM, FIXED -> format.bytes();
            case STRING, LARGE, JSON -> -1;
        };
    }

    private int readCellOfVaryingSize(EventInput rows, int column) throws IOException {
        CellFormat format = formats.get(column);
        long length = rows.number(format.bytes());
        if (format.kind() == CellFormat.Kind.STRING) {
            return copy(rows, starts[column], (int) length);
        }
        int kept = large.whole().get(column) ? copy(rows, starts[column], (int) Math.min(length, MAX_KEY_BYTES)) : 0;
        return kept + (kept == length ? 0 : digest(rows, starts[column] + kept, length - kept));
    }

    private int copy(EventInput rows, int at, int length) throws IOException {
        makeRoom(at + length);
        rows.fill(cells, at, length);
        return length;
    }

    private int digest(EventInput rows, int at, long length) throws IOException {
        if (!large.digests()) {
            rows.discard(length);
            return 0;
        }
        Hasher digest = DIGEST.newHasher();
        rows.passTo(digest, length);
        makeRoom(at + Long.BYTES);
        return digest.hash().writeBytesTo(cells, at, Long.BYTES);
    }

    private void makeRoom(int bytes) {
        if (bytes > MAX_KEPT_BYTES) {
            throw new UnreadableEventException("the cells that may hold its key are too large");
        }
        if (bytes > cells.length) {
            cells = Arrays.copyOf(cells, Math.min(2 * bytes, MAX_KEPT_BYTES));
        }
    }

    public int columns() {
        return formats.size();
    }

    public boolean isNull(int column) {
        return (nulls[column / Byte.SIZE] & 1 << column % Byte.SIZE) != 0;
    }

    public byte[] bytes(int column) {
        return Arrays.copyOfRange(cells, starts[column], Math.min(starts[column + 1], starts[column] + MAX_KEY_BYTES));
    }

    /**
     * Returns a {@code Long} or a {@code BigInteger}. The binlog does not say whether a column is unsigned, so the
     * caller must.
     */
    public Number wholeNumber(int column, boolean isUnsigned) {
        CellFormat format = formats.get(column);
        if (format.kind() == CellFormat.Kind.WHOLE_DECIMAL) {
            return AbstractRowsEventDataDeserializer.asBigDecimal(format.precision(), 0, bytes(column))
                    .toBigInteger();
        }
        long number = isUnsigned ? 0 : cells[starts[column + 1] - 1] >> Byte.SIZE;
        for (int at = starts[column + 1] - 1; at >= starts[column]; at--) {
            number = number << Byte.SIZE | Byte.toUnsignedInt(cells[at]);
        }
        if (isUnsigned && number < 0) {
            return UnsignedLong.fromLongBits(number).bigIntegerValue();
        }
        return number;
    }

    /** Formats a {@code DATE} or {@code DATETIME} as the server does. The seconds always have six decimal places. */
    public String dateText(int column) {
        if (formats.get(column).kind() == CellFormat.Kind.DATE) {
            long date = wholeNumber(column, true).longValue();
            return String.format(Locale.ROOT, "%04d-%02d-%02d", date >> 9, date >> 5 & 15, date & 31);
        }
        // Big-endian: a sign bit, 13 times the year plus the month, the day, the hour, minute and second; then the
        // fraction, two digits to a byte.
        byte[] cell = Arrays.copyOf(bytes(column), Long.BYTES);
        long packed = Longs.fromByteArray(cell);
        long time = packed >>> 24;
        long months = time >> 22 & 0x1FFFF;
        int fractionBytes = formats.get(column).bytes() - 5;
        long micros = ((packed & 0xFFFFFF) >> (Byte.SIZE * (3 - fractionBytes))) * LongMath.pow(100, 3 - fractionBytes);
        return String.format(
                Locale.ROOT,
                "%04d-%02d-%02d %02d:%02d:%02d.%06d",
                months / 13,
                months % 13,
                time >> 17 & 31,
                time >> 12 & 31,
                time >> 6 & 63,
                time & 63,
                micros);
    }

    /** Compares one cell of two rows. Large cells always count as equal unless their digests or bytes were kept. */
    public boolean isSameIn(int column, Row other) {
        return isNull(column) == other.isNull(column)
                && Arrays.equals(
                        cells,
                        starts[column],
                        starts[column + 1],
                        other.cells,
                        other.starts[column],
                        other.starts[column + 1]);
    }

    public boolean isSameIn(int[] columns, Row other) {
        for (int column : columns) {
            if (!isSameIn(column, other)) {
                return false;
            }
        }
        return true;
    }

    public boolean differsOnlyIn(List<Integer> ignoredColumns, Row other) {
        for (int column = 0; column < columns(); column++) {
            if (!isSameIn(column, other) && !ignoredColumns.contains(column)) {
                return false;
            }
        }
        return true;
    }
}
