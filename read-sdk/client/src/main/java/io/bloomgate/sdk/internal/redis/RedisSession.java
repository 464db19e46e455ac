package io.bloomgate.sdk.internal.redis;

import com.google.common.base.Throwables;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * A connection for commands, and the subscriptions, to a single Redis or a Cluster. It times and counts its commands
 * itself, since an application's own client may be set to wait and queue without end.
 */
final class RedisSession {
    /** Enough for three of the largest {@code getAll}. Lettuce clears its queue in quadratic time on a failure. */
    private static final int MAX_COMMANDS_UNDER_WAY = 32_768;

    private static final int KEYS_PER_SCAN = 2000;
    private static final byte[] MISSING = {};

    private final StatefulConnection<byte[], byte[]> connection;
    private final RedisClusterAsyncCommands<byte[], byte[]> commands;
    private final Subscriber subscriber;
    private final Timers timers;
    private final Duration timeout;

    private final Semaphore room = new Semaphore(MAX_COMMANDS_UNDER_WAY);
    private final AtomicInteger timedOut = new AtomicInteger();
    private final AtomicBoolean closed = new AtomicBoolean();

    RedisSession(RedisConnector.Connections connections, Timers timers, Duration timeout) {
        this.connection = connections.connection();
        this.commands = connections.commands();
        this.subscriber = connections.subscriber();
        this.timers = timers;
        this.timeout = timeout;
    }

    CompletableFuture<Reply> run(ScriptCall call) {
        byte[][] keys = call.keys().toArray(byte[][]::new);
        byte[][] arguments = call.arguments().toArray(byte[][]::new);
        return this.<List<byte[]>>send(
                        () -> commands.evalsha(call.script().sha(), ScriptOutputType.MULTI, keys, arguments))
                .exceptionallyCompose(failure -> Throwables.getRootCause(failure) instanceof RedisNoScriptException
                        ? send(() -> commands.eval(call.script().source(), ScriptOutputType.MULTI, keys, arguments))
                        : CompletableFuture.failedFuture(failure))
                .thenApply(Reply::new);
    }

    CompletableFuture<Reply> fields(byte[] key, byte[] first, byte[] second) {
        return send(() -> commands.hmget(key, first, second))
                .thenApply(found -> new Reply(List.of(
                        found.get(0).getValueOrElse(MISSING), found.get(1).getValueOrElse(MISSING))));
    }

    /**
     * Each scan is sent from {@code mayBlock}. On a Cluster, Lettuce blocks while it connects to the next node, and on
     * one of its own threads it could deadlock.
     */
    CompletableFuture<Void> deleteMatching(String pattern, Executor mayBlock) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        deleteFrom(ScanCursor.INITIAL, ScanArgs.Builder.matches(pattern).limit(KEYS_PER_SCAN), mayBlock, done);
        return done;
    }

    private void deleteFrom(ScanCursor cursor, ScanArgs matching, Executor mayBlock, CompletableFuture<Void> done) {
        CompletableFuture.completedFuture(cursor)
                .thenComposeAsync(next -> send(() -> commands.scan(next, matching)), mayBlock)
                .thenCompose(page -> page.getKeys().isEmpty()
                        ? CompletableFuture.completedFuture(page)
                        : send(() -> commands.del(page.getKeys().toArray(byte[][]::new)))
                                .thenApply(count -> page))
                .whenComplete((page, failure) -> {
                    if (failure != null) {
                        done.completeExceptionally(failure);
                    } else if (page.isFinished()) {
                        done.complete(null);
                    } else {
                        deleteFrom(page, matching, mayBlock, done);
                    }
                });
    }

    CompletableFuture<?> publish(byte[] channel, byte[] message) {
        return send(() -> commands.publish(channel, message));
    }

    private <T> CompletableFuture<T> send(Supplier<RedisFuture<T>> command) {
        if (!room.tryAcquire()) {
            return CompletableFuture.failedFuture(new RedisException("Too many commands are waiting for Redis."));
        }
        CompletableFuture<T> reply;
        try {
            reply = command.get().toCompletableFuture();
        } catch (RuntimeException unroutable) {
            room.release();
            return CompletableFuture.failedFuture(unroutable);
        }
        Timers.Timer timer = timers.after(
                timeout,
                () -> reply.completeExceptionally(
                        new RedisCommandTimeoutException("No reply within " + timeout.toMillis() + " ms.")));
        return reply.whenComplete((value, failure) -> {
            timer.cancel();
            room.release();
            // Lettuce holds on to a command that has timed out, until it is answered or its connection is closed.
            if (failure instanceof RedisCommandTimeoutException
                    && timedOut.incrementAndGet() >= MAX_COMMANDS_UNDER_WAY) {
                close();
            }
        });
    }

    /** Subscribes to new channels, and throws unless the session works. Blocks. */
    void check(Set<String> channels) {
        if (closed.get() || !connection.isOpen()) {
            throw new RedisException("The connection to Redis has closed.");
        }
        subscriber.check(channels);
    }

    CompletableFuture<?> close() {
        return closed.compareAndSet(false, true)
                ? CompletableFuture.allOf(connection.closeAsync(), subscriber.close())
                : CompletableFuture.completedFuture(null);
    }
}
