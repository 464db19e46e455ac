package io.bloomgate.daemon.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import io.bloomgate.format.Demotion;
import io.bloomgate.format.Message;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisClientType;
import io.vertx.redis.client.RedisConnection;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.types.ErrorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Two connections to one server: one for commands and one for channels. Both are replaced when either closes, goes
 * silent or leads to a replica, and when Sentinels name another primary.
 */
final class ServerRoute implements Route {
    static final long TIMEOUT_MILLIS = 2000;
    private static final long UPKEEP_MILLIS = 250;
    private static final int UPKEEPS_PER_PULSE = 4;
    private static final int MAX_SILENT_UPKEEPS = 12;

    private record Session(Redis client, RedisConnection commands, RedisConnection subscriber) {}

    private final Vertx vertx;
    private final RedisOptions options;
    private final String pulse;
    private final Runnable onConnected;
    private final Map<String, Consumer<Message>> listeners = new HashMap<>();
    private @Nullable Sentinels sentinels;
    private @Nullable Session session;
    private Throwable lastFailure = new IllegalStateException("not connected yet");
    private int silentUpkeeps;
    private boolean closed;

    ServerRoute(Vertx vertx, RedisOptions options, String pulse, Runnable onConnected) {
        this.onConnected = onConnected;
        this.pulse = pulse;
        this.vertx = vertx;
        this.options = options;
    }

    static boolean isError(Throwable failure, String codes) {
        return failure instanceof ErrorType
                && String.valueOf(failure.getMessage()).matches("(?s).*\\b(" + codes + ")\\b.*");
    }

    @Override
    public Future<?> open() {
        if (sentinels == null && options.getType() == RedisClientType.SENTINEL) {
            sentinels = new Sentinels(vertx, options, () -> dropSession("the Sentinels name another primary"));
        }
        return (sentinels == null ? Future.succeededFuture(options) : sentinels.primary())
                .compose(this::connect)
                .onFailure(failure -> lastFailure = Throwables.getRootCause(failure))
                .otherwiseEmpty()
                .onComplete(attempt -> keepUpLater());
    }

    boolean isConnected() {
        return session != null;
    }

    @Override
    public Future<Response> send(byte[] key, Request request) {
        return send(request);
    }

    Future<Response> send(Request request) {
        Session current = session;
        if (current == null) {
            return Future.failedFuture(lastFailure);
        }
        return Future.<Response>future(sent -> current.commands().send(request).onComplete(sent))
                .timeout(TIMEOUT_MILLIS, MILLISECONDS)
                .onFailure(failure -> {
                    if (!(failure instanceof ErrorType)
                            || isError(failure, "CONNECTION_CLOSED")
                            || Demotion.isShownBy(String.valueOf(failure.getMessage()))) {
                        drop(current, failure);
                    }
                });
    }

    @Override
    public Future<List<Holder>> holders() {
        return Future.succeededFuture(List.of(new Holder("Redis", key -> true, this)));
    }

    @Override
    public void publish(String channel, Message message) {
        send(Request.cmd(Command.PUBLISH).arg(channel).arg(message.encode()));
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        if (listeners.put(channel, listener) == null && session != null) {
            session.subscriber().send(Request.cmd(Command.SUBSCRIBE).arg(channel));
        }
    }

    private void keepUpLater() {
        if (!closed) {
            vertx.setTimer(UPKEEP_MILLIS, timer -> keepUp());
        }
    }

    private void keepUp() {
        Session current = session;
        if (current == null) {
            if (!closed) {
                open();
            }
            return;
        }
        // A subscriber has no other way to notice that its connection has died.
        if (++silentUpkeeps > MAX_SILENT_UPKEEPS) {
            drop(current, new IllegalStateException("the subscription has gone silent"));
        } else if (silentUpkeeps % UPKEEPS_PER_PULSE == 0) {
            send(heartbeat());
        }
        keepUpLater();
    }

    private Request heartbeat() {
        return Request.cmd(Command.PUBLISH).arg(pulse).arg("");
    }

    private Future<Session> connect(RedisOptions server) {
        Redis client = Redis.createClient(vertx, server);
        return client.connect()
                .compose(commands -> client.connect().map(subscriber -> new Session(client, commands, subscriber)))
                .compose(opened -> checkVersion(opened.commands()).map(opened))
                // A user who may not use the channels would hear no fence request, so fail at once.
                .compose(opened -> opened.commands().send(heartbeat()).map(opened))
                .timeout(2 * TIMEOUT_MILLIS, MILLISECONDS)
                .onSuccess(this::adopt)
                .onFailure(failure -> client.close());
    }

    /** A server that does not answer {@code INFO} is assumed to be new enough. */
    private static Future<?> checkVersion(RedisConnection connection) {
        return connection
                .send(Request.cmd(Command.INFO).arg("server"))
                .map(Response::toString)
                .otherwise("")
                .compose(info ->
                        RedisErrors.ofVersion(info).map(Future::failedFuture).orElseGet(Future::succeededFuture));
    }

    private void adopt(Session opened) {
        if (closed) {
            opened.client().close();
            return;
        }
        session = opened;
        onConnected.run();
        silentUpkeeps = 0;
        for (RedisConnection connection : List.of(opened.commands(), opened.subscriber())) {
            connection.exceptionHandler(failure -> drop(opened, failure));
            connection.endHandler(ended -> drop(opened, new IllegalStateException("the connection has closed")));
        }
        opened.subscriber().handler(push -> {
            if (push instanceof ErrorType refusal) {
                drop(opened, refusal);
            } else {
                deliver(push);
            }
        });
        Request subscribe = Request.cmd(Command.SUBSCRIBE).arg(pulse);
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

    private void dropSession(String reason) {
        if (session != null) {
            drop(session, new IllegalStateException(reason));
        }
    }

    @Override
    public void close() {
        closed = true;
        dropSession("the connection is no longer needed");
        if (sentinels != null) {
            sentinels.close();
        }
    }
}
