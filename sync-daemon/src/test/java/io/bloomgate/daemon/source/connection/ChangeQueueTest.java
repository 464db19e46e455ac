package io.bloomgate.daemon.source.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class ChangeQueueTest {
    private static final int MANY = 50_000;

    private final ChangeQueue queue = new ChangeQueue();
    private final List<Integer> applied = new ArrayList<>();
    private final AtomicInteger added = new AtomicInteger();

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
    void aLoneChangeGoesAtItsFlush() throws Exception {
        FutureTask<ChangeQueue.Batch> taking = runUntilItWaits(queue::take);
        queue.add(() -> applied.add(1));
        queue.flush();

        taking.get().apply();
        assertThat(applied).containsExactly(1);
    }

    @Test
    void nothingIsAppliedOnceTheSessionHasEnded() throws InterruptedException {
        queue.add(() -> applied.add(1));
        queue.add(queue::close);
        queue.add(() -> applied.add(2));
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
        queue.flush();
        return added.get();
    }

    private static <T> FutureTask<T> runUntilItWaits(Callable<T> work) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.start();
        while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
            thread.join(1);
        }
        return task;
    }
}
