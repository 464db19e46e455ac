package io.bloomgate.daemon.source.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.IntegerKey;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * One column of a filter's key, in one table.
 *
 * <p>A key has two forms. Its <i>stored</i> form is what {@link #fromScan} and {@link #fromStream} both return for the
 * same cell. {@link #columnValue} turns that into the <i>value</i> that {@link io.bloomgate.format.KeyEncoding} hashes,
 * and that readers also compute. Scan and stream share that step, so they cannot disagree.
 */
public sealed interface KeyColumn {
    String name();

    /** The column's index in a row, from zero. */
    int index();

    /** Returns the SQL expression that a scan selects. */
    default String selected() {
        return "CAST(" + TableName.quote(name()) + " AS BINARY)";
    }

    /** Reads the stored form from a cell of {@link #selected}, as the server's text protocol sends it. */
    default byte[] fromScan(byte[] cell) {
        return cell;
    }

    /** The format of its cells in the binlog. */
    default CellFormat.Kind kind() {
        return CellFormat.Kind.STRING;
    }

    /** Returns true if a column with this format in the binlog could be this column. */
    default boolean mayBeLoggedAs(CellFormat format) {
        return format.kind() == kind();
    }

    /**
     * Reads the stored form from a cell whose format passes {@link #mayBeLoggedAs}. The cell must not be {@code NULL}.
     */
    default byte[] fromStream(Row row, int column) {
        return row.bytes(column);
    }

    /** Returns a value that is equal for two columns if they turn the same logged cell into the same key. */
    List<?> decoding();

    default byte[] columnValue(byte[] stored) {
        return stored;
    }

    /** Returns an SQL literal for a stored form. It uses only digits or hex, so no key can inject SQL. */
    default String storedLiteral(byte[] stored) {
        return valueLiteral(stored);
    }

    /** Like {@link #storedLiteral}, but for a value that a reader has sent. */
    default String valueLiteral(byte[] value) {
        return hex(value);
    }

    /**
     * Returns true if an index on the column is ordered as the server compares, so that a scan can read it in ranges.
     */
    default boolean hasReliableOrder() {
        return true;
    }

    private static String textLiteral(byte[] utf8) {
        return "_utf8mb4 " + hex(utf8);
    }

    private static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    /**
     * An integer or a {@code DECIMAL(n,0)}.
     *
     * @param beyondLong true if it can hold numbers that a {@code long} cannot
     */
    record WholeNumber(String name, int index, CellFormat.Kind kind, boolean isUnsigned, boolean beyondLong)
            implements KeyColumn {
        @Override
        public String selected() {
            return TableName.quote(name);
        }

        @Override
        public byte[] fromScan(byte[] cell) {
            return beyondLong
                    ? IntegerKey.encode(new BigInteger(new String(cell, UTF_8)))
                    : IntegerKey.encode(Sql.number(cell));
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            Number number = row.wholeNumber(column, isUnsigned);
            return number instanceof BigInteger large
                    ? IntegerKey.encode(large)
                    : IntegerKey.encode(number.longValue());
        }

        @Override
        public List<?> decoding() {
            return List.of(kind, isUnsigned);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return IntegerKey.decode(value).toString();
        }
    }

    /**
     * A {@code BINARY}, {@code UUID} or {@code VARBINARY}.
     *
     * @param fixedLength the length to which the table pads it with zeros; 0 for {@code VARBINARY}
     */
    record Binary(String name, int index, int fixedLength) implements KeyColumn {
        /** Restores the padding, which the binlog leaves out. */
        @Override
        public byte[] fromStream(Row row, int column) {
            byte[] logged = row.bytes(column);
            return logged.length < fixedLength ? Arrays.copyOf(logged, fixedLength) : logged;
        }

        @Override
        public List<?> decoding() {
            return List.of(fixedLength);
        }
    }

    /**
     * A {@code CHAR} or {@code VARCHAR}.
     *
     * @param fixedLength true for {@code CHAR}, which an index pads with spaces even if the collation does not
     */
    record Text(String name, int index, Collation collation, boolean fixedLength) implements KeyColumn {
        @Override
        public byte[] columnValue(byte[] stored) {
            return collation.toUtf8(stored);
        }

        @Override
        public List<?> decoding() {
            return List.of(collation.name());
        }

        @Override
        public String storedLiteral(byte[] stored) {
            return "_" + collation.charset() + " " + hex(stored);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return textLiteral(value);
        }

        @Override
        public boolean hasReliableOrder() {
            return collation.padded() || !fixedLength;
        }
    }

    /** A {@code TEXT} or {@code BLOB}, which is read like the {@code VARCHAR} or {@code VARBINARY} that it wraps. */
    record Large(KeyColumn asShort) implements KeyColumn {
        @Override
        public String name() {
            return asShort.name();
        }

        @Override
        public int index() {
            return asShort.index();
        }

        @Override
        public String selected() {
            return "LEFT(" + asShort.selected() + ", " + Row.MAX_KEY_BYTES + ")";
        }

        @Override
        public CellFormat.Kind kind() {
            return CellFormat.Kind.LARGE;
        }

        @Override
        public List<?> decoding() {
            return List.of(CellFormat.Kind.LARGE, asShort.decoding());
        }

        @Override
        public byte[] columnValue(byte[] stored) {
            return asShort.columnValue(stored);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return asShort.valueLiteral(value);
        }

        @Override
        public boolean hasReliableOrder() {
            return false;
        }
    }

    /** A {@code DATE} or {@code DATETIME}, as the text that {@link Row#dateText} gives. */
    record DateOrDateTime(String name, int index, CellFormat.Kind kind) implements KeyColumn {
        private static final String LONGEST = "0000-00-00 00:00:00.000000";

        @Override
        public byte[] fromScan(byte[] cell) {
            String text = new String(cell, UTF_8);
            return (kind == CellFormat.Kind.DATE ? text : text + LONGEST.substring(text.length())).getBytes(UTF_8);
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            return row.dateText(column).getBytes(UTF_8);
        }

        @Override
        public List<?> decoding() {
            return List.of(kind);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return textLiteral(value);
        }
    }

    /**
     * A {@code YEAR} or an {@code ENUM}, which is stored as a small number.
     *
     * @param members an {@code ENUM}'s members, in order. Its value is the member's text.
     */
    record Numbered(String name, int index, CellFormat.Kind kind, List<String> members) implements KeyColumn {
        private static final int YEAR_ZERO = 1900;

        @Override
        public String selected() {
            return TableName.quote(name) + " + 0";
        }

        @Override
        public byte[] fromScan(byte[] cell) {
            return IntegerKey.encode(Sql.number(cell));
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            long number = row.wholeNumber(column, true).longValue();
            return IntegerKey.encode(kind == CellFormat.Kind.YEAR && number > 0 ? YEAR_ZERO + number : number);
        }

        @Override
        public List<?> decoding() {
            return List.of(kind, members);
        }

        /**
         * For an {@code ENUM}, zero stands for the empty text, which the server stores in place of an invalid value.
         */
        @Override
        public byte[] columnValue(byte[] stored) {
            if (kind == CellFormat.Kind.YEAR) {
                return stored;
            }
            int number = IntegerKey.decode(stored).intValue();
            if (number > members.size()) {
                throw new UnusableKeyException("The column " + name + " has gained a member since it was inspected.");
            }
            return (number == 0 ? "" : members.get(number - 1)).getBytes(UTF_8);
        }

        @Override
        public String storedLiteral(byte[] stored) {
            return IntegerKey.decode(stored).toString();
        }

        @Override
        public String valueLiteral(byte[] value) {
            return kind == CellFormat.Kind.YEAR ? storedLiteral(value) : textLiteral(value);
        }

        /** An index cannot serve a range of an {@code ENUM}. */
        @Override
        public boolean hasReliableOrder() {
            return kind == CellFormat.Kind.YEAR;
        }
    }
}
