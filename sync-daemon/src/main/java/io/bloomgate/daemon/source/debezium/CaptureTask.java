package io.bloomgate.daemon.source.debezium;

import io.bloomgate.daemon.source.connection.BinlogConnection;
import io.bloomgate.daemon.source.connection.ChangeQueue;
import io.bloomgate.daemon.threads.Workers;
import io.debezium.config.Configuration;
import io.debezium.connector.mysql.Module;
import io.debezium.connector.mysql.MySqlConnector;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/**
 * The engine's task, for MySQL and MariaDB alike. It runs a {@link BinlogSource}, and each of its records is a batch of
 * the changes that have come of it.
 *
 * <p>The engine makes a task by its class's name, and can give it only strings. So the first record is the task itself,
 * and the handler answers by calling {@link #capture}. The engine polls and handles on one thread.
 */
public final class CaptureTask extends SourceTask {
    /** Debezium's connector, with this task in place of the stock one, which has no hook for another source. */
    public static final class Connector extends MySqlConnector {
        @Override
        public Class<CaptureTask> taskClass() {
            return CaptureTask.class;
        }

        /** The daemon has just checked the server itself, so Debezium need not log in to test it. */
        @Override
        protected void validateConnection(Map<String, ConfigValue> values, Configuration settings) {}
    }

    private Configuration settings = Configuration.empty();
    private @Nullable ChangeQueue changes;

    @Override
    public String version() {
        return Module.version();
    }

    @Override
    public void start(Map<String, String> properties) {
        settings = Configuration.from(properties);
    }

    void capture(BinlogConnection connection) {
        changes = connection.changes();
        new Workers().start(() -> BinlogSource.run(settings, connection));
    }

    /** Debezium's own queue is not used, since a fence could not wake it while it sleeps to fill a batch. */
    @Override
    public List<SourceRecord> poll() throws InterruptedException {
        Object value = changes == null ? this : changes.take();
        return List.of(new SourceRecord(null, null, null, null, value));
    }

    /** The source stops with its dispatcher, which the engine's end always ends. */
    @Override
    public void stop() {}
}
