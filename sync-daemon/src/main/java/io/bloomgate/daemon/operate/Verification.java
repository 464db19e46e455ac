package io.bloomgate.daemon.operate;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.WrittenKey;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.rebuild.KeyScan;
import io.bloomgate.daemon.rebuild.Rebuildable;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * Compares a filter's tables with the bits that are in Redis. A filter that lacks a key loses its trust.
 *
 * <p>The bits are copied, as many partitions as the heap can spare, and the keys are scanned against the copy. A key
 * that the copy lacks may only be newer, so Redis is asked again after a fence. Within a generation bits are never
 * unset, so a key that Redis still lacks is really missing. After a new generation that proves nothing, since the row
 * may have been deleted meanwhile; that partition is verified again.
 */
public final class Verification {
    private static final int MAX_MISSING = 100_000;
    private static final int MAX_EXAMPLES = 5;
    private static final int MAX_SUSPECTS = 10_000;
    private static final int PROBES_AT_ONCE = 64;
    private static final int MAX_ROUNDS = 4;
    private static final Duration INSTALL_WAIT = Duration.ofSeconds(30);
    private static final Duration INSTALL_POLL = Duration.ofMillis(50);

    /**
     * {@code complete} is false if it stopped early, having found so many missing keys. The {@code examples} of them
     * are written as {@code explain} takes them.
     */
    public record Result(
            String filter, long rows, long missing, List<String> examples, boolean complete, int passes, long millis) {}

    /** Both count a row once for each pass over the table. */
    public record Progress(long scanned, long expected) {}

    /** Describes the generation that is in Redis, without keeping its bits on the heap. */
    private record Installed(long id, Shape shape, long keys) {}

    private final Rebuildable filter;
    private final Publisher publisher;
    private final RedisPort redis;
    private final Shards shards;
    private final KeyEncoding encoding;
    private final Throttle throttle;
    private final AtomicLong scanned = new AtomicLong();
    private final AtomicLong expected = new AtomicLong();
    private final Map<KeyHash, byte[]> suspects = new LinkedHashMap<>();
    private final List<String> examples = new ArrayList<>();
    private final Set<KeyHash> missing = new HashSet<>();
    private final Set<Integer> undecided = new TreeSet<>();
    private long rows;
    private int passes;

    public Verification(Rebuildable filter, RedisPort redis) {
        this.filter = filter;
        this.publisher = filter.publisher();
        this.redis = redis;
        this.throttle = new Throttle(filter.scanLimits(), false);
        if (!filter.spec().gate()) {
            throw new Refusal("The filter '" + name() + "' has no gate, and so no bits to verify.");
        }
        this.shards = filter.shards().orElseThrow(this::notServing);
        this.encoding = shards.encoding();
    }

    public Progress progress() {
        return new Progress(scanned.get(), expected.get());
    }

    /** May be called from any thread. */
    public void stop() {
        throttle.stop();
    }

    public Result run() throws InterruptedException {
        Stopwatch time = Stopwatch.createStarted();
        IntStream.range(0, Layout.PARTITIONS).forEach(undecided::add);
        try {
            for (int round = 0; round < MAX_ROUNDS && !undecided.isEmpty() && !hasSeenEnough(); round++) {
                round();
            }
        } finally {
            // Trust is withdrawn only now, since the remaining keys could not be checked without fences.
            if (!missing.isEmpty()) {
                filter.lacksKeys();
            }
        }
        if (missing.isEmpty() && !undecided.isEmpty()) {
            throw new Refusal("The filter '" + name() + "' kept changing, or its stream fell behind, so nothing is"
                    + " proved. See bloomgate status, and verify again.");
        }
        return new Result(
                name(),
                rows,
                missing.size(),
                List.copyOf(examples),
                undecided.isEmpty() && !hasSeenEnough(),
                passes,
                time.elapsed().toMillis());
    }

    private void round() throws InterruptedException {
        Installed installed = awaitInstalled();
        int atOnce = filter.memory().lendForCopy(installed.shape());
        try {
            List<List<Integer>> groups = Lists.partition(List.copyOf(undecided), atOnce);
            undecided.clear();
            expected.addAndGet(groups.size() * installed.keys());
            for (List<Integer> partitions : groups) {
                if (!hasSeenEnough()) {
                    pass(partitions);
                }
            }
        } finally {
            filter.memory().takeCopyBack();
        }
    }

