package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.publish.StoredFilter;
import io.bloomgate.daemon.publish.StoredPartition;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Shape;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a filter over from Redis, with no scan. A standby, a standby that takes the lead, and a daemon that has just
 * started all do the same:
 *
 * <ol>
 *   <li>{@link #read} what the leader has left in Redis, with its bits unless this daemon has them already;
 *   <li>between two binlog connections, put that into the filter's state;
 *   <li>have the stream repeat all changes since Redis's checkpoints.
 * </ol>
 *
 * <p>It neither blocks nor reads a clock, so a simulation can drive it.
 */
public final class Handover {
    private final FilterState state;
    private final StoredFilter stored;
    private final StoredFilter.@Nullable Copy copy;
    private final String whyNotTaken;

    private Handover(FilterState state, StoredFilter stored, StoredFilter.@Nullable Copy copy, String whyNotTaken) {
        this.whyNotTaken = whyNotTaken;
        this.state = state;
        this.stored = stored;
        this.copy = copy;
    }

    /** Fails if Redis does. {@code fitsHeap} is asked before bits are read. */
    public static CompletableFuture<Handover> read(Storage storage, FilterState state, Predicate<Shape> fitsHeap) {
        return StoredFilter.read(storage).thenCompose(stored -> {
            dropIfContradicted(state, stored);
            Optional<String> whyNotRead = stored.whyUnreadable()
                    .or(() -> state.serving().map(own -> "this daemon has stopped trusting its own copy"))
                    .or(() -> fitsHeap.test(stored.shape())
                            ? Optional.empty()
                            : Optional.of("the bits in Redis do not fit the heap"));
            if (whyNotRead.isPresent()) {
                return CompletableFuture.completedFuture(new Handover(state, stored, null, whyNotRead.get()));
            }
            return stored.copy()
                    .thenApply(copy -> new Handover(
                            state,
                            stored,
                            copy.orElse(null),
                            copy.isEmpty()
                                    ? "the bits in Redis could not all be read"
                                    : "the binlog since the bits in Redis were written is gone, too long, or another"
                                            + " server's"));
        });
    }

    /**
     * Like {@link #read}, but leaves the bits in Redis. They may be so old that a replay would hold up other filters.
     */
    static CompletableFuture<Handover> readWithoutBits(Storage storage, FilterState state) {
        return StoredFilter.read(storage)
                .thenApply(stored -> new Handover(state, stored, null, "a reload has added or changed it"));
    }

    private static void dropIfContradicted(FilterState state, StoredFilter stored) {
        if (state.serving().filter(stored::contradicts).isPresent()) {
            state.withdrawTrust();
        }
    }

    /** Whether the last leader may have told readers that a join covers their reads, which this daemon lacks. */
    boolean mayChangeCoverage() {
        return stored.partitions().stream().anyMatch(StoredPartition::mayHaveOtherSettings);
    }

    public boolean bringsBits() {
        return copy != null;
    }

    /** Takes the bits for a standby. {@code canReplay}: whether the binlog can be replayed from a checkpoint. */
    public void takeBits(Predicate<Checkpoints> canReplay) {
        dropIfContradicted(state, stored);
        if (copy != null && state.serving().isEmpty() && canReplay.test(copy.checkpoint())) {
            state.adopt(copy.bits(), copy.encodingId(), copy.checkpoint());
        }
    }

    /** Takes the bits for a leader, and replays what Redis lacks to the publisher, which must be started next. */
    public void takeLead(Predicate<Checkpoints> canReplay, Publisher publisher, Mode configured) {
        takeBits(canReplay);
        state.replayFrom(stored.earliestCheckpoint(canReplay).orElse(null));
        publisher.inherit(stored, canReplay, configured);
        state.attach(publisher);
    }

    /** Why no bits were taken from Redis. Empty if Redis had none. */
    public Optional<String> whyNoBits() {
        return stored.hasNoBits() ? Optional.empty() : Optional.of(whyNotTaken);
    }
}
