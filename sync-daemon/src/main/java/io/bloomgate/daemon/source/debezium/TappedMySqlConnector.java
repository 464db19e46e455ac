package io.bloomgate.daemon.source.debezium;

import io.debezium.config.Configuration;
import io.debezium.connector.mysql.MySqlConnector;
import io.debezium.connector.mysql.MySqlConnectorTask;
import io.debezium.connector.mysql.MySqlOffsetContext;
import io.debezium.connector.mysql.MySqlPartition;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.spi.OffsetContext;
import io.debezium.pipeline.spi.Offsets;
import io.debezium.pipeline.spi.Partition;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Debezium's connector, with a task that takes its position from a {@link DebeziumStream} and lets it attach. */
public final class TappedMySqlConnector extends MySqlConnector {
    @Override
    public Class<Task> taskClass() {
        return Task.class;
    }

    /** Made by the engine. */
    public static final class Task extends MySqlConnectorTask {
        private @Nullable DebeziumStream stream;

        @Override
        public ChangeEventSourceCoordinator<MySqlPartition, MySqlOffsetContext> start(Configuration config) {
            DebeziumStream own = DebeziumStream.named(config.getString("name"));
            stream = own;
            return own.started(super.start(config));
        }

        @Override
        protected Offsets<MySqlPartition, MySqlOffsetContext> getPreviousOffsets(
                Partition.Provider<MySqlPartition> partitions, OffsetContext.Loader<MySqlOffsetContext> loader) {
            return Objects.requireNonNull(stream).offsets(partitions, loader);
        }
    }
}
