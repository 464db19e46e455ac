package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The B-tree indexes of one table, which can serve a range or a look-up.
 *
 * @param all the indexes that queries may use
 * @param hidden the indexes that they may not: MariaDB's ignored ones, and MySQL's invisible ones
 */
public record Indexes(List<Index> all, List<Index> hidden) {
    /** A server runs at most one of the comments. MariaDB 10.5 can hide no index. */
    private static final String IS_HIDDEN = "FALSE /*M!100600 OR `IGNORED` = 'YES' */ /*!80000 OR IS_VISIBLE = 'NO' */";

    /**
     * One index.
     *
     * @param first the name of its first column
     * @param columns its leading columns in lower case, up to the first of which only a prefix is indexed
     * @param allColumns how many columns it has in all
     */
    record Index(String name, String first, List<String> columns, int allColumns, boolean isUnique) {
        /** An index on only a prefix of the column counts too, since it still narrows a look-up. */
        boolean beginsWithOneOf(List<String> wanted) {
            return wanted.stream().anyMatch(first::equalsIgnoreCase);
        }
    }

    public static Indexes of(Connection connection, TableName table) throws SQLException {
        Map<String, List<List<String>>> byName = Sql.rows(
                        connection,
                        "SELECT INDEX_NAME, COLUMN_NAME, SUB_PART, NON_UNIQUE, " + IS_HIDDEN
                                + " FROM information_schema.STATISTICS" + Sql.OF_TABLE
                                + " AND INDEX_TYPE = 'BTREE' ORDER BY SEQ_IN_INDEX",
                        table.schema(),
                        table.table())
                .stream()
                .collect(Collectors.groupingBy(row -> row.get(0)));
        List<Index> usable = new ArrayList<>();
        List<Index> hidden = new ArrayList<>();
        byName.values().forEach(rows -> (rows.get(0).get(4).equals("0") ? usable : hidden).add(index(rows)));
        return new Indexes(usable, hidden);
    }

    private static Index index(List<List<String>> rows) {
        List<String> whole = rows.stream()
                .takeWhile(row -> row.get(2).isEmpty())
                .map(row -> row.get(1))
                .toList();
        List<String> first = rows.get(0);
        return new Index(
                first.get(0),
                first.get(1),
                lowerCase(whole),
                rows.size(),
                first.get(3).equals("0"));
    }

    /** If an index begins with exactly these columns, returns them in its order. */
    public Optional<List<String>> orderOf(List<String> columns) {
        Set<String> wanted = Set.copyOf(lowerCase(columns));
        return all.stream()
                .map(index ->
                        index.columns().subList(0, Math.min(index.columns().size(), wanted.size())))
                .filter(first -> wanted.equals(Set.copyOf(first)))
                .findFirst();
    }

    boolean beginWithOneOf(List<String> columns) {
        return all.stream().anyMatch(index -> index.beginsWithOneOf(columns));
    }

    /** Returns the name of a hidden index that begins with one of these columns. */
    Optional<String> hiddenOn(List<String> columns) {
        return hidden.stream()
                .filter(index -> index.beginsWithOneOf(columns))
                .map(Index::name)
                .findFirst();
    }

    /** Returns true if a unique index ensures that no two rows agree in all these columns. */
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
