package io.bloomgate.daemon.source.debezium;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.source.connection.BinlogConnection;
import io.bloomgate.daemon.source.connection.ChangeQueue;
import io.bloomgate.daemon.threads.Workers;
import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.StopEngineException;
import io.debezium.relational.history.MemorySchemaHistory;
import java.security.SecureRandom;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.UUID;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/**
 * One run of Debezium's embedded engine, for one binlog connection. The engine polls a {@link CaptureTask}, and gives
 * its records to the handler here, which applies them to the filters.
 *
 * <p>The handler commits no offset. A position is of use only with the bits that were built up to it, so each filter
 * stores its checkpoint with those in Redis, and the daemon tells each new engine where to start.
 */
public final class DebeziumStream implements DebeziumEngine.ChangeConsumer<ChangeEvent<SourceRecord, SourceRecord>> {
    private final BinlogConnection connection;

    private DebeziumStream(BinlogConnection connection) {
        this.connection = connection;
    }

    /** Returns at once. The engine stops by itself when the connection's dispatcher has ended. */
    public static void open(BinlogConnection connection) {
        DebeziumEngine<?> engine = DebeziumEngine.create(Connect.class)
                .using(settings(connection.url()))
                .notifying(new DebeziumStream(connection))
                .using((success, message, failure) -> connection
                        .dispatcher()
                        .fail(Objects.requireNonNullElseGet(failure, () -> new IllegalStateException(message))))
                .build();
        new Workers().start(engine::run);
    }

    @Override
    public void handleBatch(
            List<ChangeEvent<SourceRecord, SourceRecord>> records,
            DebeziumEngine.RecordCommitter<ChangeEvent<SourceRecord, SourceRecord>> committer)
            throws InterruptedException {
        for (ChangeEvent<SourceRecord, SourceRecord> record : records) {
            Object value = record.value().value();
            if (value instanceof CaptureTask task) {
                task.capture(connection);
            } else {
                ((ChangeQueue.Batch) value).apply();
            }
        }
        if (connection.dispatcher().hasEnded()) {
            throw new StopEngineException("The session has ended.");
        }
    }

    /** The password is not among them, since {@link BinlogSource} gives it to the binlog client itself. */
    private static Properties settings(DatabaseUrl url) {
        // Debezium registers a JMX bean under this name, and waits if an engine that is still stopping has it.
        String name = "bloomgate-" + UUID.randomUUID();
        Properties settings = new Properties();
        settings.put("name", name);
        settings.put("topic.prefix", name);
        settings.put("connector.class", CaptureTask.Connector.class.getName());
        settings.put("record.processing.threads", "1");
        settings.put("offset.storage", MemoryOffsetBackingStore.class.getName());
        settings.put("schema.history.internal", MemorySchemaHistory.class.getName());

        settings.put("database.hostname", url.host());
        settings.put("database.port", String.valueOf(url.port()));
        settings.put("database.user", url.user());
        // Two clients with one id would push each other off the server.
        settings.put("database.server.id", String.valueOf(new SecureRandom().nextInt(1 << 30, Integer.MAX_VALUE)));
        settings.put("connect.timeout.ms", "10000");
        // The lent connection has a limit of its own, and this one would start a timer thread.
        settings.put("database.query.timeout.ms", "0");

        // The client's own reconnection can skip rows. The interval still sets the server's heartbeat, at 80 % of it.
        settings.put("connect.keep.alive", "false");
        settings.put("connect.keep.alive.interval.ms", "1250");
        return settings;
    }
}
