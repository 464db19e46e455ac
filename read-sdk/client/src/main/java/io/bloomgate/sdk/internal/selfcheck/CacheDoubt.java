package io.bloomgate.sdk.internal.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows whether one cache is in doubt, and so must reject nothing.
 *
 * <p>The doubt begins when a loader finds a row whose key stays out of the filter. This process keeps that key as a
 * {@link Counterexample}, tests it again each second, and reports it to the daemon for as long as it holds. The daemon
 * tells every process. The doubt ends when no counterexample is left here, and the daemon has stopped naming the cache.
 */
public final class CacheDoubt {
    private static final Logger LOG = LoggerFactory.getLogger(CacheDoubt.class);
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final byte[] NO_KEY = {};

    /** Several are kept, since a filter of the wrong table may gain one of the keys by chance. */
    private static final int MAX_COUNTEREXAMPLES = 8;

    /** How long the daemon must not have named the cache. It is enough for a new one to hear the reports again. */
    private static final int QUIET_TICKS = 3;

    /** A key whose row the loader finds, and that is not in the filter. */
    interface Counterexample {
        Slot slot();

        byte[] columnValue();

        /** Asks the loader and the filter again. It never fails, and is false only if they now agree. */
        CompletableFuture<Boolean> stillHolds();
    }

    private final String cache;
    private final Feed feed;
    private final Timers timers;
    private final long reader;
    private final SpotCheckQuota quota = new SpotCheckQuota();

    @GuardedBy("this")
    private final Deque<Counterexample> counterexamples = new ArrayDeque<>();

    @GuardedBy("this")
    private boolean hasObjected;

    @GuardedBy("this")
    private boolean retrying;

    @GuardedBy("this")
    private int quietTicks;

    private volatile boolean holds;

    /** {@code reader} is an id by which the daemon tells this process's reports from those of others. */
    public CacheDoubt(String cache, Feed feed, Timers timers, long reader) {
        this.cache = cache;
        this.feed = feed;
        this.timers = timers;
        this.reader = reader;
    }

    public String cache() {
        return cache;
    }

    public boolean holds() {
        return holds;
    }

    public String reason() {
        return "Its loader has found a row whose key the filter '"
                + feed.filter().filter()
                + "' denies. Check that the cache"
                + " names the right filter, that all of the table's shards are on the daemon's server, and that the"
                + " loader neither changes the key without a keyMapper nor makes up a value for a missing row."
                + " Declare such a value with missingIf, or with the cache's missing-if property in Spring."
                + " 'bloomgate status' shows the key.";
    }

    public SpotCheckQuota quota() {
        return quota;
    }

    void proved(Counterexample counterexample) {
        boolean isFirst;
        synchronized (this) {
            isFirst = counterexamples.isEmpty();
            if (counterexamples.size() < MAX_COUNTEREXAMPLES
                    && counterexamples.stream().noneMatch(known -> known.slot().equals(counterexample.slot()))) {
                counterexamples.add(counterexample);
            }
            hasObjected = true;
            begin();
        }
        if (isFirst) {
            tellDaemon();
        }
    }

    /** Drops the key's counterexample. One whose loader runs on a caller cannot be retried, so it ends here. */
    public synchronized void foundNoRow(Slot slot) {
        counterexamples.removeIf(counterexample -> counterexample.slot().equals(slot));
    }

    /** Starts the doubt, or prolongs it. This also runs each time that the daemon names the cache. */
    public synchronized void begin() {
        quietTicks = 0;
        if (!holds) {
            holds = true;
            LOG.warn("Cache '{}' rejects nothing until this is mended, and loads instead. {}", cache, reason());
            timers.after(TICK, this::tick);
        }
    }

    private void tick() {
        tellDaemon();
        if (!endIfQuiet()) {
            retry();
            timers.after(TICK, this::tick);
        }
    }

    /** A daemon that is not heard could not have named the cache, so that time does not count. */
    private synchronized boolean endIfQuiet() {
        quietTicks = counterexamples.isEmpty() && feed.isLive() ? quietTicks + 1 : 0;
        if (quietTicks <= QUIET_TICKS) {
            return false;
        }
        // The counterexamples may have gone although their cause has not, so the first spot checks are made again.
        quota.restart();
        hasObjected = false;
        holds = false;
        LOG.info(
                "Cache '{}' agrees with the filter '{}' again, and rejects absent keys.",
                cache,
                feed.filter().filter());
        return true;
    }

    private void tellDaemon() {
        Counterexample first;
        synchronized (this) {
            if (!hasObjected) {
                return;
            }
            first = counterexamples.peek();
        }
        byte[] key = first == null ? NO_KEY : first.columnValue();
        feed.tellDaemon(new Message.Objection(
                feed.fence().epoch(),
                reader,
                first != null,
                cache,
                key.length > Message.Drift.MAX_KEY_BYTES ? NO_KEY : key));
    }

    /** Tests the first counterexample. One that holds is enough, so the others cost no load until it has gone. */
    private void retry() {
        Counterexample first;
        synchronized (this) {
            if (retrying || counterexamples.isEmpty()) {
                return;
            }
            retrying = true;
            first = counterexamples.element();
        }
        first.stillHolds().thenAccept(stillHolds -> {
            synchronized (this) {
                retrying = false;
                if (stillHolds) {
                    return;
                }
                counterexamples.remove(first);
            }
            retry();
        });
    }
}
