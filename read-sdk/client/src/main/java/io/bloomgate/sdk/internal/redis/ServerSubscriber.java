package io.bloomgate.sdk.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The subscriptions on a single Redis. */
final class ServerSubscriber implements Subscriber {
    private final StatefulRedisPubSubConnection<byte[], byte[]> connection;
    private final Duration timeout;
    private final Set<String> subscribed = new HashSet<>();

    ServerSubscriber(StatefulRedisPubSubConnection<byte[], byte[]> connection, Duration timeout, Listener listener) {
        this.connection = connection;
        this.timeout = timeout;
        connection.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                listener.hear(channel, message);
            }

            @Override
            public void subscribed(byte[] channel, long count) {
                listener.subscribed(channel);
            }
        });
    }

    @Override
    public void check(Set<String> channels) {
        for (String channel : channels) {
            if (subscribed.add(channel)) {
                RedisWait.await(connection.async().subscribe(channel.getBytes(UTF_8)), timeout);
            }
        }
        RedisWait.await(connection.async().ping(), timeout);
    }

    @Override
    public CompletableFuture<?> close() {
        return connection.closeAsync();
    }
}
