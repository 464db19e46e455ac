package io.bloomgate.daemon.rebuild;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Ascii;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.filter.WrittenKey;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Throttle;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Message;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks up keys that are not in the filter, although a reader's loader has found their rows. If the tables have such a
 * key, its write bypassed the binlog and the filter is wrong. If not, that cache's loader reads other tables.
 */
public final class DriftCheck {
    private static final Logger LOG = LoggerFactory.getLogger(DriftCheck.class);
    private static final int MAX_REPORTS = 256;
    private static final int MAX_SHOWN_KEY_CHARS = 100;
    private static final int CATCH_UP_SECONDS = 10;
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** {@code cache} is null if the reader has no proof, and only suspects the key. */
    @SuppressWarnings("ArrayRecordComponent") // Reports are never compared.
    private record Report(byte[] key, @Nullable String cache) {}

    private final String name;
    private final Rebuildable filter;
    private final Executor threads;
    private final BlockingQueue<Report> reports = new ArrayBlockingQueue<>(MAX_REPORTS);
    private final AtomicBoolean hasTurn = new AtomicBoolean();
    private final AtomicLong confirmed = new AtomicLong();

    /** {@code threads}: shared by all filters, which take turns. */
    public DriftCheck(String name, Rebuildable filter, Executor threads) {
        this.threads = threads;
        this.name = name;
        this.filter = filter;
    }

    /** Says why a cache is in doubt. The key is left out, since this text reaches logs and the health endpoint. */
    public static String explainDoubt(String filter, String source, boolean tablesLackKey) {
        return "Its loader finds a row whose key the filter '" + filter + "' denies"
                + (tablesLackKey
                        ? ", and that is not in " + source + ". Check that the cache names the right filter, that all"
                                + " of the table's shards are on the daemon's servers, and that the loader neither changes the"
                                + " key without a keyMapper nor makes up a value for a missing row, such as an empty page."
                        : ".");
    }

    /** Queues a key, or drops it if the queue is full. Readers repeat their proofs, and a rebuild finds any key. */
    public void report(byte[] key, @Nullable String cache) {
        if (key.length <= Message.Drift.MAX_KEY_BYTES && lacks(key)) {
            reports.offer(new Report(key, cache));
            takeTurn();
        }
    }

    public long confirmed() {
        return confirmed.get();
    }

    private void takeTurn() {
        if (!reports.isEmpty() && hasTurn.compareAndSet(false, true)) {
            threads.execute(this::checkNext);
        }
    }

    private void checkNext() {
        Report report = reports.poll();
        Optional<Shards> shards = filter.shards();
        try {
            if (report != null && shards.isPresent() && lacks(report.key())) {
                Thread.sleep(PAUSE.toMillis());
                check(report, shards.get());
            }
        } catch (InterruptedException leadLost) {
            return;
        } catch (ExecutionException | TimeoutException | RuntimeException e) {
            LOG.debug("Could not check a reader's report on filter '{}'.", name, e);
        }
        hasTurn.set(false);
        takeTurn();
    }

    /** The row is looked up before the stream catches up, so a logged insert is in the filter by the last test. */
    private void check(Report report, Shards shards) throws InterruptedException, ExecutionException, TimeoutException {
        Optional<Generation> before = filter.state().serving();
        Throttle throttle = new Throttle(filter.scanLimits(), true);
        boolean exists = shards.all().stream()
                .anyMatch(shard -> KeyScan.run(shard, throttle, scan -> scan.exists(report.key())));
        filter.catchUp().get(CATCH_UP_SECONDS, SECONDS);
        // After a new generation, a missing key proves nothing: the row may have been deleted meanwhile.
        if (!lacks(report.key()) || !filter.state().serving().equals(before)) {
            return;
        }
        if (exists) {
            // Add the key, since readers limit the loads of keys that even untrusted bits lack.
            hash(report.key()).ifPresent(filter.state()::addUnlogged);
            confirmed.incrementAndGet();
            filter.lacksKeys();
        } else if (report.cache() != null) {
            String key = Ascii.truncate(WrittenKey.of(report.key(), shards.encoding()), MAX_SHOWN_KEY_CHARS, "...");
            if (filter.publisher().objections().noteKeyNotInTables(report.cache(), key)) {
                LOG.warn(
                        "Cache '{}' rejects nothing until this is mended. {}",
                        report.cache(),
                        explainDoubt(name, filter.spec().toString(), true));
            }
        }
    }

    private Optional<KeyHash> hash(byte[] columnValue) {
        try {
            return filter.shards().map(shards -> shards.encoding().hash(columnValue));
        } catch (IllegalArgumentException ofOtherColumns) {
            return Optional.empty();
        }
    }

    private boolean lacks(byte[] columnValue) {
        Optional<Generation> serving = filter.state().serving();
        return serving.isPresent()
                && hash(columnValue)
                        .filter(key -> !serving.get().mightContain(key))
                        .isPresent();
    }
}
