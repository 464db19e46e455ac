package io.bloomgate.sdk;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.CacheStats.Event;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a loader that reads a lagging replica, although it is taken to read the primary.
 *
 * <p>A load is suspect if the stream has just brought a change of its key, and the load does not show it: it finds no
 * row after an insert, or what it found before. That can be innocent, so one suspect key at a time is loaded again a
 * few times. If the result changes while the stream brings nothing more, the loader lagged. For a while then, what it
 * finds for a key that has lately changed is treated as unsettled.
 */
final class LoaderLagDetector {
    private static final Logger LOG = LoggerFactory.getLogger(LoaderLagDetector.class);
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(32);
    private static final int PLACES = 1024;

    private record Result(long digest, long at) {}

    private final Timers timers;
    private final CacheStats stats;
    private final Feed feed;

    private final EntryStore entries;
    private final LoadCoordinator loads;
    private final LoaderLag lag;

    /** The last load of a settled key, of those that fall on each place. */
    private final AtomicReferenceArray<@Nullable Result> lastResults = new AtomicReferenceArray<>(PLACES);

    private final AtomicBoolean isTrying = new AtomicBoolean();

    LoaderLagDetector(
            Timers timers, CacheStats stats, Feed feed, EntryStore entries, LoadCoordinator loads, LoaderLag lag) {

        this.timers = timers;
        this.stats = stats;
        this.feed = feed;

        this.entries = entries;
        this.loads = loads;
        this.lag = lag;
    }

    /** A call has taken this load's result. */
    void note(Slot slot, LoadTask load, SharedLoad.Loaded loaded) {
        if (!loaded.wasSettled() || loaded.route() != Route.PRIMARY) {
            return;
        }
        Result result = new Result(digest(slot, loaded.row()), loaded.currentAt());
        Result earlier = lastResults.getAndSet(Math.floorMod(slot.hashCode(), PLACES), result);
        RecentChanges.Change change = lag.recentChange(slot);
        NearCache.Section near = feed.near(slot, timers.nanos());
        if (change == null || near == null || result.at() - change.at() < 0) {
            return;
        }
        boolean isSuspect =
                switch (change.kind()) {
                    case INSERTED -> loaded.row().isEmpty();
                    case CHANGED ->
                        earlier != null && earlier.digest() == result.digest() && earlier.at() - change.at() < 0;
                    case INVALIDATED -> false;
                };
        if (isSuspect && isTrying.compareAndSet(false, true)) {
            new Suspect(slot, load, change, near.drops(), result.digest()).tryAfter(FIRST_PAUSE);
        }
    }

    private static long digest(Slot slot, Optional<Value> row) {
        return (long) slot.hashCode() << Integer.SIZE
                | Integer.toUnsignedLong(
                        row.map(value -> Arrays.hashCode(value.bytes())).orElse(0));
    }

    private final class Suspect {
        private final Slot slot;
        private final LoadTask load;
        private final RecentChanges.Change change;
        private final long drops;
        private final long firstResult;

        Suspect(Slot slot, LoadTask load, RecentChanges.Change change, long drops, long firstResult) {
            this.slot = slot;
            this.load = load;
            this.change = change;
            this.drops = drops;
            this.firstResult = firstResult;
        }

        void tryAfter(Duration pause) {
            timers.after(pause, () -> {
                if (!isUndisturbed()) {
                    isTrying.set(false);
                    return;
                }
                loads.join(slot, load, LoadCoordinator.Reason.RETRY, Gate.ANY_VALUE)
                        .whenComplete((outcome, failure) -> {
                            if (outcome instanceof SharedLoad.Loaded loaded
                                    && digest(slot, loaded.row()) != firstResult) {
                                // A change that explains the difference may still be on its way.
                                feed.fence()
                                        .askForValues(LONGEST_PAUSE)
                                        .thenAccept(stamps ->
                                                conclude(stamps.get(slot.hash().partition())));
                            } else if (failure == null && pause.compareTo(LONGEST_PAUSE) < 0) {
                                tryAfter(pause.multipliedBy(2));
                            } else {
                                isTrying.set(false);
                            }
                        });
            });
        }

        private boolean isUndisturbed() {
            NearCache.Section near = feed.near(slot, timers.nanos());
            return near != null
                    && near.drops() == drops
                    && change.equals(feed.recentChanges().latest(slot.hash()));
        }

        private void conclude(Stamp fence) {
            NearCache.Section near = feed.near(slot, timers.nanos());
            if (near != null && near.followed().covers(fence) && isUndisturbed()) {
                stats.record(Event.LAGGING_LOAD);
                if (!lag.isKnown()) {
                    LOG.warn(
                            "The loader of cache '{}' did not see a committed change, and saw it later. If it reads a"
                                    + " replica, make it the cache's replicaLoader, and give the cache a loader that reads"
                                    + " the primary. Until then, new rows can be called absent and old values can stay.",
                            slot.cache());
                }
                lag.proved();
                entries.invalidate(slot.key());
            }
            isTrying.set(false);
        }
    }
}
