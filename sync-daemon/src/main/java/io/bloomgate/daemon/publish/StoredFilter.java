package io.bloomgate.daemon.publish;

import static java.util.Objects.requireNonNull;

import io.bloomgate.daemon.filter.Build;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Shape;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * What a leader has left in a filter's partitions, and the way to read its bits back.
 *
 * <p>A partition's bits and its checkpoint change in one script, and roll back together. So bits that are marked as
 * complete hold every key up to their checkpoint, and the binlog has the rest.
 */
public record StoredFilter(Storage storage, List<StoredPartition> partitions) {
    /** A generation that holds every key up to the checkpoint. */
    public record Copy(Generation bits, String encodingId, Checkpoints checkpoint) {}

    public static CompletableFuture<StoredFilter> read(Storage storage) {
        List<CompletableFuture<StoredPartition>> each = storage.partitions().stream()
                .map(index -> StoredPartition.read(storage, index))
                .toList();
        return Replies.all(each).thenApply(partitions -> new StoredFilter(storage, ofOneHistory(partitions)));
    }

    /** Drops any checkpoint of other servers, as in a partition that was rolled back to before a failover. */
    private static List<StoredPartition> ofOneHistory(List<StoredPartition> partitions) {
        Optional<List<String>> servers = partitions.stream()
                .map(StoredPartition::checkpoint)
                .filter(Objects::nonNull)
                .map(Checkpoints::servers)
                .findFirst();
        return partitions.stream()
                .map(each -> each.checkpoint() == null
                                || servers.equals(Optional.of(each.checkpoint().servers()))
                        ? each
                        : each.withoutCheckpoint())
                .toList();
    }

    /** Whether no daemon has put bits there, or Redis has lost them all. */
    public boolean hasNoBits() {
        return partitions.stream().allMatch(each -> each.generation().isEmpty());
    }

    public boolean contradicts(Generation own) {
        return partitions.stream().anyMatch(each -> each.contradicts(own));
    }

    /** Why the bits cannot be read back, if they cannot. */
    public Optional<String> whyUnreadable() {
        if (partitions.stream().anyMatch(each -> each.generation().isEmpty())) {
            return Optional.of("Redis has lost some of its bits");
        }
        if (partitions.stream().allMatch(each -> each.checkpoint() == null)) {
            return Optional.of(
                    "its tables or columns are not those of the bits in Redis, or their leader had lost track of the binlog");
        }
        if (!partitions.stream().allMatch(each -> each.generation().equals(first().generation()))) {
            return Optional.of("the bits in Redis are of two builds");
        }
        return partitions.stream().allMatch(StoredPartition::isComplete)
                ? Optional.empty()
                : Optional.of("the last leader did not trust the bits in Redis");
    }

    /** Call this only if the bits can be read back. */
    public Shape shape() {
        return Shape.parse(first().shape());
    }

    /** The earliest of the partitions' checkpoints that the test accepts. */
    public Optional<Checkpoints> earliestCheckpoint(Predicate<Checkpoints> accepted) {
        return partitions.stream()
                .map(StoredPartition::checkpoint)
                .filter(Objects::nonNull)
                .filter(accepted)
                .reduce(Checkpoints::earlier);
    }

    /**
     * Reads the bits back, which must be possible. It takes one segment at a time, so that fences do not queue behind
     * it. Empty if a segment turns out to be missing, or its partition is no longer complete.
     */
    public CompletableFuture<Optional<Copy>> copy() {
        Build latest = partitions.stream()
                .map(each -> requireNonNull(each.build()))
                .max(Comparator.comparingLong(Build::keys))
                .orElseThrow();
        Generation bits = Generation.inherited(Long.parseUnsignedLong(first().generation(), 16), latest, shape());
        CompletableFuture<Optional<Checkpoints>> earliest =
                CompletableFuture.completedFuture(earliestCheckpoint(any -> true));
        for (StoredPartition partition : partitions) {
            for (int segment = 0; segment < bits.shape().segments(); segment++) {
                int next = segment;
                earliest = earliest.thenCompose(soFar -> soFar.isEmpty()
                        ? CompletableFuture.completedFuture(soFar)
                        : load(bits, partition.index(), next).thenApply(at -> at.map(soFar.get()::earlier)));
            }
        }
        return earliest.thenApply(checkpoint -> checkpoint.map(at -> new Copy(bits, first().encodingId(), at)));
    }

    /** Gives the segment's own checkpoint, since its partition may have been rolled back meanwhile. */
    private CompletableFuture<Optional<Checkpoints>> load(Generation bits, int partition, int segment) {
        return storage.redis()
                .run(new ScriptCall(Script.SNAPSHOT)
                        .key(storage.layout().state(partition))
                        .key(storage.layout().segment(partition, segment)))
                .thenApply(reply -> {
                    if (!isCompleteSegmentOf(bits, reply)) {
                        return Optional.empty();
                    }
                    bits.load(partition, segment, reply.bytes(4));
                    return storage.checkpoint(reply.text(5))
                            .filter(at -> at.servers()
                                    .equals(requireNonNull(first().checkpoint()).servers()));
                });
    }

    private boolean isCompleteSegmentOf(Generation bits, Reply snapshot) {
        return snapshot.outcome().equals("ok")
                && snapshot.bytes(4).length == bits.shape().bits() / Byte.SIZE
                && StoredPartition.generationIn(snapshot.text(6)).equals(first().generation())
                && !snapshot.text(7).isEmpty();
    }

    private StoredPartition first() {
        return partitions.get(0);
    }
}
