package io.bloomgate.sdk.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.net.HostAndPort;
import io.bloomgate.format.SentinelWatch;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one Sentinel, which is made again after a failure. It is an ordinary connection, since Lettuce's own
 * kind for Sentinels logs a warning at each attempt that fails.
 */
final class SentinelConnection implements SentinelWatch.Sentinel {
    private final RedisClient client;
    private final RedisURI sentinel;
    private final String primaryName;
    private @Nullable CompletableFuture<StatefulRedisConnection<String, String>> connection;
    private boolean closed;

    SentinelConnection(RedisClient client, RedisURI sentinel, String primaryName) {
        this.client = client;
        this.sentinel = sentinel;
        this.primaryName = primaryName;
    }

    @Override
    public CompletableFuture<HostAndPort> askForPrimary() {
        return connection()
                .thenCompose(open -> open.async()
                        .dispatch(
                                CommandType.SENTINEL,
                                new ValueListOutput<>(StringCodec.UTF8),
                                new CommandArgs<>(StringCodec.UTF8)
                                        .add("get-master-addr-by-name")
                                        .add(primaryName))
                        .thenApply(this::address)
                        .toCompletableFuture()
                        .orTimeout(sentinel.getTimeout().toMillis(), MILLISECONDS))
                .whenComplete((address, failure) -> {
                    if (failure != null) {
                        disconnect();
                    }
                });
    }

    private HostAndPort address(List<String> answer) {
        if (answer.size() != 2) {
            throw new RedisException("The Sentinel knows no primary by the name '" + primaryName + "'.");
        }
        return HostAndPort.fromParts(answer.get(0), Integer.parseInt(answer.get(1)));
    }

    private synchronized CompletableFuture<StatefulRedisConnection<String, String>> connection() {
        if (closed) {
            return CompletableFuture.failedFuture(new RedisException("The connection to the Sentinel has closed."));
        }
        if (connection == null) {
            connection = CompletableFuture.completedFuture(sentinel)
                    .thenCompose(uri -> client.connectAsync(StringCodec.UTF8, uri));
        }
        return connection;
    }

    private synchronized CompletableFuture<?> disconnect() {
        var last = connection;
        connection = null;
        if (last == null) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<?> closing = last.thenCompose(StatefulConnection::closeAsync);
        // A Sentinel that hangs while it is connected to must not hold up a shutdown.
        return last.isDone() ? closing : CompletableFuture.completedFuture(null);
    }

    synchronized CompletableFuture<?> close() {
        closed = true;
        return disconnect();
    }
}
