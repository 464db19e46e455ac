package io.bloomgate.daemon.rebuild;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Lists;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.KeysSinceScan;
import io.bloomgate.daemon.filter.Sizing;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One attempt to build a new generation beside the one that serves, and to switch to it. */
public final class Rebuild {

    private static final double SIZE_TOLERANCE = 0.1;

    private static final int KEYS_BETWEEN_CHECKS = 1024;
    private static final int CATCH_UP_SECONDS = 10;
    private static final Duration CATCH_UP_PAUSE = Duration.ofMillis(200);

    /** {@code drift}: how many committed keys the old generation lacked. */
    record Result(long rows, long drift) {}

    private final Rebuildable filter;
    private final FilterState state;
    private final Shards shards;
    private final KeyEncoding encoding;
    private final Throttle throttle;
    private final Stopwatch time = Stopwatch.createStarted();
    private final AtomicLong scanned = new AtomicLong();
    private volatile long expected;
    private long drift;
    private @Nullable Generation building;

    Rebuild(Rebuildable filter, Shards shards) {
        this.filter = filter;
        this.state = filter.state();
        this.shards = shards;
        this.encoding = shards.encoding();
        this.throttle = new Throttle(filter.scanLimits(), state.serving().isEmpty());
    }

    Result result() {
        return new Result(scanned.get(), drift);
    }

    public long scanned() {
        return scanned.get();
    }

    /** Zero until the rows have been counted or estimated. */
    public long expected() {
        return expected;
    }

    public boolean isYielding() {
        return throttle.isPausing();
    }

    /** Makes {@link #run} throw at its next step. */
    void cancel() {
        throttle.stop();
    }

    /**
     * Throws {@link CancellationException} if it is cancelled, or trust is withdrawn meanwhile. However it ends, an old
     * generation that it has found to lack keys serves no longer.
     */
    Generation run() throws InterruptedException {
        try {
            Generation next = filter.spec().gate() ? buildPartlyOrFully() : open();
            if (filter.spec().gate() && shards.tables() > 1) {
                awaitStreams(next);
            }
            throttle.checkNotStopped();
            if (!state.promote(next)) {
                throw new CancellationException();
            }
            return next;
        } finally {
            abandon();
        }
    }

    private Generation open() {
        Generation next = Generation.open(filter.publisher().newId());
        state.beginBuilding(next);
        begin(next);
        return next;
    }

    private Generation buildPartlyOrFully() throws InterruptedException {
        FilterState.PartialRebuild partial =
                state.beginPartialRebuild(filter.publisher().newId()).orElse(null);
        if (partial != null) {
            begin(partial.generation());
            return scan(partial.generation(), Lists.transform(partial.servers(), shards.all()::get), null, null);
        }
        Generation next = buildFromEstimate();
        if (next != null) {
            return next;
        }
        abandon();
        return build(shards.all().stream()
                .mapToLong(shard -> KeyScan.run(shard, throttle, KeyScan::count))
                .sum());
    }

    /**
     * The scan misses a row that moves to a table which it has already read. So the stream must bring that insert
     * before the switch, or a call whose fence is from before the move would find the key in neither generation.
     */
    private void awaitStreams(Generation next) throws InterruptedException {
        while (!hasCaughtUp() && state.isBuilding(next)) {
            throttle.checkNotStopped();
            Thread.sleep(CATCH_UP_PAUSE.toMillis());
        }
    }

    private boolean hasCaughtUp() throws InterruptedException {
        try {
            filter.catchUp().get(CATCH_UP_SECONDS, SECONDS);
            return true;
        } catch (ExecutionException | TimeoutException | CancellationException noStream) {
            return false;
        }
    }

    private void abandon() {
        if (building != null) {
            state.abandon(building);
            building = null;
        }
    }

    /** Builds without counting the rows. Null if there is no estimate, or it proves wrong, as after many deletes. */
    private @Nullable Generation buildFromEstimate() throws InterruptedException {
        Optional<Long> estimate = state.serving()
                .flatMap(old -> old.keysSinceScan().all().map(added -> old.scannedRows() + added.size()));
        if (estimate.isEmpty()) {
            return null;
        }
        Generation next;
        try {
            next = build(estimate.get());
        } catch (MemoryAdmission.TooLarge unlessRowsWereDeleted) {
            return null;
        }
        long right = Sizing.of(next.scannedRows(), filter.settings()).capacity();
        return Math.abs(next.capacity() - right) <= SIZE_TOLERANCE * right ? next : null;
    }

    private Generation build(long rows) throws InterruptedException {
        expected = rows;
        scanned.set(0);
        Sizing sizing = Sizing.of(rows, filter.settings());
        filter.memory().reserve(filter, sizing);
        // This daemon may have lost the lead while the rows were counted.
        throttle.checkNotStopped();
        Generation next = new Generation(filter.publisher().newId(), sizing.capacity(), sizing.shape());
        state.beginBuilding(next);
        begin(next);
        // Read the old list only now, since each key that is streamed from here on also goes to the next generation.
        Generation old = state.serving().orElse(null);
        List<KeysSinceScan.Row> keysSinceScan =
                old == null ? null : old.keysSinceScan().all().orElse(null);
        return scan(next, shards.all(), old, keysSinceScan);
    }

    private void begin(Generation next) {
        building = next;
        // DDL just before the generation was registered would not have cancelled this rebuild.
        if (!filter.shards().equals(Optional.of(shards))) {
            throw new CancellationException();
        }
    }

    private Generation scan(
            Generation next,
            List<Shards.Shard> servers,
            @Nullable Generation old,
            @Nullable List<KeysSinceScan.Row> keysSinceScan)
            throws InterruptedException {
        try (BulkAdder bits = new BulkAdder(next, old)) {
            Scanning keys = new Scanning(next, bits);
            try {
                KeyScan.scan(servers, throttle, keysSinceScan, keys);
            } finally {
                checkForDrift(old, bits.finish(), bits.allLacking());
            }
            next.finishScan(keys.rows, Instant.now(), time.elapsed().toMillis());
            return next;
        }
    }

    private final class Scanning implements KeyScan.Keys {
        private final Generation next;
        private final BulkAdder bits;
        private long rows;

        Scanning(Generation next, BulkAdder bits) {
            this.next = next;
            this.bits = bits;
        }

        @Override
        public void committed(TableSchema table, byte[] stored) {
            bits.add(encoding.hash(table.key().columnValue(stored)));
            scanned.setOpaque(++rows);
            if (rows % KEYS_BETWEEN_CHECKS == 0 && !state.isBuilding(next)) {
                throw new CancellationException();
            }
        }

        @Override
        public void hidden(TableSchema table, byte[] stored) {
            next.add(encoding.hash(table.key().columnValue(stored)));
            next.keysSinceScan().add(new KeysSinceScan.Row(table.name(), stored));
        }

        @Override
        public void uncount(long repeated) {
            rows -= repeated;
            scanned.setOpaque(rows);
        }
    }

    /** Counts keys that bypassed the binlog. The stream must catch up first, since a key may only have been new. */
    private void checkForDrift(@Nullable Generation old, List<KeyHash> lacking, long allLacking)
            throws InterruptedException {
        if (old == null || lacking.isEmpty() || !hasCaughtUp()) {
            return;
        }
        long unlogged = lacking.stream().filter(key -> !old.mightContain(key)).count();
        // The stream feeds a generation only while it serves.
        if (unlogged > 0 && state.serving().equals(Optional.of(old))) {
            // The list has a limit, past which it is a sample.
            drift = unlogged * allLacking / lacking.size();
            filter.scanFoundDrift();
        }
    }
}
