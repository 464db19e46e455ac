package io.bloomgate.daemon.source.reads;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.MoreExecutors;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.source.reads.ServerDefinitions.Unavailable;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.threads.Workers;
import io.bloomgate.format.Message;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers readers' {@link Question}s, one at a time. A question that cannot be answered for now gets no reply, and its
 * reader then counts every table.
 */
public final class Questions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Questions.class);

    private static final int MAX_WAITING = 1_000;
    private static final int MAX_ANSWER_BYTES = 8 << 20;

    /** Its reader has given up on an older question, so questions about a locked table cannot pile up. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(5);

    private static final Duration VISIBILITY_WAIT = Duration.ofSeconds(1);
    private static final Duration VISIBILITY_PAUSE = Duration.ofMillis(5);
    private static final Duration IDLE = Duration.ofSeconds(5);
    private static final Duration WARNING_PAUSE = Duration.ofMinutes(1);

    /** Bounds the effect of what the binlog does not show, such as a grant that was not logged. */
    private static final Duration MAX_AGE = Duration.ofMinutes(1);

    /** A server's identity that is older may be from before a failover. */
    private static final Duration IDENTITY_AGE = Duration.ofSeconds(1);

    private final List<ServerDefinitions> servers;
    private volatile Answers answers;

    /** When the filters were last set, on the change clock. It is written before {@link #answers}, and read after. */
    private volatile long filtersSetAt = Long.MIN_VALUE;

    private final Supplier<VisibilityHorizon> horizon;
    private final Consumer<Message> reply;
    private final Executor inTurn;
    private final Semaphore room = new Semaphore(MAX_WAITING);
    private final Lock connections = new ReentrantLock();
    private final Cache<Question, Reading> answered = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_ANSWER_BYTES)
            .weigher((Question question, Reading reading) -> question.encode().length + reading.encode().length)
            .build();
    private volatile boolean isClosed;

    /** All that is remembered was read after the changes before this time had become visible. */
    private long visible = VisibilityHorizon.UNKNOWN;

    private boolean isIdleCheckDue;
    private long forgotAt = System.nanoTime();
    private long usedAt = System.nanoTime();
    private long warnedAt = System.nanoTime() - WARNING_PAUSE.toNanos();

    /** @param worker runs tasks that may block */
    public Questions(
            List<Database> databases,
            List<FilterSpec> filters,
            Supplier<VisibilityHorizon> horizon,
            Consumer<Message> reply,
            Executor worker) {
        this.servers = databases.stream().map(ServerDefinitions::new).toList();
        this.answers = new Answers(servers, filters, databases.get(0).url());
        this.horizon = horizon;
        this.reply = reply;
        this.inTurn = MoreExecutors.newSequentialExecutor(worker);
        submit(Parser::warmUp);
    }

    /** Only these filters cover reads from now on. A redefinition must follow, or readers keep earlier replies. */
    public void setFilters(List<FilterSpec> filters, long now) {
        filtersSetAt = now;
        answers = new Answers(servers, filters, answers.url());
    }

    /** Returns at once. */
    public void ask(Question question) {
        long askedAt = System.nanoTime();
        if (!isClosed && room.tryAcquire()) {
            submit(() -> {
                room.release();
                if (!hasPassed(MAX_WAIT, askedAt) && awaitVisible(question, askedAt)) {
                    replyTo(question);
                }
            });
        }
    }

    private boolean awaitVisible(Question question, long askedAt) {
        try {
            while (visible <= question.since() || hasPassed(MAX_AGE, forgotAt)) {
                if (horizon.get().visible() > question.since()) {
                    forget();
                } else if (isClosed || hasPassed(VISIBILITY_WAIT, askedAt)) {
                    return false;
                } else {
                    Thread.sleep(VISIBILITY_PAUSE.toMillis());
                }
            }
            return true;
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void forget() {
        visible = Math.max(visible, horizon.get().visible());
        forgotAt = System.nanoTime();
        answered.invalidateAll();
        servers.forEach(ServerDefinitions::forget);
    }

    private void replyTo(Question question) {
        try {
            Reading reading = answered.getIfPresent(question);
            if (reading == null) {
                reading = answer(question);
            }
            if (!isClosed) {
                reply.accept(reading);
            }
        } catch (RuntimeException e) {
            if (!isClosed && hasPassed(WARNING_PAUSE, warnedAt)) {
                warnedAt = System.nanoTime();
                LOG.warn(
                        "Cannot tell which tables a load read, so it counts as reading all. {}",
                        e instanceof Unavailable ? e.getMessage() : e.toString());
            }
        } finally {
            usedAt = System.nanoTime();
            checkIdleLater();
        }
    }

    private Reading answer(Question question) {
        Optional<ServerDefinitions> here = serverOf(question);
        if (here.isEmpty() && hasPassed(IDENTITY_AGE, forgotAt)) {
            forget();
            here = serverOf(question);
        }
        if (here.isEmpty()) {
            return Reading.unknown(
                    question.id(),
                    Reading.Scope.ELSEWHERE,
                    "It ran on a server that the daemon does not follow. If that is a replica, list it in"
                            + " bloomgate.replicas, and read it through replicaLoader or routesByHint.");
        }
        Answers current = answers;
        if (question.shape().isEmpty() && question.since() < filtersSetAt) {
            // Its reader has not heard of the change, and may have taken a value that the earlier joins covered.
            current = new Answers(servers, List.of(), current.url());
        }
        Reading reading = current.answer(question, here.get());
        answered.put(question, reading);
        return reading;
    }

    /** A server that is down keeps no question about another from being answered. */
    private Optional<ServerDefinitions> serverOf(Question question) {
        Unavailable failure = null;
        for (ServerDefinitions server : servers) {
            try {
                if (question.server().isEmpty() || server.identity().equals(question.server())) {
                    return Optional.of(server);
                }
            } catch (Unavailable e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
        return Optional.empty();
    }

    private void checkIdleLater() {
        if (!isIdleCheckDue) {
            isIdleCheckDue = true;
            Workers.after(
                    IDLE,
                    () -> submit(() -> {
                        isIdleCheckDue = false;
                        if (hasPassed(IDLE, usedAt)) {
                            servers.forEach(ServerDefinitions::disconnect);
                        } else {
                            checkIdleLater();
                        }
                    }));
        }
    }

    private void submit(Runnable task) {
        try {
            inTurn.execute(() -> {
                connections.lock();
                try {
                    if (!isClosed) {
                        task.run();
                    }
                } finally {
                    connections.unlock();
                    disconnectIfClosed();
                }
            });
        } catch (RejectedExecutionException stopped) {
            close();
        }
    }

    private static boolean hasPassed(Duration duration, long since) {
        return System.nanoTime() - since >= duration.toNanos();
    }

    /** Does not wait for a question that is being answered, whose task then closes the connections. */
    @Override
    public void close() {
        isClosed = true;
        disconnectIfClosed();
    }

    private void disconnectIfClosed() {
        if (isClosed && connections.tryLock()) {
            try {
                servers.forEach(ServerDefinitions::disconnect);
            } finally {
                connections.unlock();
            }
        }
    }
}
