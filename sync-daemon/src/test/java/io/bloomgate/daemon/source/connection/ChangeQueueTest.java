package io.bloomgate.daemon.source.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ChangeQueueTest {
    private static final Set<Thread.State> WAITS = Set.of(Thread.State.WAITING, Thread.State.TIMED_WAITING);
    private static final int MANY = 50_000;

    private static final Duration NEVER = Duration.ofDays(1);

    private ChangeQueue queue;
    private final List<Integer> applied = new ArrayList<>();
    private final AtomicInteger added = new AtomicInteger();

    @BeforeEach
    void open() throws InterruptedException {
        open(NEVER, NEVER);
    }

    /** Takes the first batch, which is due at once. */
    private void open(Duration shortest, Duration longest) throws InterruptedException {
        queue = new ChangeQueue(shortest, longest);
        queue.take();
    }

    @AfterEach
    void close() {
        queue.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 4032})
    void aFullQueueHoldsTheDispatcherBackAndLosesNothing(int keyBytes) throws Exception {
        runUntilItWaits(() -> addMany(keyBytes));
        assertThat(added).hasValue(ChangeQueue.MAX_BYTES / (ChangeQueue.CHANGE_BYTES + keyBytes));

        while (applied.size() < MANY) {
            queue.take().apply();
        }
        assertThat(applied).isEqualTo(IntStream.range(0, MANY).boxed().toList());
    }

    @Test
    void aLoneTransactionGoesAtItsFlush() throws Exception {
        open(Duration.ZERO, NEVER);
        FutureTask<ChangeQueue.Batch> taking = runUntilItWaits(queue::take);
        queue.add(() -> applied.add(1));
        queue.flush();

        taking.get().apply();
        assertThat(applied).containsExactly(1);
    }

    @Test
    void closeOnesGatherUntilAFenceWaits() throws Exception {
        queue.add(() -> applied.add(1));
        queue.flush();
        FutureTask<ChangeQueue.Batch> taking = runUntilItWaits(queue::take);
        queue.add(() -> applied.add(2));
        queue.hurry();

        taking.get().apply();
        assertThat(applied).containsExactly(1, 2);
    }

    @Test
    void aChangeAmidALongTransactionGoesWithoutAFlush() throws InterruptedException {
        open(Duration.ZERO, Duration.ofMillis(1));
        queue.add(() -> applied.add(1));

        queue.take().apply();
        assertThat(applied).containsExactly(1);
    }

    @Test
    void nothingIsAppliedOnceTheSessionHasEnded() throws InterruptedException {
        queue.add(() -> applied.add(1));
        queue.add(queue::close);
        queue.add(() -> applied.add(2));
        queue.hurry();
        queue.take().apply();
        queue.add(() -> applied.add(3));
        queue.take().apply();

        assertThat(applied).containsExactly(1);
    }

    @Test
    void closingReleasesTheDispatcher() throws Exception {
        FutureTask<Integer> adding = runUntilItWaits(() -> addMany(0));
        queue.close();

        assertThat(adding.get()).isEqualTo(MANY);
    }

    @Test
    void closingReleasesTheEngine() throws Exception {
        FutureTask<ChangeQueue.Batch> taking = runUntilItWaits(queue::take);
        queue.close();

        assertThat(taking.get()).isNotNull();
    }

    private int addMany(int keyBytes) {
        IntStream.range(0, MANY).forEach(nth -> {
            queue.add(() -> applied.add(nth), keyBytes);
            added.incrementAndGet();
        });
        queue.hurry();
        return added.get();
    }

    private static <T> FutureTask<T> runUntilItWaits(Callable<T> work) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.start();
        while (thread.isAlive() && !WAITS.contains(thread.getState())) {
            thread.join(1);
        }
        return task;
    }
}
