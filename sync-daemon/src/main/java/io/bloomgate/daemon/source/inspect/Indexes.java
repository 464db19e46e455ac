package io.bloomgate.daemon.source.inspect;

import io.bloomgate.daemon.config.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The indexes of one table that can serve a range or a look-up. */
public record Indexes(List<Index> all) {
    /** {@code columns}: in lower case, as far as each is indexed whole. */
    record Index(String first, List<String> columns, int allColumns, boolean isUnique) {}

    public static Indexes of(Connection connection, TableName table) throws SQLException {
        Map<String, List<List<String>>> byName = Sql.rows(
                        connection,
                        "SELECT INDEX_NAME, COLUMN_NAME, SUB_PART, NON_UNIQUE FROM information_schema.STATISTICS"
                                + Sql.OF_TABLE + " AND INDEX_TYPE = 'BTREE' ORDER BY SEQ_IN_INDEX",
                        table.schema(),
                        table.table())
                .stream()
                .collect(Collectors.groupingBy(row -> row.get(0)));
        return new Indexes(byName.values().stream()
                .map(rows -> new Index(
                        rows.get(0).get(1),
                        lowerCase(rows.stream()
                                .takeWhile(row -> row.get(2).isEmpty())
                                .map(row -> row.get(1))
                                .toList()),
                        rows.size(),
                        rows.get(0).get(3).equals("0")))
                .toList());
    }

    /** The columns in the order of an index that begins with all of them, if one does. */
    public Optional<List<String>> orderOf(List<String> columns) {
        Set<String> wanted = Set.copyOf(lowerCase(columns));
        return all.stream()
                .map(index ->
                        index.columns().subList(0, Math.min(index.columns().size(), wanted.size())))
                .filter(first -> wanted.equals(Set.copyOf(first)))
                .findFirst();
    }

    /** Whether an index begins with any of them, or with a prefix of one, which narrows a look-up down. */
    boolean beginWithOneOf(List<String> columns) {
        return all.stream().anyMatch(index -> columns.stream().anyMatch(index.first()::equalsIgnoreCase));
    }

    /** Whether no two rows can agree in all these columns. */
    public boolean areUnique(List<String> columns) {
        return all.stream()
                .anyMatch(index -> index.isUnique()
                        && index.allColumns() == index.columns().size()
                        && lowerCase(columns).containsAll(index.columns()));
    }

    private static List<String> lowerCase(List<String> names) {
        return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    }
}
