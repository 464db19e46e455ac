package io.bloomgate.daemon.source.debezium;

import io.debezium.relational.Tables;
import io.debezium.relational.ddl.DdlParser;
import io.debezium.relational.history.AbstractSchemaHistory;
import io.debezium.relational.history.HistoryRecord;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Tells Debezium that it knows the tables already. It decodes no row, and its parser rejects some real schemaTracker.
 */
public final class NoSchema extends AbstractSchemaHistory {
    /** Debezium calls this on its streaming thread before that connects, which makes it the moment to attach. */
    @Override
    public void recover(Map<Map<String, ?>, Map<String, ?>> offsets, Tables schema, DdlParser parser) {
        DebeziumStream.named(config.getString(NAME)).attach();
    }

    @Override
    public boolean exists() {
        return true;
    }

    @Override
    public boolean storageExists() {
        return true;
    }

    @Override
    protected void storeRecord(HistoryRecord record) {}

    @Override
    protected void recoverRecords(Consumer<HistoryRecord> records) {}
}
