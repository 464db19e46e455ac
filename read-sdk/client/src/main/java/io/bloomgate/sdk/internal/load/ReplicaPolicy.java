package io.bloomgate.sdk.internal.load;

import static java.util.Objects.requireNonNull;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says whether one cache's loads may go to a replica now. Redis then decides for each key, as it gives the lease. */
public final class ReplicaPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaPolicy.class);

    /** How long replicas are avoided after a timeout. The daemon may reach one that this process cannot. */
    private static final long PAUSE_NANOS = Duration.ofSeconds(10).toNanos();

    private final Timers timers;
    private final CacheSettings settings;
    private final @Nullable Feed feed;

    private final AtomicBoolean saidThatNoneIsListed = new AtomicBoolean();
    private volatile long pausedUntil;

    public ReplicaPolicy(Timers timers, CacheSettings settings, @Nullable Feed feed) {
        this.timers = timers;
        this.settings = settings;
        this.feed = feed;

        this.pausedUntil = timers.nanos();
    }

    public boolean isOpenTo(LoadTask load) {
        if (feed == null || !load.readsReplicas()) {
            return false;
        }
        if (feed.visibility().knowsOfNoReplicas() && saidThatNoneIsListed.compareAndSet(false, true)) {
            LOG.warn(
                    "Cache '{}' loads from the primary alone, because its daemon lists no replica. Name each one that its"
                            + " loaders may read in bloomgate.replicas.",
                    settings.name());
        }
        return feed.visibility().knowsReplicas() && timers.nanos() - pausedUntil >= 0;
    }

    /** The fence that a replica must have caught up with for this load. Null if the primary must be read. */
    Fence.@Nullable Confirmation confirmationFor(Slot slot, LoadTask load) {
        Fence.Confirmation fence = isOpenTo(load)
                ? requireNonNull(feed)
                        .fence()
                        .latest(Fence.Strength.VALUES, slot.hash().partition())
                : null;
        return fence != null
                        && timers.nanos() - fence.askedAt()
                                <= settings.maxStaleness().toNanos()
                ? fence
                : null;
    }

    /** Asks for a new fence for values, and gives its stamp for the key's partition, or {@link Stamp#NONE}. */
    CompletableFuture<Stamp> newFence(Slot slot) {
        return requireNonNull(feed)
                .fence()
                .askForValues(settings.deadline().dividedBy(4))
                .thenApply(stamps -> stamps.get(slot.hash().partition()));
    }

    /** Sends loads to the primary for a while, after one from a replica has taken too long. */
    void pause() {
        if (timers.nanos() - pausedUntil >= 0) {
            LOG.warn(
                    "Cache '{}' loads from the primary for a while, because a replica did not answer in time.",
                    settings.name());
        }
        pausedUntil = timers.nanos() + PAUSE_NANOS;
    }
}
