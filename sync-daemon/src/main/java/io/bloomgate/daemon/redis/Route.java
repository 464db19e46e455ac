package io.bloomgate.daemon.redis;

import io.bloomgate.format.Message;
import io.vertx.core.Future;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Sends commands to whichever Redis server holds a key. It reconnects by itself, and belongs to one event loop. */
interface Route {
    /** Completes when the first attempt to connect has succeeded or failed. */
    Future<?> open();

    /** Ends within a time limit, and fails at once while there is no connection. */
    Future<Response> send(byte[] key, Request request);

    /** One server that holds keys. */
    record Holder(String name, Predicate<byte[]> holds, ServerRoute server) {}

    /** Fails unless a holder is known for every key. */
    Future<List<Holder>> holders();

    void publish(String channel, Message message);

    void listen(String channel, Consumer<Message> listener);

    void close();
}
