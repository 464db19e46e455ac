package io.bloomgate.sdk.internal.selfcheck;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.NearCache;
import io.bloomgate.sdk.internal.feed.RecentChanges;
import io.bloomgate.sdk.internal.load.SharedLoad;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.store.EntryStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a loader that reads a lagging replica, although it is taken to read the primary.
 *
 * <p>A load is suspect if the feed has just brought a change of its key, and the load does not show it: it finds no row
 * after an insert, or the same row as before. That can be innocent, so one suspect key at a time is loaded again a few
 * times. If the result changes while the feed brings nothing more, the loader lagged. For the next ten minutes, what it
 * loads for a key that has lately changed is stored only briefly, since it may predate the change.
 */
public final class LoaderLagDetector {
    private static final Logger LOG = LoggerFactory.getLogger(LoaderLagDetector.class);
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(2);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(32);
    private static final long LONGEST_LAG_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long DISTRUST_NANOS = Duration.ofMinutes(10).toNanos();
    private static final int PLACES = 1024;

    private record Result(long digest, long at) {}

    /** A load that did not show {@code change}. {@code drops} is the near cache's count at that time. */
    private record Suspect(Slot slot, RecentChanges.Change change, long drops, long digest) {}

    private final Timers timers;
    private final EventCounts stats;
    private final Feed feed;

    private final EntryStore entries;

    /** A digest of each key's last load, in a fixed hash table that forgets on collision. */
    private final AtomicReferenceArray<@Nullable Result> lastResults = new AtomicReferenceArray<>(PLACES);

    private final AtomicBoolean isTrying = new AtomicBoolean();
    private volatile long distrustedUntil;

    public LoaderLagDetector(Timers timers, EventCounts stats, Feed feed, EntryStore entries) {

        this.timers = timers;
        this.stats = stats;
        this.feed = feed;

        this.entries = entries;
        this.distrustedUntil = timers.nanos();
    }

    /** True if the loader is known to lag and this key changed lately, so that a load may have missed that change. */
    public boolean mayMissChange(Slot slot) {
        return isLagging() && recentChange(slot) != null;
    }

    private boolean isLagging() {
        return timers.nanos() - distrustedUntil < 0;
    }

    private RecentChanges.@Nullable Change recentChange(Slot slot) {
        RecentChanges.Change change = feed.recentChanges().latest(slot.hash());
        return change != null && timers.nanos() - change.at() < LONGEST_LAG_NANOS ? change : null;
    }

    /** Looks at a load whose result a call has taken, and starts to retry it if it is suspect. */
    public void note(Slot slot, SharedLoad.Loaded loaded, Supplier<CompletableFuture<SharedLoad.Outcome>> loadAgain) {
        if (!loaded.wasSettled() || loaded.route() != Route.PRIMARY) {
            return;
        }
        Result result = new Result(digest(slot, loaded.row()), loaded.currentAt());
        Result earlier = lastResults.getAndSet(Math.floorMod(slot.hashCode(), PLACES), result);
        RecentChanges.Change change = recentChange(slot);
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
            retryAfter(FIRST_PAUSE, new Suspect(slot, change, near.drops(), result.digest()), loadAgain);
        }
    }

    private static long digest(Slot slot, Optional<Value> row) {
        return (long) slot.hashCode() << Integer.SIZE
                | Integer.toUnsignedLong(
                        row.map(value -> Arrays.hashCode(value.bytes())).orElse(0));
    }

    private void retryAfter(
            Duration pause, Suspect suspect, Supplier<CompletableFuture<SharedLoad.Outcome>> loadAgain) {
        Slot slot = suspect.slot();
        timers.after(pause, () -> {
            if (!isUnchanged(suspect)) {
                isTrying.set(false);
                return;
            }
            loadAgain.get().whenComplete((outcome, failure) -> {
                if (outcome instanceof SharedLoad.Loaded loaded && digest(slot, loaded.row()) != suspect.digest()) {
                    // A change that explains the difference may still be on its way.
                    feed.fence()
                            .askForValues(LONGEST_PAUSE)
                            .thenAccept(stamps ->
                                    conclude(suspect, stamps.get(slot.hash().partition())));
                } else if (failure == null && pause.compareTo(LONGEST_PAUSE) < 0) {
                    retryAfter(pause.multipliedBy(2), suspect, loadAgain);
                } else {
                    isTrying.set(false);
                }
            });
        });
    }

    /** True if the feed has had no gap, and has brought no further change of the key. */
    private boolean isUnchanged(Suspect suspect) {
        NearCache.Section near = feed.near(suspect.slot(), timers.nanos());
        return near != null
                && near.drops() == suspect.drops()
                && suspect.change()
                        .equals(feed.recentChanges().latest(suspect.slot().hash()));
    }

    private void conclude(Suspect suspect, Stamp fence) {
        NearCache.Section near = feed.near(suspect.slot(), timers.nanos());
        if (near != null && near.followed().covers(fence) && isUnchanged(suspect)) {
            stats.record(Event.LAGGING_LOAD);
            if (!isLagging()) {
                LOG.warn(
                        "The loader of cache '{}' did not see a committed change, and saw it later. If it reads a"
                                + " replica, make it the cache's replicaLoader, and give the cache a loader that reads"
                                + " the primary. Until then, new rows can be called absent and old values can stay.",
                        suspect.slot().cache());
            }
            distrustedUntil = timers.nanos() + DISTRUST_NANOS;
            entries.invalidate(suspect.slot().key());
        }
        isTrying.set(false);
    }
}
