package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalInt;

/**
 * The columns in a table's row events. After those that {@code information_schema} lists, MariaDB logs hidden ones: the
 * two times of system versioning, unless the table declares them, and then a hash for each long unique index.
 *
 * @param columns how many columns a row event has
 * @param rowEnd in a system-versioned table, the index of the column that a delete sets
 */
public record RowLayout(int columns, OptionalInt rowEnd) {
    static RowLayout of(PrimaryConnection primary, TableName table, List<Column> listed) throws SQLException {
        int columns = listed.get(listed.size() - 1).index() + 1;
        if (!primary.server().mariaDb()) {
            return new RowLayout(columns, OptionalInt.empty());
        }
        OptionalInt rowEnd =
                listed.stream().filter(Column::isRowEnd).mapToInt(Column::index).findFirst();
        if (rowEnd.isEmpty() && count(primary, table, "*", "TABLES", "TABLE_TYPE = 'SYSTEM VERSIONED'") > 0) {
            columns += 2;
            rowEnd = OptionalInt.of(columns - 1);
        }
        int hashes = count(primary, table, "DISTINCT INDEX_NAME", "STATISTICS", "INDEX_TYPE = 'HASH'");
        return new RowLayout(columns + hashes, rowEnd);
    }

    private static int count(PrimaryConnection primary, TableName table, String what, String view, String condition)
            throws SQLException {
        String count = "COUNT(" + what + ") FROM information_schema." + view + Sql.OF_TABLE + " AND " + condition;
        return Integer.parseInt(Sql.selectOne(primary.connection(), count, table.schema(), table.table())
                .get(0));
    }
}
