package io.bloomgate.daemon.source.debezium;

import io.debezium.config.Configuration;
import io.debezium.connector.mariadb.MariaDbConnector;
import io.debezium.connector.mariadb.MariaDbConnectorTask;
import io.debezium.connector.mariadb.MariaDbOffsetContext;
import io.debezium.connector.mariadb.MariaDbPartition;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.spi.OffsetContext;
import io.debezium.pipeline.spi.Offsets;
import io.debezium.pipeline.spi.Partition;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Debezium's connector, with a task that takes its position from a {@link DebeziumStream} and lets it attach. */
public final class TappedMariaDbConnector extends MariaDbConnector {
    @Override
    public Class<Task> taskClass() {
        return Task.class;
    }

    /** Made by the engine. */
    public static final class Task extends MariaDbConnectorTask {
        private @Nullable DebeziumStream stream;

        @Override
        public ChangeEventSourceCoordinator<MariaDbPartition, MariaDbOffsetContext> start(Configuration config) {
            DebeziumStream own = DebeziumStream.named(config.getString("name"));
            stream = own;
            return own.started(super.start(config));
        }

        @Override
        protected Offsets<MariaDbPartition, MariaDbOffsetContext> getPreviousOffsets(
                Partition.Provider<MariaDbPartition> partitions, OffsetContext.Loader<MariaDbOffsetContext> loader) {
            return Objects.requireNonNull(stream).offsets(partitions, loader);
        }
    }
}
