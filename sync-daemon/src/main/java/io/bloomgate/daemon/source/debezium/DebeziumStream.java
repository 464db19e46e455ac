package io.bloomgate.daemon.source.debezium;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.BinlogReader;
import io.bloomgate.daemon.source.connection.BinlogConnection;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.PermanentErrors;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.spi.OffsetContext;
import io.debezium.pipeline.spi.Offsets;
import io.debezium.pipeline.spi.Partition;
import java.io.EOFException;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of the embedded engine. Debezium checks the server, logs in, and asks for the binlog from a given position.
 * The events then go through a {@link BinlogReader} to the {@link EventDispatcher}, and not to Debezium's handlers.
 * Those hold each row whole in memory, drop some changes in silence, and would have to be restarted at each change of a
 * table.
 */
public final class DebeziumStream implements BinlogConnection {
    private static final Logger LOG = LoggerFactory.getLogger(DebeziumStream.class);
    /** Debezium makes its task by class name, so the task finds its stream here, by the connector's name. */
    private static final Map<String, DebeziumStream> RUNNING = new ConcurrentHashMap<>();

    /** An idle server sends a heartbeat each second. */
    private static final Duration SILENCE_LIMIT = Duration.ofSeconds(5);

    private static final String CLOSED = "The server closed the binlog connection.";

    private final String name = "bloomgate-" + UUID.randomUUID();
    private final BinlogPosition start;
    private final EventDispatcher dispatcher;
    private final BinlogTls tls;
    private final DebeziumEngine<?> engine;
    private final CompletableFuture<Void> closable = new CompletableFuture<>();
    private final CompletableFuture<ChangeEventSourceCoordinator<?, ?>> started = new CompletableFuture<>();

    public DebeziumStream(DatabaseUrl url, PrimaryConnection primary, BinlogPosition start, EventDispatcher dispatcher)
            throws SQLException {
        this.start = start;
        this.dispatcher = dispatcher;
        tls = new BinlogTls(url, primary.isEncrypted());
        engine = DebeziumEngine.create(Connect.class)
                .using(EngineSettings.of(name, url, tls, primary))
                .using(new DebeziumEngine.ConnectorCallback() {
                    @Override
                    public void pollingStarted() {
                        closable.complete(null);
                    }
                })
                .using((success, message, failure) -> {
                    RUNNING.remove(name);
                    started.cancel(false);
                    Throwable cause = failure == null ? new IllegalStateException(message) : failure;
                    new PermanentErrors(url)
                            .refusalFor(cause)
                            .ifPresentOrElse(dispatcher::fail, () -> dispatcher.fail(cause));
                })
                // No row reaches the engine.
                .notifying((records, committer) -> {})
                .build();
        RUNNING.put(name, this);
        inBackground("bloomgate-debezium", engine);
    }

    static DebeziumStream named(String name) {
        return Objects.requireNonNull(RUNNING.get(name));
    }

    <P extends Partition, O extends OffsetContext> Offsets<P, O> offsets(
            Partition.Provider<P> partitions, OffsetContext.Loader<O> loader) {
        return Offsets.of(
                partitions.getPartitions().iterator().next(),
                loader.load(Map.of("file", start.file(), "pos", start.offset())));
    }

    /** The coordinator's own thread is running by now, and waits for this in {@link #attach}. */
    <C extends ChangeEventSourceCoordinator<?, ?>> C started(C coordinator) {
        started.complete(coordinator);
        return coordinator;
    }

    /**
     * Debezium has no hook for raw events, so this reaches for its binlog client. It runs on the thread that goes on to
     * connect that client, so no login can come before the TLS rules and the password's guard.
     */
    void attach() {
        ChangeEventSourceCoordinator<?, ?> coordinator = started.join();
        Object factory = field(ChangeEventSourceCoordinator.class, "changeEventSourceFactory", coordinator);
        BinaryLogClient client = (BinaryLogClient) field(factory.getClass(), "binaryLogClient", factory);
        tls.govern(client, SILENCE_LIMIT);
        client.registerLifecycleListener(new Lifecycle());
    }

    private static Object field(Class<?> type, String name, Object owner) {
        try {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of Debezium has no " + type.getSimpleName() + "." + name, e);
        }
    }

    /** Does not wait: the engine cannot be stopped while it starts, and a dead socket can hold it up for long. */
    @Override
    public void close() {
        closable.thenRun(() -> inBackground("bloomgate-debezium-close", () -> {
            try {
                engine.close();
            } catch (IOException | IllegalStateException e) {
                LOG.debug("The engine had stopped already.", e);
            }
        }));
    }

    private static void inBackground(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.setContextClassLoader(DebeziumStream.class.getClassLoader());
        thread.start();
    }

    private void fail(Throwable failure) {
        if (failure instanceof ServerException refusal
                && refusal.getErrorCode() == MysqlErrorNumbers.ER_SOURCE_FATAL_ERROR_READING_BINLOG) {
            dispatcher.fail(new BinlogGapException("The binlog cannot be read: " + failure.getMessage()));
        } else if (failure instanceof SocketTimeoutException) {
            dispatcher.fail(new IOException("The binlog connection has gone silent."));
        } else if (failure instanceof EOFException) {
            dispatcher.fail(new IOException(CLOSED));
        } else {
            dispatcher.fail(failure);
        }
    }

    /** The client asks this for the first event. It reads them all, or the client would gather a large one whole. */
    private final class WholeConnection extends EventDeserializer {
        @Override
        public Event nextEvent(ByteArrayInputStream wire) throws IOException {
            try {
                new BinlogReader(dispatcher).read(wire);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                fail(e);
            } catch (IOException | RuntimeException | Error e) {
                fail(e);
            }
            // After any other exception the client would read on.
            throw new EOFException();
        }
    }

    private final class Lifecycle extends BinaryLogClient.AbstractLifecycleListener {
        /** Runs on the client's thread, before its first event. */
        @Override
        public void onConnect(BinaryLogClient client) {
            client.setEventDeserializer(new WholeConnection());
        }

        @Override
        public void onCommunicationFailure(BinaryLogClient client, Exception failure) {
            fail(failure);
        }

        @Override
        public void onDisconnect(BinaryLogClient client) {
            dispatcher.fail(new IOException(CLOSED));
        }
    }
}
