package io.bloomgate.daemon.inspect;

import io.bloomgate.daemon.config.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * One of a filter's tables.
 *
 * @param ignored the places in a row, from zero, of the columns whose changes evict nothing
 */
public record Table(TableName name, int columns, KeyColumn key, List<Integer> ignored, List<Cascade> cascades) {
    /** Whether an index begins with the whole key, so that the keys can be read range by range. */
    public boolean isKeyIndexed(Connection connection) throws SQLException {
        String sql = "SELECT 1 FROM information_schema.STATISTICS" + Sql.OF_TABLE
                + " AND COLUMN_NAME = ? AND SEQ_IN_INDEX = 1 AND SUB_PART IS NULL AND INDEX_TYPE = 'BTREE'";
        return !Sql.rows(connection, sql, name.schema(), name.table(), key.name())
                .isEmpty();
    }
}
