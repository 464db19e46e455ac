package io.bloomgate.daemon.stream.debezium;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.inspect.KeyColumn;
import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Sql;
import io.bloomgate.daemon.inspect.Table;
import io.debezium.relational.Tables;
import io.debezium.relational.ddl.DdlParser;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Gives Debezium each table as its key columns among placeholders. Its parser rejects some real definitions, such as
 * one with an {@code INET6} column, and would then drop every row of the table.
 */
public final class KeyOnlySchema extends AbstractSchemaHistory {
    static final String DDL_SETTING = CONFIGURATION_FIELD_PREFIX_STRING + "definitions";

    static String ddl(Primary primary, List<Table> tables) throws SQLException {
        Map<TableName, Map<Integer, String>> columns = new LinkedHashMap<>();
        for (Table table : tables) {
            Map<Integer, String> own = columns.computeIfAbsent(table.name(), name -> new TreeMap<>());
            IntStream.range(0, table.columns()).forEach(at -> own.putIfAbsent(at, "`not a key " + at + "` BLOB"));
            for (String definition : definition(primary, table.name(), table.key())) {
                own.put(table.key().index(), definition);
            }
        }
        return columns.entrySet().stream()
                .map(table -> "CREATE TABLE " + table.getKey().quoted() + " ("
                        + String.join(", ", table.getValue().values()) + ");")
                .collect(Collectors.joining("\n"));
    }

    /** Empty if DDL has just removed the column, which the stream will then come to. */
    private static List<String> definition(Primary primary, TableName table, KeyColumn key) throws SQLException {
        return Sql.rows(
                        primary.connection(),
                        "SELECT CONCAT_WS(' CHARACTER SET ', COLUMN_TYPE, CHARACTER_SET_NAME) FROM"
                                + " information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ?",
                        table.schema(),
                        table.table(),
                        key.name())
                .stream()
                .map(type -> TableName.quote(key.name()) + " " + type.get(0))
                .toList();
    }

    @Override
    public void recover(Map<Map<String, ?>, Map<String, ?>> offsets, Tables schema, DdlParser parser) {
        parser.parse(config.getString(DDL_SETTING, ""), schema);
    }

    @Override
    public boolean exists() {
        return true;
    }

    @Override
    public boolean storageExists() {
        return true;
    }

    /** DDL never reaches Debezium: it restarts the engine. */
    @Override
    protected void storeRecord(HistoryRecord record) {}

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {}
}
