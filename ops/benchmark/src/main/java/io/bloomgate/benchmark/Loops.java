package io.bloomgate.benchmark;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** The load generators. Their threads share nothing that is written during a round. */
final class Loops {
    static final ExecutorService THREADS = Executors.newCachedThreadPool(
            new ThreadFactoryBuilder().setDaemon(true).setNameFormat("load-%d").build());

    /** A closed loop times one call in this many. */
    private static final int SAMPLING = 31;

    private static final int FILLING_THREADS = 64;
    private static final int OPEN_LOOP_THREADS = 256;

    private interface Worker {
        void work(int index, long startNanos, AtomicBoolean over, Tally tally);
    }

    interface Step {
        void take(int nth) throws Exception;
    }

    private Loops() {}

    /** Takes each step once, on several threads. It is for filling caches. */
    static void forEach(int count, Step step) throws Exception {
        AtomicInteger next = new AtomicInteger();
        Callable<Boolean> share = () -> {
            for (int nth = next.getAndIncrement(); nth < count; nth = next.getAndIncrement()) {
                step.take(nth);
            }
            return true;
        };
        for (Future<Boolean> thread : THREADS.invokeAll(Collections.nCopies(FILLING_THREADS, share))) {
            thread.get();
        }
    }

    /** Each thread calls again as soon as it has its answer. */
    static Workload closed(int threads, Call call) {
        return closed(threads, SAMPLING, call);
    }

    /** One thread, with every call timed. It is for calls so slow that a sample would be too small. */
    static Workload backToBack(Call call) {
        return closed(1, 1, call);
    }

    private static Workload closed(int threads, int sampling, Call call) {
        return onThreads(threads, (index, start, over, tally) -> {
            for (long nth = index; !over.get(); nth++) {
                if (nth % sampling == 0) {
                    long before = System.nanoTime();
                    if (tally.count(call)) {
                        tally.latencyNanos.recordValue(System.nanoTime() - before);
                    }
                } else {
                    tally.count(call);
                }
            }
        });
    }

    /** Calls are due at even intervals, whatever became of earlier ones. Latency counts from when a call was due. */
    static Workload open(int perSecond, Call call) {
        return open(perSecond, OPEN_LOOP_THREADS, call);
    }

    static Workload open(int perSecond, int threads, Call call) {
        return length -> onThreads(threads, (index, start, over, tally) -> {
                    long calls = perSecond * length.toMillis() / 1000;
                    for (long nth = index; nth < calls; nth += threads) {
                        long due = start + nth * 1_000_000_000 / perSecond;
                        long began;
                        while ((began = System.nanoTime()) - due < 0) {
                            LockSupport.parkNanos(due - began);
                        }
                        boolean right = tally.count(call);
                        long ended = System.nanoTime();
                        if (right) {
                            tally.latencyNanos.recordValue(ended - due);
                        }
                        tally.heldNanos += ended - began;
                    }
                })
                .run(length);
    }

    private static Workload onThreads(int threads, Worker worker) {
        return length -> {
            CountDownLatch ready = new CountDownLatch(threads);
            CompletableFuture<Long> start = new CompletableFuture<>();
            AtomicBoolean over = new AtomicBoolean();
            List<Future<Tally>> running = IntStream.range(0, threads)
                    .mapToObj(index -> THREADS.submit(() -> {
                        Tally tally = new Tally();
                        ready.countDown();
                        worker.work(index, start.get(), over, tally);
                        return tally;
                    }))
                    .toList();
            ready.await();
            start.complete(System.nanoTime());
            Thread.sleep(length.toMillis());
            over.set(true);
            List<Tally> tallies = new ArrayList<>();
            for (Future<Tally> thread : running) {
                tallies.add(thread.get());
            }
            Tally total = new Tally();
            total.nanos = System.nanoTime() - start.get();
            total.ended = Instant.now();
            tallies.forEach(total::add);
            return total;
        };
    }
}
