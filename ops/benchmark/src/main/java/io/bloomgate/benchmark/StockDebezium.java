package io.bloomgate.benchmark;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Loopback;
import io.debezium.connector.mariadb.MariaDbConnector;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.relational.history.MemorySchemaHistory;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;
import org.awaitility.Awaitility;

/** Embedded Debezium in this JVM, streaming the table's changes to a handler. */
final class StockDebezium implements Closeable {
    private final DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine;
    private final AtomicLong rows = new AtomicLong();

    /** Returns once rows flow. Updates one to find out. */
    StockDebezium(PostTable table, Map<String, String> overrides, Consumer<SourceRecord> handler) {
        Properties settings = new Properties();
        settings.put("name", "stock");
        settings.put("topic.prefix", "stock");
        settings.put("connector.class", MariaDbConnector.class.getName());
        settings.put("database.hostname", Loopback.HOST);
        settings.put("database.port", String.valueOf(table.database().port()));
        settings.put("database.user", Database.USER);
        settings.put("database.password", Database.PASSWORD);
        settings.put("database.server.id", "100000");
        settings.put("database.ssl.mode", "disable");
        settings.put("table.include.list", "bench.posts");
        settings.put("include.schema.changes", "false");
        settings.put("snapshot.mode", "no_data");
        settings.put("snapshot.locking.mode", "none");
        settings.put("offset.storage", MemoryOffsetBackingStore.class.getName());
        settings.put("schema.history.internal", MemorySchemaHistory.class.getName());
        settings.putAll(overrides);
        engine = DebeziumEngine.create(Connect.class)
                .using(settings)
                .notifying((batch, committer) -> {
                    batch.forEach(event -> handler.accept(event.value()));
                    rows.addAndGet(batch.size());
                    committer.markBatchFinished();
                })
                .build();
        new Thread(engine, "debezium").start();
        Awaitility.await("Debezium streams")
                .atMost(Duration.ofMinutes(1))
                .until(() -> rows() > 0 || !table.updateAnyRow());
    }

    long rows() {
        return rows.get();
    }

    @Override
    public void close() throws IOException {
        engine.close();
    }
}
