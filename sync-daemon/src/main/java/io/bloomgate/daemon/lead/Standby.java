package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.publish.StoredPartition;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.format.Layout;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Keeps a daemon ready to lead. Its own stream keeps its copy of each filter current, so all that is left is to notice
 * when the leader has built a new generation or stopped trusting the old one, and to copy the new one from Redis.
 */
public final class Standby implements Role {
    private static final long LONGEST_PAUSE_TICKS = Duration.ofMinutes(1).toSeconds();

    private final Following following;
    private volatile boolean closed;
    private volatile boolean hasReadOnce;
    private volatile boolean warm;

    // Only the daemon's main thread, which calls tick, uses these.
    private CompletableFuture<Boolean> round;
    private int ticks;
    private long pauseTicks;
    private long pausedUntilTick;

    public Standby(Following following) {
        this.following = following;
        this.round = copy(following.filters());
    }

    public Following following() {
        return following;
    }

    /** True from when this standby has read Redis once, and its stream has caught up. */
    public boolean isWarm() {
        warm = warm || (hasReadOnce && following.captures().obstacle().isEmpty());
        return warm;
    }

    @Override
    public void tick() {
        if (!round.isDone() || ++ticks < pausedUntilTick) {
            return;
        }
        // Bits that this daemon cannot keep, as when it follows another server, must not be read again and again.
        boolean copied = round.exceptionally(failure -> false).join();
        pauseTicks = copied ? Math.min(2 * pauseTicks + 1, LONGEST_PAUSE_TICKS) : 0;
        pausedUntilTick = ticks + pauseTicks;
        round = hasReadOnce
                ? findOutdated(ticks % Layout.PARTITIONS).thenCompose(this::copy)
                : copy(following.filters());
    }

    /** Finds the filters whose bits in Redis differ from this daemon's. One partition of each is enough to tell. */
    private CompletableFuture<List<FollowedFilter>> findOutdated(int partition) {
        List<FollowedFilter> filters = following.filters().stream()
                .filter(filter -> filter.refusal().isEmpty())
                .toList();
        List<CompletableFuture<Boolean>> outdated = filters.stream()
                .map(filter -> StoredPartition.read(filter.storage(), partition).thenApply(stored -> {
                    Optional<Generation> own = filter.state().serving();
                    return own.isEmpty() ? stored.isComplete() : stored.contradicts(own.get());
                }))
                .toList();
        return Replies.all(outdated)
                .thenApply(isOutdated -> IntStream.range(0, filters.size())
                        .filter(isOutdated::get)
                        .mapToObj(filters::get)
                        .toList());
    }

    /** Completes with true if bits were read. After {@link #close}, it changes neither the stream nor the bits. */
    private CompletableFuture<Boolean> copy(List<FollowedFilter> filters) {
        return following.read(closed ? List.of() : filters).thenCompose(handovers -> {
            boolean copied = handovers.stream().anyMatch(Handover::bringsBits);
            if (closed || (hasReadOnce && !copied)) {
                return CompletableFuture.completedFuture(false);
            }
            return following
                    .captures()
                    .restart(canReplay -> {
                        if (!closed) {
                            handovers.forEach(handover -> handover.takeBits(canReplay));
                        }
                        hasReadOnce = true;
                    })
                    .thenApply(taken -> copied);
        });
    }

    @Override
    public void close() {
        closed = true;
    }
}
