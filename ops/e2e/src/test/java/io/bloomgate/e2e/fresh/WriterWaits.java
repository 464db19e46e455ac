package io.bloomgate.e2e.fresh;

import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.testkit.Patient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Looks at a pool while a writer waits for its announcement. */
public final class WriterWaits {
    private static final int SAMPLES = 10;

    private WriterWaits() {}

    /**
     * Repeats the write until its thread has been caught waiting often enough. Gives the active connections each time.
     */
    public static List<Integer> activeConnections(HikariDataSource pool, Runnable write) throws Exception {
        AtomicBoolean isDone = new AtomicBoolean();
        AtomicInteger writes = new AtomicInteger();
        FutureTask<?> loop = new FutureTask<>(() -> {
            while (!isDone.get()) {
                write.run();
                writes.incrementAndGet();
            }
            return null;
        });
        Thread writer = new Thread(loop);
        writer.start();
        List<Integer> seen = new ArrayList<>();
        try {
            Patient.await("the writer has been seen to wait")
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        int before = writes.get();
                        if (isWaiting(writer)) {
                            int active = pool.getHikariPoolMXBean().getActiveConnections();
                            if (isWaiting(writer) && writes.get() == before) {
                                seen.add(active);
                            }
                        }
                        return seen.size() >= SAMPLES || loop.isDone();
                    });
        } finally {
            isDone.set(true);
            loop.get();
        }
        return seen;
    }

    private static boolean isWaiting(Thread writer) {
        return Stream.of(writer.getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("awaitEnd"));
    }
}
