package io.bloomgate.daemon.publish;

import com.google.common.base.Suppliers;
import com.google.common.collect.EvictingQueue;
import com.google.common.collect.Maps;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * The daemon's side of announcements. All writers of the moment share one round:
 *
 * <ol>
 *   <li>It reads the mark from Redis, with the readers that hold a lease.
 *   <li>It passes one fence for values, over all filters.
 *   <li>It tells the readers the mark, and the stamps that show its writes. A filter that is late is left out.
 *   <li>When each of those readers has confirmed, it tells the writers.
 * </ol>
 *
 * <p>Rounds only save time. A writer that hears of none waits until the leases have lapsed, so any message may be lost,
 * and nothing is handed over to the next leader.
 *
 * <p>All of it runs on one event loop, which must also bring Redis's replies and messages.
 */
public final class Rounds {
    /** Well within a reader's lease, which it loses if no round comes. */
    private static final Duration LONGEST_FENCE = Duration.ofMillis(200);

    /** Keeps the readers' confirmations to 5,000 a second, however many readers there are. */
    private static final Duration PAUSE_PER_READER = Duration.ofNanos(200_000);

    private static final int MAX_UNCONFIRMED = 256;

    private record Unconfirmed(long marksId, long mark, Set<Long> readers) {}

    private final RedisPort redis;
    private final String prefix;
    private final long id;
    private final List<FilterRounds> filters;
    private final IntFunction<CompletableFuture<List<BinlogPosition>>> catchUp;
    private final Executor loop;
    private final BiConsumer<Duration, Runnable> timer;

    /** A later round that is confirmed stands for the earlier ones, so the oldest can be forgotten. */
    private final Queue<Unconfirmed> unconfirmed = EvictingQueue.create(MAX_UNCONFIRMED);

    /** No round waits for these filters, until one of their fences has been quick again. */
    private final Set<FilterRounds> slow = new HashSet<>();

    private long number;
    private long lastMark;
    private int waitingWriters;
    private boolean isWanted;
    private boolean isBusy;
    private boolean isStopped;

    /**
     * Begins no round until it is woken.
     *
     * @param catchUp {@link Fences#nextCatchUp}
     * @param timer runs a task after a delay, on any thread
     */
    public Rounds(
            RedisPort redis,
            List<Publisher> publishers,
            IntFunction<CompletableFuture<List<BinlogPosition>>> catchUp,
            Executor loop,
            BiConsumer<Duration, Runnable> timer) {
        this.redis = redis;
        this.prefix = publishers.get(0).storage().layout().prefix();
        this.id = publishers.get(0).newId();
        this.filters = publishers.stream().map(FilterRounds::new).toList();
        this.catchUp = catchUp;
        this.loop = loop;
        this.timer = timer;
    }

    public void onMessage(Message message) {
        if (message instanceof Message.Marked marked) {
            waitingWriters += marked.waiting();
            wake();
        } else if (message instanceof Message.Confirmed confirmed) {
            for (Unconfirmed round : unconfirmed) {
                if (round.mark() <= confirmed.mark()) {
                    round.readers().remove(confirmed.reader());
                }
            }
            finishConfirmed();
        }
    }

    /** Call this once a second, from any thread. Readers take leases only while they hear rounds. */
    public void tick() {
        loop.execute(this::wake);
    }

    /** May be called from any thread. */
    public void stop() {
        loop.execute(() -> isStopped = true);
    }

    private void wake() {
        isWanted = true;
        if (isBusy || isStopped) {
            return;
        }
        isWanted = false;
        isBusy = true;
        redis.run(new ScriptCall(Script.READERS).key(Layout.marks(prefix))).whenComplete((reply, failure) -> {
            if (failure == null && reply.outcome().equals("ok")) {
                begin(reply);
            } else {
                rest(Duration.ZERO);
            }
        });
    }

    private void begin(Reply marks) {
        long marksId = Long.parseLong(marks.text(1));
        long mark = Long.parseLong(marks.text(2));
        Set<Long> readers = new HashSet<>();
        for (int nth = 4; nth < marks.parts().size(); nth++) {
            readers.add(Long.parseLong(marks.text(nth)));
        }
        Duration pause = PAUSE_PER_READER.multipliedBy(readers.size());
        if (mark != lastMark) {
            lastMark = mark;
            unconfirmed.add(new Unconfirmed(marksId, mark, readers));
        }

        int waiting = waitingWriters;
        waitingWriters = 0;
        Supplier<CompletableFuture<List<BinlogPosition>>> ends = Suppliers.memoize(() -> catchUp.apply(waiting));
        Map<FilterRounds, CompletableFuture<?>> fences = new LinkedHashMap<>();
        filters.forEach(filter -> filter.begin(mark, ends).ifPresent(fence -> fences.put(filter, fence)));
        CompletableFuture<Void> due = CompletableFuture.allOf(Maps.filterKeys(fences, filter -> !slow.contains(filter))
                .values()
                .toArray(CompletableFuture<?>[]::new));
        after(LONGEST_FENCE, () -> {
            slow.removeAll(fences.keySet());
            slow.addAll(Maps.filterValues(fences, fence -> !fence.isDone()).keySet());
            due.complete(null);
        });
        due.thenRunAsync(
                () -> {
                    fences.values().stream().filter(late -> !late.isDone()).forEach(late -> late.thenRun(this::tick));
                    publish(marksId, mark, !marks.text(3).isEmpty());
                    rest(pause);
                },
                loop);
    }

    private void publish(long marksId, long mark, boolean areInUse) {
        Map<String, Round.Filter> reports = new LinkedHashMap<>();
        filters.forEach(filter -> reports.put(filter.name(), filter.report(mark)));
        redis.publish(Layout.rounds(prefix), new Round(marksId, mark, areInUse, id, ++number, reports));
        finishConfirmed();
    }

    private void finishConfirmed() {
        unconfirmed.stream()
                .filter(round -> round.readers().isEmpty())
                .reduce((earlier, later) -> later)
                .ifPresent(last -> {
                    unconfirmed.removeIf(round -> round.mark() <= last.mark());
                    redis.publish(Layout.rounds(prefix), new Message.Finished(last.marksId(), last.mark()));
                });
    }

    private void rest(Duration pause) {
        after(pause, () -> {
            isBusy = false;
            if (isWanted) {
                wake();
            }
        });
    }

    private void after(Duration delay, Runnable task) {
        timer.accept(delay, () -> loop.execute(task));
    }
}
