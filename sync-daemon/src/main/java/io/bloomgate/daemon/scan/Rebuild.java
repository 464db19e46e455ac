package io.bloomgate.daemon.scan;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.inspect.Primary;
import io.bloomgate.daemon.inspect.Shards;
import io.bloomgate.daemon.publish.Generation;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Shape;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One attempt to build a new generation beside the one that serves, and to switch to it. */
public final class Rebuild {
    private static final double HEADROOM = 1.5;
    /** Two generations are in memory during a rebuild. */
    private static final double MAX_SHARE_OF_HEAP = 0.4;

    private static final int MAX_DRIFT_COUNTED = 100_000;
    private static final int KEYS_BETWEEN_CHECKS = 16_384;
    private static final int CATCH_UP_SECONDS = 10;

    /** {@code drift}: how many committed keys the old generation lacked. */
    record Result(Generation generation, long rows, long drift) {}

    private final Scanned filter;
    private final Publisher publisher;
    private final Shards shards;
    private final AtomicLong scanned = new AtomicLong();
    private final List<KeyHash> lacking = new ArrayList<>();
    private volatile long expected;

    Rebuild(Scanned filter, Shards shards) {
        this.filter = filter;
        this.publisher = filter.publisher();
        this.shards = shards;
    }

    public long scanned() {
        return scanned.get();
    }

    /** Zero until the rows have been counted. */
    public long expected() {
        return expected;
    }

    /** Throws {@link CancellationException} if trust is withdrawn meanwhile. */
    Result run() throws SQLException, InterruptedException {
        try (Primary primary = filter.database().connect()) {
            KeyScan scan = new KeyScan(primary, shards);
            expected = scan.count();
            Generation next = sizedFor(expected);
            publisher.beginBuilding(next);
            // Had a table been redefined just before, nothing would cancel this rebuild.
            if (!filter.shards().equals(Optional.of(shards))) {
                throw new CancellationException();
            }
            Generation old = publisher.serving().orElse(null);
            scan.scan(key -> addCommitted(key, next, old), next::add);
            long drift = old == null ? 0 : drift(old);
            if (drift > 0) {
                // Whatever wrote those keys unseen may have changed cached rows too.
                publisher.voidEntries();
            }
            if (!publisher.promote(next)) {
                throw new CancellationException();
            }
            return new Result(next, scanned.get(), drift);
        } finally {
            publisher.beginBuilding(null);
        }
    }

    private Generation sizedFor(long rows) {
        Settings.FilterSettings settings = filter.settings();
        long capacity = Math.max(settings.capacity(), (long) Math.ceil(rows * HEADROOM));
        Shape shape = Shape.sized(capacity, settings.falsePositiveRate());
        if (shape.totalBytes() > Runtime.getRuntime().maxMemory() * MAX_SHARE_OF_HEAP) {
            throw new Refusal("A filter for " + capacity + " keys takes " + (shape.totalBytes() >> 20) + " MiB. Start"
                    + " the daemon with JAVA_OPTS=-Xmx"
                    + (((long) (shape.totalBytes() / MAX_SHARE_OF_HEAP) >> 20) + 300)
                    + "m, or lower the capacity, or raise the false-positive rate.");
        }
        return new Generation(publisher.newId(), capacity, shape);
    }

    private void addCommitted(KeyHash key, Generation next, @Nullable Generation old) {
        next.add(key);
        if (old != null && lacking.size() < MAX_DRIFT_COUNTED && !old.mightContain(key)) {
            lacking.add(key);
        }
        if (scanned.incrementAndGet() % KEYS_BETWEEN_CHECKS == 0 && !publisher.isBuilding(next)) {
            throw new CancellationException();
        }
    }

    /** A key that the scan saw first is no drift if the stream brings it too. Without the stream, none is counted. */
    private long drift(Generation old) throws InterruptedException {
        try {
            filter.catchUp().get(CATCH_UP_SECONDS, SECONDS);
        } catch (ExecutionException | TimeoutException | CancellationException noStream) {
            return 0;
        }
        return lacking.stream().filter(key -> !old.mightContain(key)).count();
    }
}
