package io.bloomgate.daemon.publish;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.types.ErrorType;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The daemon's connections to Redis: one for commands and one for channels. Both are replaced when either closes, goes
 * silent or leads to a replica, which also finds the new primary after a failover. Its state belongs to one event loop,
 * so no future completes on the caller's stack.
 */
public final class RedisLink implements RedisPort, AutoCloseable {
    private static final long TIMEOUT_MILLIS = 2000;
    private static final long UPKEEP_MILLIS = 250;
    private static final int UPKEEPS_PER_PULSE = 4;
    private static final int MAX_SILENT_UPKEEPS = 12;

    private record Session(Redis client, RedisConnection commands, RedisConnection subscriber) {}

    private final Vertx vertx;
    private final Context loop;
    private final RedisOptions options;
    private final Map<String, Consumer<Message>> listeners = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private @Nullable Session session;
    private Throwable lastFailure = new IllegalStateException("not connected yet");
    private int silentUpkeeps;
    private volatile boolean closed;

    /** Returns once the first attempt to connect has succeeded or failed. */
    public RedisLink(Vertx vertx, RedisOptions options) {
        this.vertx = vertx;
        this.loop = vertx.getOrCreateContext();
        this.options = options;
        loop.runOnContext(unused -> keepUp());
        firstAttempt.join();
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        loop.runOnContext(unused -> send(request(Command.EVALSHA, call.script().sha(), call))
                .recover(failure -> isError(failure, "NOSCRIPT")
                        ? send(request(Command.EVAL, call.script().source(), call))
                        : Future.failedFuture(failure))
                .map(parts -> new Reply(parts.stream().map(Response::toBytes).toList()))
                .onComplete(reply::complete, reply::completeExceptionally));
        return reply;
    }

    private static Request request(Command command, String script, ScriptCall call) {
        Request request = Request.cmd(command).arg(script).arg(call.keys().size());
        call.keys().forEach(request::arg);
        call.arguments().forEach(request::arg);
        return request;
    }

    @Override
    public void publish(String channel, Message message) {
        loop.runOnContext(
                unused -> send(Request.cmd(Command.PUBLISH).arg(channel).arg(message.encode())));
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        listeners.put(channel, listener);
        loop.runOnContext(unused -> {
            if (session != null) {
                session.subscriber().send(Request.cmd(Command.SUBSCRIBE).arg(channel));
            }
        });
    }

    private Future<Response> send(Request request) {
        Session current = session;
        if (current == null) {
            return Future.failedFuture(lastFailure);
        }
        return Future.<Response>future(sent -> current.commands().send(request).onComplete(sent))
                .timeout(TIMEOUT_MILLIS, MILLISECONDS)
                .onFailure(failure -> {
                    if (!(failure instanceof ErrorType) || isError(failure, "READONLY|MOVED|CONNECTION_CLOSED")) {
                        drop(current, failure);
                    }
                });
    }

    private static boolean isError(Throwable failure, String codes) {
        return failure instanceof ErrorType
                && String.valueOf(failure.getMessage()).matches("(?s).*\\b(" + codes + ")\\b.*");
    }

    private void keepUp() {
        if (closed) {
            return;
        }
        Session current = session;
        if (current == null) {
            connect().onComplete(attempt -> {
                firstAttempt.complete(null);
                vertx.setTimer(UPKEEP_MILLIS, timer -> keepUp());
            });
            return;
        }
        // A subscriber has no other way to notice that its connection has died.
        if (++silentUpkeeps > MAX_SILENT_UPKEEPS) {
            drop(current, new IllegalStateException("the subscription has gone silent"));
        } else if (silentUpkeeps % UPKEEPS_PER_PULSE == 0) {
            send(Request.cmd(Command.PUBLISH).arg(Layout.PULSE).arg(""));
        }
        vertx.setTimer(UPKEEP_MILLIS, timer -> keepUp());
    }

    private Future<Session> connect() {
        Redis client = Redis.createClient(vertx, options);
        return client.connect()
                .compose(commands -> client.connect().map(subscriber -> new Session(client, commands, subscriber)))
                .timeout(2 * TIMEOUT_MILLIS, MILLISECONDS)
                .onSuccess(this::adopt)
                .onFailure(failure -> {
                    lastFailure = Throwables.getRootCause(failure);
                    client.close();
                });
    }

    private void adopt(Session opened) {
        session = opened;
        silentUpkeeps = 0;
        for (RedisConnection connection : new RedisConnection[] {opened.commands(), opened.subscriber()}) {
            connection.exceptionHandler(failure -> drop(opened, failure));
            connection.endHandler(ended -> drop(opened, new IllegalStateException("the connection has closed")));
        }
        opened.subscriber().handler(this::deliver);
        Request subscribe = Request.cmd(Command.SUBSCRIBE).arg(Layout.PULSE);
        listeners.keySet().forEach(subscribe::arg);
        opened.subscriber().send(subscribe);
    }

    private void deliver(Response push) {
        silentUpkeeps = 0;
        if (push.size() == 3 && push.get(0).toString().equals("message")) {
            Consumer<Message> listener = listeners.get(push.get(1).toString());
            if (listener != null) {
                Message.decode(push.get(2).toBytes()).ifPresent(listener);
            }
        }
    }

    private void drop(Session failed, Throwable cause) {
        if (failed.equals(session)) {
            session = null;
            lastFailure = cause;
            failed.client().close();
        }
    }

    @Override
    public void close() {
        closed = true;
        loop.runOnContext(unused -> {
            if (session != null) {
                drop(session, new IllegalStateException("the daemon is stopping"));
            }
        });
    }
}
