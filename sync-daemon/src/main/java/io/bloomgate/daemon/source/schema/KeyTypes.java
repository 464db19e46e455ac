package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.keys.Collation;
import io.bloomgate.daemon.source.keys.CollationProbe;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.UnusableKeyException;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.format.KeyEncoding;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks one column of a filter's key in each of its tables, and finds the one encoding that suits them all. It refuses
 * a type that cannot be a key, and tables that would compare keys differently.
 */
final class KeyTypes {
    /** The integer types, narrowest first. */
    static final List<String> INTEGERS = List.of("tinyint", "smallint", "mediumint", "int", "bigint");

    private static final int UUID_BYTES = 16;

    private final PrimaryConnection primary;
    private @Nullable String firstColumn;
    /** What all tables must agree on. Unlike {@link #encoding}, it leaves out padding and whether text holds UUIDs. */
    private KeyEncoding baseEncoding = KeyEncoding.EXACT;

    private @Nullable Collation collation;
    private boolean padded;
    private boolean holdsUuids = true;

    KeyTypes(PrimaryConnection primary) {
        this.primary = primary;
    }

    KeyColumn accept(TableName table, Column column) throws SQLException {
        String described = column.describedIn(table);
        if (column.isVirtual()) {
            throw new UnusableKeyException(
                    table + "." + column.name() + " is a virtual column, which the binlog may lack. Make it STORED.");
        }
        KeyEncoding before = baseEncoding;
        KeyColumn key = keyColumn(column, described);
        if (firstColumn != null && !baseEncoding.equals(before)) {
            throw new UnusableKeyException(
                    firstColumn + ", but " + described + ". The tables of a filter must compare keys alike: give"
                            + " the columns one type and collation.");
        }
        firstColumn = firstColumn == null ? described : firstColumn;
        return key;
    }

    private KeyColumn keyColumn(Column column, String described) throws SQLException {
        KeyColumn stored = asStored(column)
                .orElseThrow(() -> new UnusableKeyException(
                        described + ", which is not supported as a key. Use an integer, DECIMAL(n,0), text,"
                                + " bytes, ENUM, UUID, DATE, DATETIME or YEAR column; a STORED generated column of such a type will"
                                + " do. Or set the filter's gate=false."));
        if (column.type().matches(".*(char|text)|enum")) {
            return text(column, described);
        }
        baseEncoding = switch (column.type()) {
            case "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> KeyEncoding.VARBINARY;
            case "date" -> KeyEncoding.DATE;
            case "datetime" -> KeyEncoding.DATE_TIME;
            case "year" -> KeyEncoding.YEAR;
            case "binary" -> column.length() == UUID_BYTES ? KeyEncoding.BINARY_16 : KeyEncoding.BINARY;
            case "uuid" -> KeyEncoding.UUID;
            default -> KeyEncoding.INTEGER;
        };
        return stored;
    }

    /**
     * Returns a reader of the column's stored bytes, which ignores collations. It is empty for a type that cannot be a
     * key.
     */
    static Optional<KeyColumn> asStored(Column column) {
        boolean isDecimal = column.fullType().matches("decimal\\(\\d+,0\\).*");
        if (isDecimal || INTEGERS.contains(column.type())) {
            return Optional.of(new KeyColumn.WholeNumber(
                    column.name(),
                    column.index(),
                    isDecimal ? CellFormat.Kind.WHOLE_DECIMAL : CellFormat.Kind.INTEGER,
                    column.isUnsigned(),
                    isDecimal || (column.type().equals("bigint") && column.isUnsigned())));
        }
        // MariaDB logs its compressed columns and its old kind of time in forms of their own.
        return switch (!column.type().equals("enum") && column.fullType().matches(".*(COMPRESSED|mariadb-5).*")
                ? ""
                : column.type()) {
            case "tinytext", "text", "mediumtext", "longtext", "tinyblob", "blob", "mediumblob", "longblob" ->
                binary(column, 0).map(KeyColumn.Large::new);
            case "date" ->
                Optional.of(new KeyColumn.DateOrDateTime(column.name(), column.index(), CellFormat.Kind.DATE));
            case "datetime" ->
                Optional.of(new KeyColumn.DateOrDateTime(column.name(), column.index(), CellFormat.Kind.DATE_TIME));
            case "year" ->
                numbered(column, CellFormat.Kind.YEAR, List.of())
                        .filter(year -> !column.fullType().equals("year(2)"));
            case "enum" -> numbered(column, CellFormat.Kind.ENUM, column.members());
            case "char", "varchar", "varbinary" -> binary(column, 0);
            case "binary" -> binary(column, column.length());
            case "uuid" -> binary(column, UUID_BYTES);
            default -> Optional.empty();
        };
    }

    private static Optional<KeyColumn> numbered(Column column, CellFormat.Kind kind, List<String> members) {
        return Optional.of(new KeyColumn.Numbered(column.name(), column.index(), kind, members));
    }

    private static Optional<KeyColumn> binary(Column column, int fixedLength) {
        return Optional.of(new KeyColumn.Binary(column.name(), column.index(), fixedLength));
    }

    private KeyColumn text(Column column, String described) throws SQLException {
        Collation learned;
        try {
            learned = CollationProbe.learn(primary.connection(), column.collation());
        } catch (UnusableKeyException e) {
            throw new UnusableKeyException(described + ", a collation that is not supported: " + e.getMessage()
                    + ". Convert the column to another, such as utf8mb4_unicode_520_ci or utf8mb4_bin.");
        }
        boolean fixedLength = column.type().equals("char");
        collation = learned;
        padded |= learned.padded() || fixedLength;
        holdsUuids &= column.fullType().endsWith("(36)");
        baseEncoding = KeyEncoding.text(learned.weights(), false, false);
        if (column.type().equals("enum")) {
            // information_schema shows a character beyond the Basic Multilingual Plane as a question mark.
            if (column.fullType().contains("?")) {
                throw new UnusableKeyException(
                        described
                                + ". The server lists a member with a question mark, which may stand for another character. Use a VARCHAR.");
            }
            return asStored(column).orElseThrow();
        }
        KeyColumn text = new KeyColumn.Text(column.name(), column.index(), learned, fixedLength);
        return column.type().endsWith("text") ? new KeyColumn.Large(text) : text;
    }

    KeyEncoding encoding() {
        return collation == null ? baseEncoding : KeyEncoding.text(collation.weights(), padded, holdsUuids);
    }
}
