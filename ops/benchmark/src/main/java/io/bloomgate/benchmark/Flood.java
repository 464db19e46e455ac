package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** A service under a flood: each second 1,000 absent keys, 10 rows inserted and read, and 200 reads of hot rows. */
final class Flood {
    private static final int ABSENT_PER_SECOND = 1_000;
    private static final int INSERTS_PER_SECOND = 10;
    private static final int HOT_READS_PER_SECOND = 200;
    private static final int HOT_ROWS = 500;
    private static final Duration SHORTEST_RUN = Duration.ofSeconds(10);
    private static final Duration EDIT_PAUSE = Duration.ofMillis(100);
    private static final AtomicLong NEXT_ID = new AtomicLong(1L << 50);

    /** Something that happens to the database meanwhile. */
    interface Event {
        void happen() throws Exception;
    }

    /**
     * @param refusedPercent of the calls for absent keys and new rows
     * @param longestStale from an update's commit until a read gave the new value
     */
    record Outcome(double refusedPercent, double hitPercent, Duration longestStale) {}

    private final Testbed testbed;
    private final GatedCache<Long, Post> cache;
    private final LongAdder hotLoads = new LongAdder();
    private final LongAdder calls = new LongAdder();
    private final LongAdder refused = new LongAdder();
    private final LongAdder wrong = new LongAdder();

    Flood(Testbed testbed, Gated reader) throws Exception {
        this.testbed = testbed;
        cache = reader.cache("flooded", id -> {
            hotLoads.add(id < Keys.id(HOT_ROWS) && Keys.exists(id) ? 1 : 0);
            return testbed.table.load(id);
        });
    }

    /** Lasts at least ten seconds. The event begins after the first. */
    Outcome during(Event event) throws Exception {
        for (int row = 0; row < HOT_ROWS; row++) {
            cache.get(Keys.id(row));
        }
        List.of(hotLoads, calls, refused, wrong).forEach(LongAdder::reset);
        AtomicBoolean over = new AtomicBoolean();
        List<Future<Long>> loops = List.of(
                repeat(over, ABSENT_PER_SECOND, () -> count(testbed.keys.absent(), false)),
                repeat(over, INSERTS_PER_SECOND, this::insertAndRead),
                repeat(
                        over,
                        HOT_READS_PER_SECOND,
                        () -> cache.getAsync(Keys.id(ThreadLocalRandom.current().nextInt(HOT_ROWS)))));
        Future<Duration> stale = Loops.THREADS.submit(() -> longestStale(over));
        long endsAt = System.nanoTime() + SHORTEST_RUN.toNanos();
        try {
            Thread.sleep(1000);
            event.happen();
            // What the event has set off shows for a while after it.
            Thread.sleep(
                    Math.max(2000, Duration.ofNanos(endsAt - System.nanoTime()).toMillis()));
        } finally {
            over.set(true);
        }
        for (Future<Long> loop : loops) {
            loop.get();
        }
        checkState(wrong.sum() == 0, "An answer was wrong.");
        return new Outcome(
                100.0 * refused.sum() / calls.sum(),
                100 - 100.0 * hotLoads.sum() / loops.get(2).get(),
                stale.get());
    }

    /** At even intervals, whatever became of earlier calls. Gives how many there were. */
    private static Future<Long> repeat(AtomicBoolean over, int perSecond, Callable<?> call) {
        return Loops.THREADS.submit(() -> {
            long start = System.nanoTime();
            long made = 0;
            for (; !over.get(); made++) {
                Thread.sleep(Math.max(
                        0,
                        made * 1000 / perSecond
                                - Duration.ofNanos(System.nanoTime() - start).toMillis()));
                call.call();
            }
            return made;
        });
    }

    private Future<?> insertAndRead() throws Exception {
        long id = NEXT_ID.incrementAndGet();
        testbed.table.insert(id);
        return count(id, true);
    }

    private Future<?> count(long id, boolean exists) {
        return cache.getAsync(id).whenComplete((row, failure) -> {
            calls.increment();
            refused.add(failure == null ? 0 : 1);
            wrong.add(failure == null && row.isPresent() != exists ? 1 : 0);
        });
    }

    /** Caches a row, edits it, and waits for the edit to show; again and again. */
    private Duration longestStale(AtomicBoolean over) throws Exception {
        long longest = 0;
        while (!over.get()) {
            long id = testbed.keys.present();
            try {
                int author = (cache.get(id).orElseThrow().author() + 1) % 1000;
                testbed.table.write("UPDATE posts SET author = " + author + " WHERE id = ?", id);
                long committedAt = System.nanoTime();
                while (cache.get(id).orElseThrow().author() != author) {
                    Thread.sleep(5);
                }
                longest = Math.max(longest, System.nanoTime() - committedAt);
            } catch (OverloadException notStale) {
                refused.increment();
            }
            Thread.sleep(EDIT_PAUSE.toMillis());
        }
        return Duration.ofNanos(longest);
    }
}
