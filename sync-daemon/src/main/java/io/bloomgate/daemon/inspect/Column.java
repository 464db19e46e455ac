package io.bloomgate.daemon.inspect;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** A column, as {@code information_schema} describes it. */
record Column(String name, int index, String type, String fullType, String collation, String extra) {
    /** Refuses a table whose row events could not be read. */
    static List<Column> of(Connection connection, TableName table) throws SQLException {
        List<List<String>> rows = Sql.rows(
                connection,
                "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, COLLATION_NAME, EXTRA FROM information_schema.COLUMNS"
                        + Sql.OF_TABLE + " ORDER BY ORDINAL_POSITION",
                table.schema(),
                table.table());
        List<Column> columns = new ArrayList<>();
        for (List<String> row : rows) {
            columns.add(new Column(row.get(0), columns.size(), row.get(1), row.get(2), row.get(3), row.get(4)));
            if (row.get(2).matches(".*\\(\\d\\).*mariadb-5\\.3.*")) {
                throw new Refusal(table + "." + row.get(0)
                        + " is a time in MariaDB 5.3's format, which cannot be read from the binlog."
                        + " With mysql56_temporal_format=ON, run ALTER TABLE " + table.quoted() + " FORCE.");
            }
        }
        return columns;
    }

    /** Column names ignore letter case on every server. */
    boolean isNamed(String other) {
        return name.equalsIgnoreCase(other);
    }
}
