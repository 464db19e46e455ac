package io.bloomgate.daemon.redis;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The daemon's access to Redis. All of it runs on one event loop, so no future completes on the caller's stack. */
public final class RedisLink implements RedisPort, AutoCloseable {
    private final Context loop;
    private final Route route;
    private final AtomicLong connectionsMade = new AtomicLong();

    /** Returns once the first attempt to connect has succeeded or failed. */
    public RedisLink(Vertx vertx, RedisOptions options, String keyPrefix) {
        loop = vertx.getOrCreateContext();
        String pulse = Layout.pulse(keyPrefix);
        route = options.getType() == RedisClientType.CLUSTER
                ? new ClusterRoute(vertx, options, pulse, connectionsMade::incrementAndGet)
                : new ServerRoute(vertx, options, pulse, connectionsMade::incrementAndGet);
        onLoop(() -> route.open().otherwiseEmpty()).join();
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        return onLoop(() -> send(Command.EVALSHA, call.script().sha(), call)
                .recover(failure -> ServerRoute.isError(failure, "NOSCRIPT")
                        ? send(Command.EVAL, call.script().source(), call)
                        : Future.failedFuture(failure))
                .map(parts -> new Reply(parts.stream().map(Response::toBytes).toList())));
    }

    private Future<Response> send(Command command, String script, ScriptCall call) {
        Request request = Request.cmd(command).arg(script).arg(call.keys().size());
        call.keys().forEach(request::arg);
        call.arguments().forEach(request::arg);
        return route.send(call.keys().get(0), request);
    }

    public CompletableFuture<List<RedisShard>> shards() {
        return onLoop(route::holders)
                .thenApply(holders -> holders.stream()
                        .map(holder -> new RedisShard(
                                holder.name(),
                                holder.holds(),
                                request -> onLoop(() -> holder.server().send(request))))
                        .toList());
    }

    public boolean isCluster() {
        return route instanceof ClusterRoute;
    }

    /** Goes up whenever keys may have come to be on another server, or on one that has restarted. */
    public long connectionsMade() {
        return connectionsMade.get();
    }

    /** Runs tasks that do not block, in order with the commands and messages that are sent meanwhile. */
    public Executor eventLoop() {
        return task -> loop.runOnContext(unused -> task.run());
    }

    private <T> CompletableFuture<T> onLoop(Supplier<Future<T>> step) {
        CompletableFuture<T> result = new CompletableFuture<>();
        loop.runOnContext(unused -> step.get().onComplete(result::complete, result::completeExceptionally));
        return result;
    }

    @Override
    public void publish(String channel, Message message) {
        loop.runOnContext(unused -> route.publish(channel, message));
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        loop.runOnContext(unused -> route.listen(channel, listener));
    }

    @Override
    public void close() {
        loop.runOnContext(unused -> route.close());
    }
}
