package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Round;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Receives one filter's messages from the daemon, and passes each to the part that it concerns.
 *
 * <p>Answers go to the {@link Fence}, and reports of what is visible to {@link Visibility}. Each write to a partition
 * arrives as a {@link Step}, which updates the {@link Mirror} and evicts from the {@link NearCache}. A step names the
 * stamps before and after it, so a lost message shows as a gap, and both copies then start over.
 */
public final class Feed {

    private static final long IGNORE_NANOS = Duration.ofMinutes(10).toNanos();

    private final Layout filter;
    private final RedisPort redis;
    private final Timers timers;

    private final Fence fence;

    private final Visibility visibility;
    private final Mirror mirror;
    private final List<NearCache.Section> partitions;
    private final Map<String, Runnable> doubtListeners = new ConcurrentHashMap<>();
    private final List<Consumer<Message>> otherListeners = new CopyOnWriteArrayList<>();
    private volatile Consumer<Step> stepListener = step -> {};

    /** The epochs of other deployments' daemons on this channel, each with the time until which it is ignored. */
    @GuardedBy("this")
    private final Map<Long, Long> foreign = new HashMap<>();

    private volatile Mode mode = Mode.ENFORCE;

    /** Written under the lock, after the fence has had the round's floors. */
    private volatile Coverage coverage = Coverage.NONE;

    public Feed(Layout filter, RedisPort redis, Timers timers, Fence fence, Mirror mirror, NearCache near) {
        this.filter = filter;
        this.redis = redis;
        this.timers = timers;

        this.fence = fence;

        this.visibility = new Visibility(timers);
        this.mirror = mirror;
        partitions = Stream.generate(() -> near.new Section(timers.nanos()))
                .limit(filter.filter().equals(Tables.FILTER) ? 1 : Layout.PARTITIONS)
                .toList();
    }

    public Fence fence() {
        return fence;
    }

    public Coverage coverage() {
        return coverage;
    }

    public synchronized void onRound(Round round) {
        Round.Filter own = round.filters().get(filter.filter());
        if (own != null && !coverage.isPast(round)) {
            own.floors().forEach(fence::raise);
            coverage = coverage.after(round, own.outcome(), timers.nanos());
        }
    }

    public Visibility visibility() {
        return visibility;
    }

    public Layout filter() {
        return filter;
    }

    public void tellDaemon(Message message) {
        redis.publish(filter.asks(), message);
    }

    /** Runs the listener each time that the daemon says that this cache must reject nothing. */
    public void onDoubted(String cache, Runnable listener) {
        doubtListeners.put(cache, listener);
    }

    /** Passes on each message of this kind. */
    public <M extends Message> void on(Class<M> kind, Consumer<M> listener) {
        otherListeners.add(message -> {
            if (kind.isInstance(message)) {
                listener.accept(kind.cast(message));
            }
        });
    }

    /** Passes on each new step of this deployment's daemon. */
    public void onSteps(Consumer<Step> listener) {
        stepListener = listener;
    }

    public void tellReaders(Message message) {
        redis.publish(filter.feed(), message);
    }

    public KeyState.@Nullable Negative denial(Slot slot) {
        Stamp stamp = mode == Mode.ENFORCE ? mirror.deniedAt(slot) : null;
        return stamp == null ? null : new KeyState.Negative(stamp, null, Mode.ENFORCE);
    }

    public boolean hasBits(Slot slot) {
        return mirror.hasBits(slot);
    }

    /** The near cache of the key's partition. Null while its feed is silent, since nothing would evict from it. */
    public NearCache.@Nullable Section near(Slot slot, long now) {
        NearCache.Section partition = partitions.get(slot.hash().partition());
        return partition.isLive(now) ? partition : null;
    }

    /**
     * Gives what puts the hit of a command that is about to be sent in the near cache.
     *
     * @param ifInexact the longest that a hit is kept whose stamp was not read together with it
     */
    public Consumer<KeyState.Hit> keeperOfNextHit(Slot slot, Duration ifInexact) {
        long askedAt = timers.nanos();
        NearCache.Section near = near(slot, askedAt);
        if (near == null) {
            return hit -> {};
        }
        long evictionsBefore = near.evictions();
        return hit -> near.put(slot, hit, evictionsBefore, askedAt, ifInexact);
    }

