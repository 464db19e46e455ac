package io.bloomgate.daemon.scan;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Shards;
import io.bloomgate.daemon.publish.Generation;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Message;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks readers' reports of rows that the filter denied, and repairs the filter where they are right. */
public final class DriftCheck {
    private static final Logger LOG = LoggerFactory.getLogger(DriftCheck.class);
    private static final int MAX_REPORTS = 256;

    private static final int CATCH_UP_SECONDS = 10;
    private static final Duration PAUSE = Duration.ofMillis(100);
    /** A writer that keeps bypassing the binlog must not keep the database scanning. */
    private static final long REBUILD_SPACING_NANOS = Duration.ofMinutes(1).toNanos();

    private final String name;
    private final Scanned filter;
    private final Rebuilder rebuilder;
    private final BlockingQueue<byte[]> reports = new ArrayBlockingQueue<>(MAX_REPORTS);
    private final AtomicLong confirmed = new AtomicLong();
    private boolean rebuildOwed;
    private long rebuiltAt = System.nanoTime() - REBUILD_SPACING_NANOS;

    public DriftCheck(String name, Scanned filter, Rebuilder rebuilder) {
        this.name = name;
        this.filter = filter;
        this.rebuilder = rebuilder;
    }

    /** Reports past the limit are dropped; the rebuild that the others cause finds their keys. */
    public void report(byte[] key) {
        if (key.length <= Message.Drift.MAX_KEY_BYTES && lacks(key)) {
            reports.offer(key);
        }
    }

    public long confirmed() {
        return confirmed.get();
    }

    /** Runs until the thread is interrupted. */
    public void serve() throws InterruptedException {
        while (true) {
            byte[] key = reports.poll(1, SECONDS);
            if (key != null && isDrift(key)) {
                hash(key).ifPresent(hash -> filter.publisher().touch(hash, true));
                filter.publisher().flush();
                confirmed.incrementAndGet();
                rebuildOwed = true;
            }
            if (rebuildOwed && System.nanoTime() - rebuiltAt >= REBUILD_SPACING_NANOS) {
                LOG.warn(
                        "Filter '{}' lacked a key that a reader found. Does something write with sql_log_bin=0?", name);
                rebuildOwed = false;
                rebuiltAt = System.nanoTime();
                rebuilder.request("drift");
            }
        }
    }

    /** The row is looked up first: whatever logged it has then been streamed by the time of the second look. */
    private boolean isDrift(byte[] key) throws InterruptedException {
        Optional<Shards> shards = filter.shards();
        if (shards.isEmpty() || !lacks(key)) {
            return false;
        }
        Thread.sleep(PAUSE.toMillis());
        try (Primary primary = filter.database().connect()) {
            if (!new KeyScan(primary, shards.get(), new Throttle(filter.scanLimits(), true)).exists(key)) {
                return false;
            }
            filter.catchUp().get(CATCH_UP_SECONDS, SECONDS);
            return lacks(key);
        } catch (SQLException | ExecutionException | TimeoutException | RuntimeException e) {
            LOG.debug("Could not check a reader's report on filter '{}'.", name, e);
            return false;
        }
    }

    private Optional<KeyHash> hash(byte[] columnValue) {
        return filter.shards().map(shards -> shards.encoding().hash(columnValue));
    }

    private boolean lacks(byte[] columnValue) {
        Optional<Generation> serving = filter.publisher().serving();
        return serving.isPresent()
                && hash(columnValue)
                        .filter(key -> !serving.get().mightContain(key))
                        .isPresent();
    }
}
