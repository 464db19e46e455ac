package io.bloomgate.testkit;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the fences that readers ask a filter's daemon for. */
public final class AskCounter implements AutoCloseable {
    private final AtomicInteger asks = new AtomicInteger();
    private final RedisClient client;
    private final StatefulRedisPubSubConnection<byte[], byte[]> subscriber;

    public AskCounter(RedisServer redis, Layout filter) {
        client = RedisClient.create(redis.url());
        subscriber = client.connectPubSub(ByteArrayCodec.INSTANCE);
        subscriber.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(byte[] channel, byte[] message) {
                if (Message.decode(message).orElseThrow() instanceof Message.Ask) {
                    asks.incrementAndGet();
                }
            }
        });
        subscriber.sync().subscribe(filter.asks().getBytes(StandardCharsets.UTF_8));
    }

    public int count() {
        // The reply comes after all that was published before.
        subscriber.sync().ping();
        return asks.get();
    }

    @Override
    public void close() {
        client.shutdown();
    }
}
