package io.bloomgate.sdk;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.lab.simulation.Node;
import java.time.Duration;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The real read path on a virtual clock. It lives in this package to reach classes that users cannot. */
public final class SimulatedSdk {
    public static final int MAX_LOADS = 2;
    public static final Duration DEADLINE = Lease.LENGTH.plusSeconds(1);

    private static final int UNCONFIRMED_LOADS_PER_SECOND = 2;
    private static final Duration FENCE_WAIT = Duration.ofMillis(100);

    private final ReadPath path;

    public SimulatedSdk(Node node, RedisPort redis, Layout filter, long seed) {
        Timers timers = new Timers() {
            @Override
            public long nanos() {
                return node.nanos();
            }

            @Override
            public Timer after(Duration delay, Runnable task) {
                return node.afterNanos(delay.toNanos(), task)::cancel;
            }
        };
        LoadCap cap = new LoadCap(MAX_LOADS, UNCONFIRMED_LOADS_PER_SECOND, timers);
        path = new ReadPath(
                new ReadContext(redis, timers, new Random(seed), seed, cap, FENCE_WAIT),
                new CacheSettings("c", filter, Duration.ofHours(1), Duration.ofMinutes(5), DEADLINE, Duration.ZERO));
    }

    public CompletableFuture<Optional<byte[]>> get(long key, Supplier<CompletableFuture<Optional<byte[]>>> loader) {
        long deadline = path.context.timers.nanos() + DEADLINE.toNanos();
        return path.get(path.entries.slot(IntegerKey.encode(key)), loader::get, deadline, Value.UNLABELLED)
                .thenApply(value -> value.map(Value::bytes));
    }
}
