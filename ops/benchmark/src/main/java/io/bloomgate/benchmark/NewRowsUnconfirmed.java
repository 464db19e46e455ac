package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** How many new rows lose to a flood while no daemon runs. */
final class NewRowsUnconfirmed {
    private static final int FLOOD = 5_000;
    private static final int ROWS = 47;
    private static final Duration PAUSE = Duration.ofMillis(100);

    private final Testbed testbed;
    private final GatedCache<Long, Post> cache;

    private NewRowsUnconfirmed(Testbed testbed, GatedCache<Long, Post> cache) {
        this.testbed = testbed;
        this.cache = cache;
    }

    /** The testbed's daemon must have been stopped. */
    static void run(Bench bench, Testbed testbed) throws Exception {
        try (Gated reader = new Gated(testbed)) {
            NewRowsUnconfirmed rows = new NewRowsUnconfirmed(
                    testbed, reader.cacheAtOnce("unconfirmed", testbed.table::load, Duration.ZERO));
            AtomicLong ascending = new AtomicLong(1L << 60);
            // The service has seen one recent row before the flood.
            rows.insertAndRead(ascending.incrementAndGet(), 1);
            LongSupplier random = () -> ThreadLocalRandom.current().nextLong(1L << 52, 1L << 59);

            Table table = new Table("New rows", "Refused, of " + ROWS);
            table.row("with random keys", rows.refusedOf(random, 1));
            table.row("with random keys, asked for again 100 ms after a refusal", rows.refusedOf(random, 2));
            table.row("with ascending keys", rows.refusedOf(ascending::incrementAndGet, 1));
            bench.report.table("With no daemon, under %,d absent keys a second".formatted(FLOOD), table);
        }
    }

    private int refusedOf(LongSupplier keys, int tries) throws Exception {
        Future<Tally> flood = Loops.THREADS.submit(() -> Loops.open(
                        FLOOD, () -> cache.get(testbed.keys.absent()).isEmpty())
                .run(PAUSE.multipliedBy((long) tries * ROWS).plusSeconds(2)));
        Thread.sleep(1000);
        int refused = 0;
        for (int nth = 0; nth < ROWS; nth++) {
            refused += insertAndRead(keys.getAsLong(), tries) ? 0 : 1;
        }
        flood.get();
        return refused;
    }

    /** Returns whether the row was given. Each try is followed by a pause. */
    private boolean insertAndRead(long id, int tries) throws Exception {
        testbed.table.insert(id);
        for (int left = tries; left > 0; left--) {
            try {
                checkState(cache.get(id).isPresent(), "A new row was called absent.");
                return true;
            } catch (OverloadException refused) {
                // The caller's next try, if it has one.
            } finally {
                Thread.sleep(PAUSE.toMillis());
            }
        }
        return false;
    }
}
