package io.bloomgate.daemon.source.debezium;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.google.common.base.Throwables;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.source.binlog.BinlogReader;
import io.bloomgate.daemon.source.connection.BinlogConnection;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.PermanentErrors;
import io.debezium.config.Configuration;
import io.debezium.connector.binlog.BinlogEventMetadataProvider;
import io.debezium.connector.mysql.MySqlConnector;
import io.debezium.connector.mysql.MySqlConnectorConfig;
import io.debezium.connector.mysql.MySqlDatabaseSchema;
import io.debezium.connector.mysql.MySqlOffsetContext;
import io.debezium.connector.mysql.MySqlPartition;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSource;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSourceMetrics;
import io.debezium.connector.mysql.MySqlTaskContext;
import io.debezium.pipeline.ErrorHandler;
import io.debezium.util.Clock;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * Debezium's binlog source, with the daemon's decoder as its deserializer. Debezium sets the client up, logs in, asks
 * for the binlog and reports a broken connection. MySQL's source serves MariaDB too: the two differ in how they handle
 * events, and neither is given one.
 *
 * <p>What Debezium needs only to convert rows or to take snapshots is passed as null.
 */
final class BinlogSource extends MySqlStreamingChangeEventSource {
    /** An idle server sends a heartbeat each second. */
    private static final Duration SILENCE_LIMIT = Duration.ofSeconds(5);

    private final EventDispatcher dispatcher;

    private BinlogSource(
            MySqlConnectorConfig config,
            MySqlTaskContext task,
            MySqlDatabaseSchema schema,
            MySqlStreamingChangeEventSourceMetrics metrics,
            BinaryLogClient client,
            BinlogConnection connection) {
        super(
                config,
                new LentConnection(config, connection.primary()),
                null,
                new ErrorHandler(MySqlConnector.class, config, null, null) {
                    @Override
                    public void setProducerThrowable(Throwable failure) {
                        connection.dispatcher().onStreamFailed(explained(failure));
                    }
                },
                Clock.system(),
                task,
                schema,
                metrics,
                null,
                client);
        dispatcher = connection.dispatcher();
        client.registerLifecycleListener(new BinaryLogClient.AbstractLifecycleListener() {
            /** Debezium reports no failure if the server hangs up before the first event. */
            @Override
            public void onDisconnect(BinaryLogClient closed) {
                dispatcher.onStreamFailed(explained(new EOFException()));
            }
        });
    }

    /** Streams until the dispatcher has ended, and tells it of any failure. */
    static void run(Configuration settings, BinlogConnection connection) {
        try {
            stream(new MySqlConnectorConfig(settings), connection);
        } catch (SQLException | InterruptedException | RuntimeException | Error e) {
            Optional<Refusal> refusal = new PermanentErrors(connection.url()).refusalFor(e);
            connection.dispatcher().onStreamFailed(refusal.isPresent() ? refusal.get() : e);
        }
    }

    private static void stream(MySqlConnectorConfig config, BinlogConnection connection)
            throws SQLException, InterruptedException {
        DatabaseUrl url = connection.url();
        BinaryLogClient client = new BinaryLogClient(url.host(), url.port(), url.user(), url.password());
        MySqlTaskContext task = new MySqlTaskContext(config.getConfig(), config);
        MySqlStreamingChangeEventSourceMetrics metrics = new MySqlStreamingChangeEventSourceMetrics(
                task, null, new BinlogEventMetadataProvider(), Set::of, client);
        // Debezium's source requires a schema. It stays empty, since the dispatcher follows DDL.
        try (MySqlDatabaseSchema schema =
                new MySqlDatabaseSchema(config, null, null, config.schemaNameAdjuster(), false, null, task)) {
            BinlogSource source = new BinlogSource(config, task, schema, metrics, client, connection);
            // After the constructor, which applies Debezium's own TLS settings, and before any login.
            new BinlogTls(url, connection.primary().isEncrypted()).govern(client, SILENCE_LIMIT);
            MySqlOffsetContext offset = MySqlOffsetContext.initial(config);
            offset.setBinlogStartPoint(
                    connection.start().file(), connection.start().offset());
            source.init(offset);
            source.execute(source.new UntilEnded(), new MySqlPartition(config.getLogicalName(), null), offset);
        } finally {
            // Their constructor has started a thread.
            metrics.unregister();
        }
    }

    /**
     * The client gathers an event of 16 MiB or more in memory before it calls its deserializer. So this one does not
     * return after the first event, which is always small, but reads the whole connection.
     */
    @Override
    protected EventDeserializer createEventDeserializer() {
        return new EventDeserializer() {
            @Override
            public Event nextEvent(ByteArrayInputStream wire) throws IOException {
                try {
                    new BinlogReader(dispatcher).read(wire);
                } catch (IOException | InterruptedException | RuntimeException | Error e) {
                    dispatcher.onStreamFailed(explained(e));
                }
                // After any other exception the client would read on.
                throw new EOFException();
            }
        };
    }

    private static Throwable explained(Throwable failure) {
        Throwable cause = Throwables.getRootCause(failure);
        if (cause instanceof ServerException refusal
                && refusal.getErrorCode() == MysqlErrorNumbers.ER_SOURCE_FATAL_ERROR_READING_BINLOG) {
            return new BinlogGapException("The binlog cannot be read: " + cause.getMessage());
        }
        if (cause instanceof SocketTimeoutException) {
            return new IOException("The binlog connection has gone silent.");
        }
        return cause instanceof EOFException ? new IOException("The server closed the binlog connection.") : failure;
    }

    /** Keeps the source running until the dispatcher ends. Only a snapshot would pause it. */
    private final class UntilEnded implements ChangeEventSourceContext {
        @Override
        public boolean isRunning() {
            return !dispatcher.hasEnded();
        }

        @Override
        public boolean isPaused() {
            return false;
        }

        @Override
        public void resumeStreaming() {}

        @Override
        public void waitSnapshotCompletion() {}

        @Override
        public void streamingPaused() {}

        @Override
        public void waitStreamingPaused() {}
    }
}
