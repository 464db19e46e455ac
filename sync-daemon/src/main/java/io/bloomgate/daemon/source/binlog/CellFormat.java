package io.bloomgate.daemon.source.binlog;

import java.io.IOException;

/**
 * How one column's values are laid out in a row event.
 *
 * @param bytes the size of each value or, for values of varying size, of the length that precedes it
 * @param precision the number of digits of a {@link Kind#WHOLE_DECIMAL}
 */
public record CellFormat(Kind kind, int bytes, int precision) {
    private static final int DIGITS_PER_WORD = 9;
    private static final int MAX_PRECISION = 65;
    private static final int MAX_FRACTION_DIGITS = 6;
    private static final int ENUM = 247;
    private static final int SET = 248;
    private static final int LENGTH_BITS_IN_TYPE = 0x30;

    /** The layouts that the daemon tells apart. All but {@code FIXED} and {@code JSON} can be keys. */
    public enum Kind {
        INTEGER,
        WHOLE_DECIMAL,
        /** Text or bytes of at most 64 KiB. */
        STRING,
        YEAR,
        DATE,
        DATE_TIME,
        ENUM,
        /** Any other type of a fixed size. */
        FIXED,
        /** Text or bytes of any length. */
        LARGE,
        JSON
    }

    /** Reads one column's part of a table map's metadata, and rejects sizes that the type cannot have. */
    static CellFormat read(int type, EventInput metadata) throws IOException {
        return switch (type) {
            case 1, 2 -> of(Kind.INTEGER, type); // TINYINT, SMALLINT
            case 9 -> of(Kind.INTEGER, 3);
            case 3 -> of(Kind.INTEGER, 4);
            case 8 -> of(Kind.INTEGER, 8);
            case 246 -> decimal(metadata.nextByte(), metadata.nextByte());
            case 15 -> string(metadata.number(2)); // VARCHAR, VARBINARY
            case 254 -> fixedString(metadata.nextByte(), metadata.nextByte());
            case 4, 5 -> of(Kind.FIXED, metadata.nextByte()); // FLOAT, DOUBLE
            case 13 -> of(Kind.YEAR, 1);
            case 10, 14 -> of(Kind.DATE, 3);
            case 11 -> of(Kind.FIXED, 3); // the old TIME
            case 7 -> of(Kind.FIXED, 4); // the old TIMESTAMP
            case 12 -> of(Kind.FIXED, 8); // the old DATETIME
            case 19 -> time(Kind.FIXED, 3, metadata.nextByte()); // TIME
            case 17 -> time(Kind.FIXED, 4, metadata.nextByte()); // TIMESTAMP
            case 18 -> time(Kind.DATE_TIME, 5, metadata.nextByte());
            case 16 -> of(Kind.FIXED, Integer.signum(metadata.nextByte()) + metadata.nextByte()); // BIT
            case 245 -> of(Kind.JSON, within(1, Integer.BYTES, metadata.nextByte()));
            case 140, 242, 252, 255 ->
                of(Kind.LARGE, within(1, Integer.BYTES, metadata.nextByte())); // BLOB, TEXT, VECTOR, GEOMETRY
            case 141 -> of(Kind.LARGE, string(metadata.number(2)).bytes); // MariaDB's compressed VARCHAR
            default -> throw new UnreadableEventException("a column has the unknown type " + type);
        };
    }

    private static CellFormat of(Kind kind, int bytes) {
        return new CellFormat(kind, bytes, 0);
    }

    private static int within(int least, int most, int size) {
        if (size < least || size > most) {
            throw new UnreadableEventException("a column has a size that its type does not allow");
        }
        return size;
    }

    private static CellFormat time(Kind kind, int wholeBytes, int fractionDigits) {
        return of(kind, wholeBytes + (within(0, MAX_FRACTION_DIGITS, fractionDigits) + 1) / 2);
    }

    private static CellFormat string(long maxBytes) {
        return of(Kind.STRING, maxBytes > 0xFF ? 2 : 1);
    }

    /**
     * {@code CHAR} and {@code BINARY} keep the two top bits of their length, inverted, in the byte for the real type.
     */
    private static CellFormat fixedString(int realType, int lowLength) {
        if (realType == ENUM || realType == SET) {
            return realType == ENUM ? of(Kind.ENUM, within(1, Short.BYTES, lowLength)) : of(Kind.FIXED, lowLength);
        }
        return string((~realType & LENGTH_BITS_IN_TYPE) << 4 | lowLength);
    }

    private static CellFormat decimal(int precision, int scale) {
        return new CellFormat(
                scale == 0 ? Kind.WHOLE_DECIMAL : Kind.FIXED,
                bytesOfDigits(precision - within(0, precision, scale)) + bytesOfDigits(scale),
                within(1, MAX_PRECISION, precision));
    }

    private static int bytesOfDigits(int digits) {
        return digits / DIGITS_PER_WORD * Integer.BYTES + (digits % DIGITS_PER_WORD + 1) / 2;
    }
}
