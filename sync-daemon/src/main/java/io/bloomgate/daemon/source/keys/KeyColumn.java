package io.bloomgate.daemon.source.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.format.IntegerKey;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/**
 * One column of a filter's key, in one table. Scan and stream both get a cell's stored bytes here, and turn them into
 * the column value of {@link io.bloomgate.format.KeyEncoding} in the same way, so they cannot disagree.
 */
public sealed interface KeyColumn {
    String name();

    /** Its place in a row, from zero. */
    int index();

    /** What a scan selects. */
    default String selected() {
        return "CAST(" + TableName.quote(name()) + " AS BINARY)";
    }

    /** From this column of a result, counted from one, which is not {@code NULL}. */
    default byte[] fromScan(ResultSet row, int column) throws SQLException {
        return row.getBytes(column);
    }

    /** Whether a column that is logged this way could be this one. */
    default boolean mayBeLoggedAs(CellFormat format) {
        return format.kind() == CellFormat.Kind.STRING;
    }

    /** From a cell that is logged as it may be, and is not {@code NULL}. */
    default byte[] fromStream(Row row, int column) {
        return row.bytes(column);
    }

    /** Equal for two columns if a logged cell is the same key in both. */
    List<?> reading();

    default byte[] columnValue(byte[] stored) {
        return stored;
    }

    /** SQL for a cell that was read. It is digits or hex, so no key can be taken for code. */
    default String storedLiteral(byte[] stored) {
        return valueLiteral(stored);
    }

    /** The same for a reader's column value. */
    default String valueLiteral(byte[] value) {
        return hex(value);
    }

    /** Whether ranges of an index on it agree with the server's comparisons, so that a scan can go range by range. */
    default boolean hasReliableOrder() {
        return true;
    }

    private static String hex(byte[] bytes) {
        return "x'" + HexFormat.of().formatHex(bytes) + "'";
    }

    /** {@code beyondLong}: it can hold numbers that a {@code long} cannot. */
    record Whole(String name, int index, CellFormat.Kind kind, boolean isUnsigned, boolean beyondLong)
            implements KeyColumn {
        @Override
        public String selected() {
            return TableName.quote(name);
        }

        @Override
        public byte[] fromScan(ResultSet row, int column) throws SQLException {
            return beyondLong
                    ? IntegerKey.encode(new BigInteger(row.getString(column)))
                    : IntegerKey.encode(row.getLong(column));
        }

        @Override
        public boolean mayBeLoggedAs(CellFormat format) {
            return format.kind() == kind;
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            Number number = row.wholeNumber(column, isUnsigned);
            return number instanceof BigInteger large
                    ? IntegerKey.encode(large)
                    : IntegerKey.encode(number.longValue());
        }

        @Override
        public List<?> reading() {
            return List.of(kind, isUnsigned);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return IntegerKey.decode(value).toString();
        }
    }

    /**
     * {@code BINARY} or {@code UUID}, which a table pads with zeros to {@code fixedLength}; or {@code VARBINARY}, with
     * 0.
     */
    record Binary(String name, int index, int fixedLength) implements KeyColumn {
        /** The binlog leaves the padding out, and without it the key would not match its cell. */
        @Override
        public byte[] fromStream(Row row, int column) {
            byte[] logged = row.bytes(column);
            return logged.length < fixedLength ? Arrays.copyOf(logged, fixedLength) : logged;
        }

        @Override
        public List<?> reading() {
            return List.of(fixedLength);
        }
    }

    /** {@code fixedLength}: it is {@code CHAR}, which an index pads with spaces even where its collation does not. */
    record Text(String name, int index, Collation collation, boolean fixedLength) implements KeyColumn {
        @Override
        public byte[] columnValue(byte[] stored) {
            return collation.toUtf8(stored);
        }

        @Override
        public List<?> reading() {
            return List.of(collation.name());
        }

        @Override
        public String storedLiteral(byte[] stored) {
            return "_" + collation.charset() + " " + hex(stored);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return "_utf8mb4 " + hex(value);
        }

        @Override
        public boolean hasReliableOrder() {
            return collation.padded() || !fixedLength;
        }
    }

    /** A {@code TEXT} or {@code BLOB}, which is read as the short column of its kind is. */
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
        public boolean mayBeLoggedAs(CellFormat format) {
            return format.kind() == CellFormat.Kind.LARGE;
        }

        @Override
        public List<?> reading() {
            return List.of(CellFormat.Kind.LARGE, asShort.reading());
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
    record Day(String name, int index, CellFormat.Kind kind) implements KeyColumn {
        private static final String LONGEST = "0000-00-00 00:00:00.000000";

        @Override
        public byte[] fromScan(ResultSet row, int column) throws SQLException {
            String text = new String(row.getBytes(column), UTF_8);
            return (kind == CellFormat.Kind.DATE ? text : text + LONGEST.substring(text.length())).getBytes(UTF_8);
        }

        @Override
        public boolean mayBeLoggedAs(CellFormat format) {
            return format.kind() == kind;
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            return row.dateText(column).getBytes(UTF_8);
        }

        @Override
        public List<?> reading() {
            return List.of(kind);
        }

        @Override
        public String valueLiteral(byte[] value) {
            return "_utf8mb4 " + hex(value);
        }
    }

    /**
     * A {@code YEAR} or an {@code ENUM}, which is stored as a small number.
     *
     * @param members of an {@code ENUM}, whose value is its member's text
     */
    record Numbered(String name, int index, CellFormat.Kind kind, List<String> members) implements KeyColumn {
        private static final int YEAR_ZERO = 1900;

        @Override
        public String selected() {
            return TableName.quote(name) + " + 0";
        }

        @Override
        public byte[] fromScan(ResultSet row, int column) throws SQLException {
            return IntegerKey.encode(row.getLong(column));
        }

        @Override
        public boolean mayBeLoggedAs(CellFormat format) {
            return format.kind() == kind;
        }

        @Override
        public byte[] fromStream(Row row, int column) {
            long number = row.wholeNumber(column, true).longValue();
            return IntegerKey.encode(kind == CellFormat.Kind.YEAR && number > 0 ? YEAR_ZERO + number : number);
        }

        @Override
        public List<?> reading() {
            return List.of(kind, members);
        }

        /** Number zero is the empty text that a server stores for what is no member. */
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
            return kind == CellFormat.Kind.YEAR ? storedLiteral(value) : "_utf8mb4 " + hex(value);
        }

        /** No index serves a range of an {@code ENUM}. */
        @Override
        public boolean hasReliableOrder() {
            return kind == CellFormat.Kind.YEAR;
        }
    }
}