    private void pass(List<Integer> partitions) throws InterruptedException {
        Installed installed = awaitInstalled();
        CopiedBits copy = new CopiedBits(redis, filter.spec().layout(), installed.shape(), partitions);
        partitions.stream().filter(partition -> !copy.covers(partition)).forEach(undecided::add);
        long before = scanned.get();
        passes++;
        try {
            // Only committed rows count here, so no key is looked up as one that may be hidden.
            KeyScan.scan(shards.all(), throttle, List.of(), new KeyScan.Keys() {
                @Override
                public void committed(TableSchema table, byte[] stored) {
                    compare(table.key().columnValue(stored), copy, installed);
                }

                @Override
                public void hidden(TableSchema table, byte[] stored) {}

                @Override
                public void uncount(long repeated) {
                    scanned.addAndGet(-repeated);
                }
            });
            examineSuspects(installed);
        } catch (CancellationException ended) {
            if (!hasSeenEnough()) {
                throw ended;
            }
        }
        rows = scanned.get() - before;
    }

    private void compare(byte[] columnValue, CopiedBits copy, Installed installed) {
        KeyHash key = encoding.hash(columnValue);
        scanned.incrementAndGet();
        if (copy.covers(key.partition()) && !copy.mightContain(key)) {
            suspects.put(key, columnValue);
        }
        try {
            if (suspects.size() >= MAX_SUSPECTS) {
                examineSuspects(installed);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (hasSeenEnough() || Thread.currentThread().isInterrupted()) {
            throw new CancellationException();
        }
    }

    private void examineSuspects(Installed installed) throws InterruptedException {
        OwnFence fence = OwnFence.pass(filter);
        for (List<KeyHash> keys : Iterables.partition(suspects.keySet(), PROBES_AT_ONCE)) {
            List<CompletableFuture<StoredKey>> sent = keys.stream()
                    .map(key -> StoredKey.read(filter, encoding, key, 0))
                    .toList();
            List<StoredKey> found = sent.stream().map(CompletableFuture::join).toList();
            boolean switched = !filter.state().serving().map(Generation::id).equals(Optional.of(installed.id()));
            for (int i = 0; i < keys.size(); i++) {
                judge(keys.get(i), found.get(i), !switched && fence.confirms(keys.get(i), found.get(i)));
            }
        }
        suspects.clear();
    }

    private void judge(KeyHash key, StoredKey found, boolean conclusive) {
        if (found.bits() == StoredKey.Bits.DENIED && conclusive) {
            if (missing.add(key) && examples.size() < MAX_EXAMPLES) {
                examples.add(WrittenKey.of(Objects.requireNonNull(suspects.get(key)), encoding));
            }
        } else if (found.bits() != StoredKey.Bits.PASSES) {
            undecided.add(key.partition());
        }
    }

    /** Waits for a switch or a repair to end. */
    private Installed awaitInstalled() throws InterruptedException {
        Stopwatch waited = Stopwatch.createStarted();
        while (waited.elapsed().compareTo(INSTALL_WAIT) < 0) {
            Generation serving = filter.state().serving().orElseThrow(this::notServing);
            if (!filter.shards().equals(Optional.of(shards))) {
                throw new Refusal("The tables of '" + name() + "' have changed meanwhile. Verify again.");
            }
            if (publisher.isInstalled(serving) && publisher.confirmsAll()) {
                return new Installed(serving.id(), serving.shape(), serving.keys());
            }
            Thread.sleep(INSTALL_POLL.toMillis());
        }
        throw notServing();
    }

    private boolean hasSeenEnough() {
        return missing.size() >= MAX_MISSING;
    }

    private Refusal notServing() {
        return new Refusal("The filter '" + name() + "' is not serving, so readers do not believe its bits and there is"
                + " nothing to verify. See: bloomgate status");
    }

    private String name() {
        return filter.spec().filter();
    }
}
