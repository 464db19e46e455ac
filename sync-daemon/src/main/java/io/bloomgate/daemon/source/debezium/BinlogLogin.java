package io.bloomgate.daemon.source.debezium;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Tests that the binlog client can log in and get the binlog. A JDBC login does not show that: the client knows fewer
 * login methods, and a proxy may not let it through.
 */
public final class BinlogLogin {
    private static final long TIMEOUT_MILLIS = 10_000;

    private BinlogLogin() {}

    /** Logs in, asks for the binlog from its end, and hangs up at the first event, which a server sends at once. */
    public static void attempt(DatabaseUrl url, PrimaryConnection primary) throws SQLException, IOException {
        BinlogPosition end = primary.end();
        BinaryLogClient client = new BinaryLogClient(url.host(), url.port(), url.user(), url.password());
        // Such a client gives no server id, so it cannot push a daemon or a replica off the server.
        client.setBlocking(false);
        client.setKeepAlive(false);
        client.setConnectTimeout(TIMEOUT_MILLIS);
        client.setBinlogFilename(end.file());
        client.setBinlogPosition(end.offset());
        new BinlogTls(url, primary.isEncrypted()).govern(client, Duration.ofMillis(TIMEOUT_MILLIS));

        CompletableFuture<Void> firstEvent = firstEventOf(client);
        try {
            client.connect(TIMEOUT_MILLIS);
            firstEvent.get(TIMEOUT_MILLIS, MILLISECONDS);
        } catch (ExecutionException e) {
            throw new IOException(e);
        } catch (TimeoutException e) {
            throw new IOException("no answer within " + TIMEOUT_MILLIS + " ms");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } finally {
            client.disconnect();
        }
    }

    private static CompletableFuture<Void> firstEventOf(BinaryLogClient client) {
        CompletableFuture<Void> firstEvent = new CompletableFuture<>();
        client.registerEventListener(event -> {
            firstEvent.complete(null);
            try {
                // Disconnects on the client's own thread, before it can read a row that is too large for the heap.
                client.disconnect();
            } catch (IOException closedAnyway) {
                // The login has worked.
            }
        });
        client.registerLifecycleListener(new BinaryLogClient.AbstractLifecycleListener() {
            @Override
            public void onCommunicationFailure(BinaryLogClient failed, Exception failure) {
                firstEvent.completeExceptionally(failure);
            }

            @Override
            public void onDisconnect(BinaryLogClient closed) {
                firstEvent.completeExceptionally(new IOException("the server hung up"));
            }
        });
        return firstEvent;
    }
}
