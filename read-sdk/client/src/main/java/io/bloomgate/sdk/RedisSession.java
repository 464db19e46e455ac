package io.bloomgate.sdk;

import com.google.common.base.Throwables;
import io.bloomgate.format.Message;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;

/** A connection for commands and one for channels, to a single Redis or a Cluster. */
final class RedisSession {
    private final StatefulConnection<byte[], byte[]> connection;
    private final RedisClusterAsyncCommands<byte[], byte[]> commands;
    private final StatefulRedisPubSubConnection<byte[], byte[]> subscriber;
    private final Set<String> subscribed = new HashSet<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    RedisSession(
            StatefulConnection<byte[], byte[]> connection,
            RedisClusterAsyncCommands<byte[], byte[]> commands,
            StatefulRedisPubSubConnection<byte[], byte[]> subscriber,
            BiConsumer<byte[], byte[]> onMessage) {
        this.connection = connection;
        this.commands = commands;
        this.subscriber = subscriber;
        subscriber.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                onMessage.accept(channel, message);
            }

            @Override
            public void subscribed(byte[] channel, long count) {
                onMessage.accept(channel, new Message.Subscribed().encode());
            }
        });
    }

    CompletableFuture<Reply> run(ScriptCall call) {
        byte[][] keys = call.keys().toArray(byte[][]::new);
        byte[][] arguments = call.arguments().toArray(byte[][]::new);
        try {
            return commands.<List<byte[]>>evalsha(call.script().sha(), ScriptOutputType.MULTI, keys, arguments)
                    .toCompletableFuture()
                    .exceptionallyCompose(failure -> Throwables.getRootCause(failure) instanceof RedisNoScriptException
                            ? commands.eval(call.script().source(), ScriptOutputType.MULTI, keys, arguments)
                            : CompletableFuture.failedFuture(failure))
                    .thenApply(Reply::new);
        } catch (RuntimeException unroutable) {
            return CompletableFuture.failedFuture(unroutable);
        }
    }

    void publish(byte[] channel, byte[] message) {
        try {
            commands.publish(channel, message);
        } catch (RuntimeException unroutable) {
            close();
        }
    }

    /** Subscribes to new channels, and throws unless the session works. Blocks. */
    void check(Set<String> channels) {
        if (closed.get() || !connection.isOpen()) {
            throw new RedisException("The connection to Redis has closed.");
        }
        for (String channel : channels) {
            if (subscribed.add(channel)) {
                subscriber.sync().subscribe(channel.getBytes(StandardCharsets.UTF_8));
            }
        }
        subscriber.sync().ping();
    }

    void close() {
        if (closed.compareAndSet(false, true)) {
            connection.closeAsync();
            subscriber.closeAsync();
        }
    }
}
