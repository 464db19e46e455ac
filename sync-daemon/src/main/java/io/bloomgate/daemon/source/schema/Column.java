package io.bloomgate.daemon.source.schema;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A column, as {@code information_schema} describes it.
 *
 * @param index its index in a row, from zero, counting columns that the account cannot see
 * @param expression the expression of a generated column; otherwise empty
 */
public record Column(
        String name,
        int index,
        String type,
        String fullType,
        String collation,
        String extra,
        String expression,
        boolean isNullable) {
    /** In each list, a type can hold all values of the types before it. */
    private static final List<List<String>> WIDENING = List.of(
            KeyTypes.INTEGERS,
            List.of("tinytext", "text", "mediumtext", "longtext"),
            List.of("tinyblob", "blob", "mediumblob", "longblob"));

    private static final Pattern MEMBER = Pattern.compile("(?s)'((?:[^'\\\\]++|''|\\\\.)*+)'");
    private static final Pattern ESCAPE = Pattern.compile("(?s)''|\\\\.");

    /** Saves memory where thousands of shards have the same columns. */
    private static final Interner<List<Column>> INTERNER = Interners.newWeakInterner();

    /** Reads a table's columns, and refuses a table whose row events could not be decoded. */
    static List<Column> of(Connection connection, TableName table) throws SQLException {
        List<List<String>> rows = Sql.rows(
                connection,
                "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COLLATION_NAME, EXTRA, ORDINAL_POSITION,"
                        + " GENERATION_EXPRESSION, IS_NULLABLE FROM information_schema.COLUMNS"
                        + Sql.OF_TABLE + " ORDER BY ORDINAL_POSITION",
                table.schema(),
                table.table());
        List<Column> columns = new ArrayList<>();
        for (List<String> row : rows) {
            columns.add(new Column(
                    row.get(0),
                    Integer.parseInt(row.get(5)) - 1,
                    row.get(1),
                    row.get(2),
                    row.get(3),
                    row.get(4),
                    row.get(6),
                    row.get(7).equals("YES")));
            if (row.get(2).matches(".*\\(\\d\\).*mariadb-5\\.3.*")) {
                throw new Refusal(table + "." + row.get(0)
                        + " is a time in MariaDB 5.3's format, which cannot be read from the binlog."
                        + " With mysql56_temporal_format=ON, run ALTER TABLE " + table.quoted() + " FORCE.");
            }
        }
        return INTERNER.intern(List.copyOf(columns));
    }

    /** Column names ignore letter case on every server. */
    static Optional<Column> named(List<Column> columns, String name) {
        return columns.stream()
                .filter(column -> column.name.equalsIgnoreCase(name))
                .findFirst();
    }

    /** Returns true if the column holds the time at which a system-versioned row was deleted or superseded. */
    boolean isRowEnd() {
        return expression.equals("ROW END");
    }

    public boolean isGenerated() {
        return !expression.isEmpty();
    }

    /** Returns an {@code ENUM}'s members, in order. */
    List<String> members() {
        return MEMBER.matcher(fullType)
                .results()
                .map(member -> ESCAPE.matcher(member.group(1))
                        .replaceAll(escape -> Matcher.quoteReplacement(
                                unescaped(escape.group().charAt(1)))))
                .toList();
    }

    private static String unescaped(char escaped) {
        return switch (escaped) {
            case '0' -> "\0";
            case 'n' -> "\n";
            case 'r' -> "\r";
            default -> String.valueOf(escaped);
        };
    }

    boolean isVirtual() {
        return extra.contains("VIRTUAL");
    }

    String describedIn(TableName table) {
        return table + "." + name + " is " + (fullType + " " + collation).strip();
    }

    boolean isUnsigned() {
        return fullType.contains("unsigned");
    }

    /** Returns true if no stored value changes when DDL turns this definition into the next. */
    public boolean keepsValuesAs(Column next) {
        return (fullType.equals(next.fullType) || widensTo(next))
                && collation.equals(next.collation)
                && expression.equals(next.expression)
                && (next.isNullable || !isNullable)
                // Adding AUTO_INCREMENT renumbers the rows that hold zero.
                && (extra.contains("auto_increment") || !next.extra.contains("auto_increment"));
    }

    private boolean widensTo(Column next) {
        if (type.equals("enum") || type.equals("set")) {
            return next.fullType.startsWith(fullType.substring(0, fullType.length() - 1) + ",");
        }
        if (fullType.matches("var(char|binary)\\(\\d+\\)") && next.fullType.matches(type + "\\(\\d+\\)")) {
            return length() <= next.length();
        }
        return isUnsigned() == next.isUnsigned()
                && WIDENING.stream()
                        .anyMatch(types -> types.contains(type) && types.indexOf(type) <= types.indexOf(next.type));
    }

    /** Returns the length in a type such as {@code varchar(20)}. */
    int length() {
        return Integer.parseInt(fullType.replaceAll("\\D", ""));
    }
}
