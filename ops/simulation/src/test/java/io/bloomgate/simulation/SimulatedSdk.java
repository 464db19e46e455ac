package io.bloomgate.simulation;

import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.ProcessSettings;
import io.bloomgate.sdk.internal.read.ReadPath;
import io.bloomgate.sdk.internal.read.SdkCore;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.LoadLease;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;

/** The real read path on a virtual clock. */
final class SimulatedSdk {
    static final int MAX_LOADS = 2;
    static final Duration DEADLINE = LoadLease.LENGTH.plusSeconds(1);

    private static final int UNCONFIRMED_LOADS_PER_SECOND = 2;
    private static final int LOADS_PER_KEY_PER_SECOND = 5;
    private static final long MEMORY_BYTES = 1 << 20;
    private static final Duration FENCE_WAIT = Duration.ofMillis(100);

    private final Timers timers;
    private final EventCounts stats = new EventCounts();
    private final SdkCore core;
    private final Map<Filter, ReadPath> paths = new EnumMap<>(Filter.class);

    SimulatedSdk(Node node, ReaderPort redis, List<Filter> filters, long seed, Duration maxStaleness) {
        timers = new Timers() {
            @Override
            public long nanos() {
                return node.nanos();
            }

            @Override
            public Timer after(Duration delay, Runnable task) {
                return node.afterNanos(delay.toNanos(), task)::cancel;
            }
        };
        Random random = new Random(seed);
        // Some readers go without a mirror or a near cache, so that the paths through Redis are driven as hard.
        ProcessSettings limits = new ProcessSettings(
                Layout.DEFAULT_PREFIX,
                MAX_LOADS,
                UNCONFIRMED_LOADS_PER_SECOND,
                LOADS_PER_KEY_PER_SECOND,
                FENCE_WAIT,
                random.nextBoolean() ? MEMORY_BYTES : 0,
                random.nextBoolean() ? MEMORY_BYTES : 0);
        // Most readers make none: with so few keys, a spot check would make up for nearly every wrong denial.
        boolean spotChecks = random.nextInt(4) == 0;
        core = new SdkCore(redis, timers, random, seed, limits, spotChecks);
        for (Filter filter : filters) {
            CacheSettings cache = new CacheSettings(
                    Layout.DEFAULT_PREFIX,
                    "c",
                    filter.layout(),
                    Collections.nCopies(filter.table.keyColumns.size(), KeyForm.INTEGER),
                    "",
                    Duration.ofMinutes(5),
                    DEADLINE,
                    Duration.ZERO,
                    maxStaleness,
                    Set.of());
            paths.put(filter, core.newPath(cache, stats, value -> true));
        }
    }

    long count(CacheStats.Event event) {
        return stats.count(event);
    }

    /** False until Redis has told this process how a composite key is hashed. */
    boolean knowsEncoding(RowKey key) {
        return !slot(key).encoding().isEmpty();
    }

    private Slot slot(RowKey key) {
        return paths.get(Filter.of(key)).entries().slot(Key.of(Filter.bytes(key)));
    }

    CompletableFuture<?> announce() {
        return core.announcer().announce();
    }

    /** Does not wait for the fences, which no promise depends on. */
    void sync() {
        core.sync();
    }

    CompletableFuture<Optional<byte[]>> get(
            RowKey key,
            boolean fresh,
            boolean readsReplicas,
            Function<Route, CompletableFuture<Optional<byte[]>>> loader) {
        LoadTask load = new LoadTask() {
            @Override
            public CompletableFuture<Optional<Value>> start(Route route) {
                return loader.apply(route).thenApply(SimulatedSdk.this::asValue);
            }

            @Override
            public boolean readsReplicas() {
                return readsReplicas;
            }
        };
        return get(key, fresh, load);
    }

    /** A read on the caller's thread, whose loader sees a snapshot of that age. */
    CompletableFuture<?> getInSnapshot(
            RowKey key, long ageNanos, Supplier<CompletableFuture<Optional<byte[]>>> loader) {
        long began = timers.nanos() - ageNanos;
        AtomicBoolean isSpent = new AtomicBoolean();
        LoadTask load = new LoadTask() {
            @Override
            public CompletableFuture<Optional<Value>> start(Route route) {
                isSpent.set(true);
                return loader.get().thenApply(SimulatedSdk.this::asValue);
            }

            @Override
            public boolean runsOnCaller() {
                return true;
            }

            @Override
            public boolean isSpent() {
                return isSpent.get();
            }

            @Override
            public OptionalLong snapshotAt() {
                return OptionalLong.of(began);
            }
        };
        return get(key, false, load).whenComplete((row, failure) -> isSpent.set(true));
    }

    private Optional<Value> asValue(Optional<byte[]> row) {
        return row.map(bytes -> Value.loaded(bytes, Duration.ofHours(1), timers.nanos(), false));
    }

    private CompletableFuture<Optional<byte[]>> get(RowKey key, boolean fresh, LoadTask load) {
        long deadline = timers.nanos() + DEADLINE.toNanos();
        ReadPath path = paths.get(Filter.of(key));
        Slot slot = slot(key);
        Optional<Value> atOnce = fresh ? null : path.answerAtOnce(slot);
        return (atOnce == null
                        ? path.get(
                                        slot,
                                        load,
                                        deadline,
                                        Value.UNLABELLED,
                                        path.policy().begin(fresh))
                                .resultByDeadline()
                        : CompletableFuture.completedFuture(atOnce))
                .thenApply(value -> value.map(Value::bytes));
    }
}
