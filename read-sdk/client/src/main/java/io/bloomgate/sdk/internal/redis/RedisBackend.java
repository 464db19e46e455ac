package io.bloomgate.sdk.internal.redis;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Demotion;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.Threads;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a {@link RedisSession} alive. A maintenance thread replaces one that has closed, gone silent or become a
 * replica, or whose primary the Sentinels have replaced. While there is none, commands fail at once.
 */
public final class RedisBackend implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(RedisBackend.class);
    private static final Duration MAINTENANCE_INTERVAL = Duration.ofMillis(250);
    private static final Duration BRIEF_WAIT = Duration.ofSeconds(10);
    private static final Duration TOPOLOGY_INTERVAL = Duration.ofSeconds(1);
    private static final long WARNING_INTERVAL_NANOS = Duration.ofMinutes(1).toNanos();

    private final RedisConnector connector;
    private final String keyPrefix;
    private final Timers timers;
    private final Duration timeout;
    private final Map<String, Consumer<Message>> listeners = new ConcurrentHashMap<>();
    private final ScheduledExecutorService maintenance =
            Executors.newSingleThreadScheduledExecutor(Threads.named("redis"));
    /** Written under the lock, and read without. */
    private volatile @Nullable RedisSession session;

    private final AtomicBoolean commandFailed = new AtomicBoolean();
    private volatile long lastReplyAt;

    @GuardedBy("this")
    private long warnedAt = System.nanoTime() - WARNING_INTERVAL_NANOS;

    /** True while the connection is lost. Only the maintenance thread uses it. */
    private boolean lost;

    public RedisBackend(RedisConnector connector, String keyPrefix, Timers timers, Duration timeout) {
        this.connector = connector;
        this.keyPrefix = keyPrefix;
        this.timers = timers;
        this.timeout = timeout;
        connector.watchSentinels(timers, this::followSwitch);
        awaitBriefly(maintenance.submit(this::maintain));
        long interval = MAINTENANCE_INTERVAL.toMillis();
        maintenance.scheduleWithFixedDelay(this::maintain, interval, interval, MILLISECONDS);
        maintenance.scheduleWithFixedDelay(this::followFailover, 0, TOPOLOGY_INTERVAL.toMillis(), MILLISECONDS);
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        return send(current -> current.run(call));
    }

    @Override
    public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
        return send(current -> current.fields(key.getBytes(UTF_8), first, second));
    }

    @Override
    public CompletableFuture<?> deleteMatching(String pattern) {
        return send(current -> current.deleteMatching(pattern, maintenance));
    }

    private <T> CompletableFuture<T> send(Function<RedisSession, CompletableFuture<T>> command) {
        RedisSession current = session;
        if (current == null) {
            return CompletableFuture.failedFuture(new RedisException("Not connected to Redis."));
        }
        return command.apply(current).whenComplete((reply, failure) -> {
            if (failure == null) {
                lastReplyAt = System.nanoTime();
            } else {
                onFailure(current, Throwables.getRootCause(failure));
            }
        });
    }

    private void onFailure(RedisSession failed, Throwable cause) {
        warn(cause);
        commandFailed.set(true);
        // If other commands get replies, Redis is only busy or one shard is bad, and a new session would not help.
        boolean silent =
                cause instanceof RedisCommandTimeoutException && System.nanoTime() - lastReplyAt >= timeout.toNanos();
        if (silent || Demotion.isShownBy(String.valueOf(cause.getMessage()))) {
            drop(failed);
        }
    }

    @Override
    public void publish(String channel, Message message) {
        RedisSession current = session;
        if (current != null) {
            current.publish(channel.getBytes(UTF_8), message.encode()).exceptionally(failure -> {
                commandFailed.set(true);
                return null;
            });
        }
    }

    @Override
    public CompletableFuture<?> repeatInOrder(String channel, Message message) {
        return connector.isCluster()
                ? send(current -> current.publish(channel.getBytes(UTF_8), message.encode()))
                        .handle((heard, failure) -> null)
                : CompletableFuture.completedFuture(null);
    }

    /** Waits briefly for the subscription, so that a new cache's first fence is heard. */
    @Override
    public void listen(String channel, Consumer<Message> listener) {
        listeners.put(channel, listener);
        if (session != null) {
            awaitBriefly(maintenance.submit(this::maintain));
        }
    }

    private void maintain() {
        RedisSession current = session;
        try {
            if (current == null) {
                current = new RedisSession(connector.connect(keyPrefix, this::deliver), timers, timeout);
            }
            current.check(listeners.keySet());
            adopt(current);
            if (lost) {
                lost = false;
                LOG.info("Connected to Redis.");
            }
        } catch (RuntimeException e) {
            lost = true;
            warn(Throwables.getRootCause(e));
            if (current != null) {
                drop(current);
            }
        }
    }

    private synchronized void adopt(RedisSession checked) {
        checkState(!maintenance.isShutdown());
        session = checked;
    }

    /** Does not wait for the maintenance thread, which may itself be waiting for the old primary. */
    private void followSwitch() {
        RedisSession outdated = session;
        if (outdated != null) {
            LOG.info("The Sentinels name another primary of Redis.");
            drop(outdated);
            maintenance.execute(this::maintain);
        }
    }

    private void followFailover() {
        if (commandFailed.getAndSet(false) && session != null) {
            connector.refreshTopology();
        }
    }

    private void deliver(byte[] channel, byte[] bytes) {
        Consumer<Message> listener = listeners.get(new String(channel, UTF_8));
        if (listener != null) {
            Message.decode(bytes).ifPresent(listener);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void drop(RedisSession failed) {
        synchronized (this) {
            if (session == failed) {
                session = null;
            }
        }
        failed.close();
    }

    private synchronized void warn(Throwable cause) {
        if (System.nanoTime() - warnedAt >= WARNING_INTERVAL_NANOS && !maintenance.isShutdown()) {
            warnedAt = System.nanoTime();
            Layout.unknownVersionIn(cause.toString())
                    .ifPresentOrElse(
                            text -> LOG.warn(
                                    "{}. The filter is treated as unknown, so calls load, under the cap. Upgrade the SDK.",
                                    text),
                            () -> LOG.warn(
                                    "Redis failed, so calls load without it, under the cap: {}", cause.toString()));
        }
    }

    private static void awaitBriefly(Future<?> step) {
        try {
            step.get(BRIEF_WAIT.toMillis(), MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("Going on without Redis for now.", e);
        }
    }

    @Override
    public boolean isConnected() {
        return session != null;
    }

    @Override
    public void close() {
        RedisSession last;
        synchronized (this) {
            maintenance.shutdownNow();
            last = session;
            session = null;
        }
        if (last != null) {
            // Otherwise the client's shutdown would close these connections again, and log a warning.
            awaitBriefly(last.close());
        }
        connector.close();
    }
}
