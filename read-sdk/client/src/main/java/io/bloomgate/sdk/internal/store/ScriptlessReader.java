package io.bloomgate.sdk.internal.store;

import com.google.common.primitives.Bytes;
import io.bloomgate.format.Layout;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.model.ValueLabel;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Reads entries with a plain {@code HMGET}, which costs Redis a fraction of a script. It finds only hits and misses,
 * and leaves all else to the script, including every "absent".
 *
 * <p>A value is valid only if it has the current version of its partition's entries, and has not expired by Redis's
 * clock. {@code HMGET} shows neither, so both are taken from a script that ran within the last second. Whatever changes
 * that version also makes the feed drop the partition's near cache, and after such a drop the next read is a script
 * again.
 */
public final class ScriptlessReader {
    private static final long LIFE_NANOS = Duration.ofSeconds(1).toNanos();

    private static final byte[] LABEL = {'e', ':'};
    private static final byte[] VALUE = {'v', ':'};

    /** What a script last saw of a partition. {@code valuePrefix} begins the label of each current value. */
    private record Observation(Stamp stamp, String valuePrefix, long redisMillis, long askedAt, long drops) {}

    private final ReaderPort redis;
    private final Timers timers;
    private final EntryStore entries;
    private final AtomicReferenceArray<@Nullable Observation> partitions =
            new AtomicReferenceArray<>(Layout.PARTITIONS);

    public ScriptlessReader(ReaderPort redis, Timers timers, EntryStore entries) {
        this.redis = redis;
        this.timers = timers;
        this.entries = entries;
    }

    /**
     * Like {@link EntryStore#read}, for a key that the reader's copy of the filter does not rule out, or a cache with
     * no filter.
     *
     * @param drops how often the feed has dropped the partition's near cache so far
     * @param wanted the stamp that a hit should cover, or {@link Stamp#NONE}
     */
    public CompletableFuture<KeyState> read(Slot slot, long drops, Stamp wanted) {
        Observation seen = partitions.get(slot.hash().partition());
        if (seen == null
                || seen.drops() != drops
                || timers.nanos() - seen.askedAt() > LIFE_NANOS
                || (!wanted.equals(Stamp.NONE) && !seen.stamp().covers(wanted))) {
            return readByScript(slot, drops);
        }
        byte[] field = entries.field(slot);
        return redis.fields(entries.row(slot), Bytes.concat(LABEL, field), Bytes.concat(VALUE, field))
                .thenCompose(reply -> {
                    KeyState state = judge(reply, seen);
                    return state == null ? readByScript(slot, drops) : CompletableFuture.completedFuture(state);
                });
    }

    private @Nullable KeyState judge(Reply reply, Observation seen) {
        String label = reply.text(0);
        if (label.isEmpty()) {
            return new KeyState.Miss(null);
        }
        if (!label.startsWith(seen.valuePrefix())) {
            return null;
        }
        long now = timers.nanos();
        // The latest that Redis's clock can be. Both clocks were rounded down.
        long redisNow = seen.redisMillis() + TimeUnit.NANOSECONDS.toMillis(now - seen.askedAt()) + 2;
        Value value = new ValueLabel(label).value(reply.bytes(1), redisNow, now);
        return value.life().compareTo(Duration.ZERO) > 0 ? new KeyState.Hit(value, seen.stamp(), false, null) : null;
    }

    private CompletableFuture<KeyState> readByScript(Slot slot, long drops) {
        long askedAt = timers.nanos();
        return entries.read(slot, Value.UNLABELLED).thenApply(state -> {
            KeyState.PartitionState at = state instanceof KeyState.Hit hit
                    ? hit.at()
                    : state instanceof KeyState.Miss maybe ? maybe.at() : null;
            if (at != null) {
                partitions.set(
                        slot.hash().partition(),
                        new Observation(at.stamp(), "value " + at.era() + " ", at.millis(), askedAt, drops));
            }
            return state;
        });
    }
}
