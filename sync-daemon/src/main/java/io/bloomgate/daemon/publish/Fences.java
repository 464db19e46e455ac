package io.bloomgate.daemon.publish;

import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.threads.Job;
import io.bloomgate.daemon.threads.Pace;
import io.bloomgate.daemon.threads.Workers;
import io.bloomgate.format.Message;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The daemon's side of the fence. Waiting requests of all readers and filters share one read of the binlog's end. */
public final class Fences {
    /** A request gets an answer or a "busy" within twice this, which is half of a reader's shortest wait. */
    private static final Duration BUSY_INTERVAL = Duration.ofMillis(25);

    private static final int MAX_ASKS_PER_FILTER = 4096;

    /** Is told of each answer after it has been sent. */
    public interface Listener {
        void answered(int asks, boolean confirmedAll, long nanos);
    }

    private final Supplier<CompletableFuture<List<BinlogPosition>>> catchUp;
    private final Listener listener;

    @GuardedBy("this")
    private Map<Publisher, List<Message.Ask>> asks = new LinkedHashMap<>();

    /** Counts the requests of each filter that has unanswered ones. */
    @GuardedBy("this")
    private final Map<Publisher, Backlog> backlogs = new HashMap<>();

    /** Completes with the next read of the binlog's end, if a round waits for that. */
    @GuardedBy("this")
    private @Nullable CompletableFuture<List<BinlogPosition>> nextEnds;

    @GuardedBy("this")
    private int waitingCalls;

    @GuardedBy("this")
    private Runnable wake = () -> {};

    private volatile @Nullable Thread awaitingTurn;

    private static final class Backlog {
        long received;
        long answered;
        long receivedAtLastCheck;
    }

    /**
     * @param catchUp reads each binlog's end, and completes with those once the publishers have been handed all changes
     *     up to there; it fails if the stream cannot promise that
     */
    public Fences(Supplier<CompletableFuture<List<BinlogPosition>>> catchUp, Listener listener) {
        this.catchUp = catchUp;
        this.listener = listener;
    }

    public synchronized void ask(Publisher publisher, Message.Ask ask) {
        if (publisher.issued(ask.epoch())) {
            List<Message.Ask> waiting = asks.computeIfAbsent(publisher, unused -> new ArrayList<>());
            if (waiting.size() < MAX_ASKS_PER_FILTER) {
                waiting.add(ask);
                backlogs.computeIfAbsent(publisher, unused -> new Backlog()).received++;
            }
            addWaiting(ask.waiting());
        }
    }

    /** Like {@code catchUp}, with the next read of the binlog's end, which the readers' requests share. */
    public synchronized CompletableFuture<List<BinlogPosition>> nextCatchUp(int waiting) {
        CompletableFuture<List<BinlogPosition>> ends = requireNonNullElseGet(nextEnds, CompletableFuture::new);
        nextEnds = ends;
        addWaiting(waiting);
        return ends;
    }

    @GuardedBy("this")
    private void addWaiting(int calls) {
        waitingCalls += calls;
        wake.run();
        if (isInDemand()) {
            LockSupport.unpark(awaitingTurn);
        }
    }

    private synchronized boolean isInDemand() {
        return waitingCalls >= Message.Ask.CALLS_FOR_AN_EARLY_FENCE;
    }

    /**
     * Answers requests from now on, until the workers are stopped.
     *
     * @param afterMessages runs a task after the messages that have arrived. A reader asks all its filters at once, and
     *     so those requests share one fence.
     */
    public synchronized void serve(Workers workers, List<Pace> paces, Executor afterMessages) {
        List<Job> jobs = List.of(
                workers.job(Duration.ZERO, () -> answerInTurn(paces)),
                workers.job(BUSY_INTERVAL, this::sendBusyIfDelayed));
        wake = () -> afterMessages.execute(() -> jobs.forEach(Job::wake));
    }

    private void answerInTurn(List<Pace> paces) throws InterruptedException {
        if (hasAsks()) {
            awaitingTurn = Thread.currentThread();
            for (Pace pace : paces) {
                pace.awaitTurn(this::isInDemand);
            }
            awaitingTurn = null;
            answerWaitingAsks();
        }
    }

    /**
     * Lets readers tell a slow fence, as behind a large transaction or a distant database, from a dead daemon. They
     * wait for the first, and not for the second.
     */
    private void sendBusyIfDelayed() {
        takeDelayed().forEach(Publisher::sendBusy);
    }

    /** Returns the filters with a request that was already waiting at the last call, and schedules the next call. */
    private synchronized List<Publisher> takeDelayed() {
        if (!backlogs.isEmpty()) {
            wake.run();
        }
        List<Publisher> delayed = new ArrayList<>();
        backlogs.forEach((publisher, backlog) -> {
            if (backlog.answered < backlog.receivedAtLastCheck) {
                delayed.add(publisher);
            }
            backlog.receivedAtLastCheck = backlog.received;
        });
        return delayed;
    }

    private synchronized void countAnswered(Publisher publisher, int count) {
        backlogs.computeIfPresent(publisher, (same, backlog) -> {
            backlog.answered += count;
            return backlog.answered == backlog.received ? null : backlog;
        });
    }

    private synchronized boolean hasAsks() {
        return !asks.isEmpty() || nextEnds != null;
    }

    /** Requests are collected before the binlog's end is read, since an earlier end could miss a reader's commit. */
    public void answerWaitingAsks() {
        Map<Publisher, List<Message.Ask>> collected;
        CompletableFuture<List<BinlogPosition>> forRound;
        synchronized (this) {
            forRound = nextEnds;
            nextEnds = null;
            waitingCalls = 0;
            collected = asks;
            asks = new LinkedHashMap<>();
        }
        long began = System.nanoTime();
        CompletableFuture<List<BinlogPosition>> caughtUp = catchUp.get();
        if (forRound != null) {
            caughtUp.whenComplete((ends, failure) -> {
                if (failure == null) {
                    forRound.complete(ends);
                } else {
                    forRound.completeExceptionally(failure);
                }
            });
        }
        collected.forEach((publisher, waiting) -> {
            Map<Boolean, List<Message.Ask>> byKind =
                    waiting.stream().collect(groupingBy(Message.Ask::forValues, TreeMap::new, toList()));
            byKind.forEach((forValues, each) -> answer(
                    publisher,
                    each,
                    caughtUp.thenCompose(ends ->
                            forValues ? publisher.acknowledgedWithEvictions(ends) : publisher.acknowledgedKeys()),
                    began));
        });
    }

    private void answer(
            Publisher publisher, List<Message.Ask> served, CompletableFuture<List<Stamp>> passed, long began) {
        passed.exceptionally(failure -> Stamp.NONE_AT_ALL).thenAccept(stamps -> {
            publisher.answer(stamps, served);
            countAnswered(publisher, served.size());
            boolean confirmedAll =
                    publisher.storage().partitions().stream().map(stamps::get).noneMatch(Stamp.NONE::equals);
            listener.answered(served.size(), confirmedAll, System.nanoTime() - began);
        });
    }
}