    /** True if a daemon has lately been heard for every partition. */
    public boolean isLive() {
        long now = timers.nanos();
        return partitions.stream().allMatch(partition -> partition.isLive(now));
    }

    public void onMessage(Message message) {
        if (message instanceof Message.Changes changes) {
            changes.steps().forEach(step -> onStep(step, changes));
        } else if (message instanceof Message.Invalidated invalidated) {

            partitions.get(invalidated.key().partition()).evict(List.of(invalidated.key()));
        } else if (message instanceof Message.Forget) {
            // A cache was cleared, or the subscription is new and may have missed an invalidation, which leaves no gap.
            partitions.forEach(NearCache.Section::drop);
        } else if (message instanceof Message.Answer answer) {
            fence.onAnswer(answer);

        } else if (message instanceof ShortAnswer answer) {
            fence.onShortAnswer(answer);

        } else if (message instanceof Message.Busy busy) {
            fence.onBusy(busy.epoch());

        } else if (message instanceof Message.Settled settled && !isOfForeignDaemon(settled.epoch())) {
            visibility.hear(settled);
            fence.onDaemonHeard(settled.epoch());
        } else if (message instanceof Message.Doubted doubted && !isOfForeignDaemon(doubted.epoch())) {
            doubted.caches().stream()
                    .map(doubtListeners::get)
                    .filter(Objects::nonNull)
                    .forEach(Runnable::run);
        }
        otherListeners.forEach(listener -> listener.accept(message));
    }

    private void onStep(Step step, Message.Changes changes) {
        boolean isFromNewDaemon;
        synchronized (this) {
            Stamp last = partitions.get(step.partition()).followed();
            if (last.covers(step.stamp()) || isForeign(step.stamp().epoch())) {
                return;
            }
            isFromNewDaemon = !Stamp.sameLeader(last.epoch(), step.stamp().epoch());
            apply(step, changes);
        }
        // Outside the lock, since a command can complete on the thread that sends it.
        if (isFromNewDaemon) {
            checkOrigin(step);
        }
        stepListener.accept(step);
        mirror.fetchNext();
    }

    @GuardedBy("this")
    private void apply(Step step, Message.Changes changes) {
        NearCache.Section partition = partitions.get(step.partition());
        mode = changes.mode();
        boolean continues = partition.followed().covers(new Stamp(step.stamp().epoch(), step.from()));

        partition.follow(step, continues, timers.nanos());

        mirror.apply(step, changes.encoding(), continues);
        fence.onDaemonHeard(step.stamp().epoch());
    }

    /**
     * Ignores the step's daemon unless it writes to this process's Redis database. Channels span all numbered
     * databases, so it may be another deployment's. Each of its steps would look like a gap, and empty the
     * {@link Mirror}.
     */
    private void checkOrigin(Step step) {
        long epoch = step.stamp().epoch();
        redis.run(new ScriptCall(Script.OBSERVE).key(filter.state(step.partition())))
                .thenAccept(reply -> {
                    if (!reply.text(1).startsWith(Long.toHexString(epoch) + ":")) {
                        ignore(epoch);
                    }
                });
    }

    private synchronized void ignore(long epoch) {
        long now = timers.nanos();
        foreign.values().removeIf(until -> now - until >= 0);
        foreign.put(epoch, now + IGNORE_NANOS);
    }

    private synchronized boolean isOfForeignDaemon(long epoch) {
        for (long other : foreign.keySet()) {
            if (Stamp.sameLeader(epoch, other) && isForeign(other)) {
                return !Stamp.sameLeader(epoch, fence.epoch());
            }
        }
        return false;
    }

    @GuardedBy("this")
    private boolean isForeign(long epoch) {
        Long until = foreign.get(epoch);
        return until != null && timers.nanos() - until < 0;
    }
}
