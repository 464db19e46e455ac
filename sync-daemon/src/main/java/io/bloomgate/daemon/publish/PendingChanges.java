package io.bloomgate.daemon.publish;

import com.google.common.collect.Iterables;
import io.bloomgate.format.KeyHash;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The changes that one {@link Partition} has yet to write. They are numbered, so that a fence can wait for all up to
 * some number. It runs under the {@link Publisher}'s lock.
 *
 * <p>A key waits as added or as changed until a write has taken it. If that write has not evicted its row, the key then
 * waits as deferred. Millions may wait, so they are kept in blocks, at 17 bytes each.
 */
final class PendingChanges {
    private static final int KEYS_PER_BLOCK = 64;
    private static final int BLOCK_BYTES = KEYS_PER_BLOCK * 2 * Long.BYTES + 48;

    /** Keys that go into one write together. */
    static final class Block {
        private final long[] halves = new long[2 * KEYS_PER_BLOCK];
        private int size;

        /** No change in this block has a lower number. */
        private long from;

        /** Counts the deferred blocks. */
        private long place;
    }

    /**
     * The changes of one write.
     *
     * @param deferred keys that an earlier write has left to be evicted
     * @param through the number of the last change that it covers
     * @param clearAt the number of the change that clears all entries, or zero
     */
    record Batch(List<Block> added, List<Block> changed, List<Block> deferred, long through, long clearAt) {
        boolean clears() {
            return clearAt != 0;
        }

        /** How many keys this is the first write of. */
        int size() {
            return count(added) + count(changed);
        }
    }

    /** Blocks, the oldest first. A batch only looks at them, so that they are still here if its write fails. */
    private static final class Queue {
        private final Deque<Block> blocks = new ArrayDeque<>();
        private int size;

        /** The last block, unless a batch has it. */
        private @Nullable Block open;

        /** The first blocks that have at least so many keys, or all. */
        List<Block> first(int keys) {
            open = null;
            List<Block> first = new ArrayList<>();
            int left = keys;
            for (Block block : blocks) {
                if (left <= 0) {
                    break;
                }
                first.add(block);
                left -= block.size;
            }
            return first;
        }

        /** The number up to which no change is left once that many blocks have gone. */
        long doneAfter(int gone) {
            return gone == blocks.size() ? Long.MAX_VALUE : Iterables.get(blocks, gone).from - 1;
        }

        void remove(int count) {
            for (int nth = 0; nth < count; nth++) {
                size -= blocks.remove().size;
            }
        }
    }

    private final Queue added = new Queue();
    private final Queue changed = new Queue();
    private final Queue deferred = new Queue();

    /** The keys that {@link #addUnlessWaiting} has added since the last batch was taken. */
    private final Set<KeyHash> waiting = new HashSet<>();

    private AtomicLong freeBytes;
    private long bytes;
    private long blocksDeferred;
    private long taken;
    private long due;
    private long written;
    private long clearAt;

    /** {@code freeBytes}: see {@link Backlogs}. */
    PendingChanges(AtomicLong freeBytes) {
        this.freeBytes = freeBytes;
    }

    static int count(List<Block> blocks) {
        int count = 0;
        for (Block block : blocks) {
            count += block.size;
        }
        return count;
    }

    static List<KeyHash> keys(List<Block> blocks) {
        return keys(blocks, first -> true);
    }

    /** {@code wanted}: tests the first half of a key's hash. */
    static List<KeyHash> keys(List<Block> blocks, LongPredicate wanted) {
        List<KeyHash> keys = new ArrayList<>();
        for (Block block : blocks) {
            for (int nth = 0; nth < block.size; nth++) {
                if (wanted.test(block.halves[2 * nth])) {
                    keys.add(new KeyHash(block.halves[2 * nth], block.halves[2 * nth + 1]));
                }
            }
        }
        return keys;
    }

    void add(KeyHash key, boolean mayBeNew) {
        Queue queue = mayBeNew ? added : changed;
        Block block = queue.open;
        taken++;
        if (block == null || block.size == KEYS_PER_BLOCK) {
            block = new Block();
            block.from = taken;
            queue.blocks.add(block);
            queue.open = block;
            countBytes();
        }
        block.halves[2 * block.size] = key.first();
        block.halves[2 * block.size + 1] = key.second();
        block.size++;
        queue.size++;
    }

    /** A key that waits stands for later changes too, since it gets its time when it is sent. Too many clear all. */
    void addUnlessWaiting(KeyHash key, int limit) {
        if (changed.size >= limit) {
            clearEntriesLater();
        } else if (waiting.add(key)) {
            add(key, false);
        }
    }

    /** Adds a change with no key, for the partition's own state. A fence waits for it as for any other. */
    void requireWrite() {
        due = ++taken;
    }

    void clearEntries() {
        clearEntriesLater();
        due = taken;
    }

    /** Clears all entries at the next write, without causing one. */
    void clearEntriesLater() {
        clearAt = ++taken;
    }

    /** Replaces the pending evictions by clearing all entries. The keys' bits must reach Redis some other way. */
    void dropKeys() {
        // A fence that waits for a deferred key must now wait for the write that clears.
        long deferredThrough = deferred.doneAfter(0);
        for (Queue queue : List.of(added, changed, deferred)) {
            queue.remove(queue.blocks.size());
            queue.open = null;
        }
        written = Math.min(written, deferredThrough);
        countBytes();
        clearEntries();
    }

    /** Gives this partition's memory back to the others, since it will write no more. */
    void close() {
        freeBytes.addAndGet(bytes);
        freeBytes = new AtomicLong();
    }

    private void countBytes() {
        long before = bytes;
        bytes = (long) BLOCK_BYTES * (added.blocks.size() + changed.blocks.size() + deferred.blocks.size());
        if (bytes != before) {
            freeBytes.addAndGet(before - bytes);
        }
    }

    /** True if the shared memory is used up, and this partition has as much of it as so many keys take. */
    boolean isFull(int ownShare) {
        return bytes >= (long) ownShare / KEYS_PER_BLOCK * BLOCK_BYTES && freeBytes.get() <= 0;
    }

    /** Makes all held changes due, and returns false if there were none. Holding lets changes share a write. */
    boolean release() {
        boolean anyHeld = taken > due;
        due = taken;
        return anyHeld;
    }

    /** How many keys no write has taken yet. */
    int size() {
        return added.size + changed.size;
    }

    /** How many of those may be new. */
    int newKeys() {
        return added.size;
    }

    int deferredKeys() {
        return deferred.size;
    }

    long taken() {
        return taken;
    }

    /** The place of the last block that has been deferred. */
    long lastDeferred() {
        return blocksDeferred;
    }

    /** Whether a deferred block waits at that place or before it. */
    boolean hasDeferred(long upTo) {
        return !deferred.blocks.isEmpty() && deferred.blocks.element().place <= upTo;
    }

    boolean isDue() {
        return due > written;
    }

    /** Whether Redis has the bits of the changes up to this number, and no "not found" from before them. */
    boolean hasWritten(long number) {
        return written >= number;
    }

    /** Whether it has no value from before them either. */
    boolean hasEvicted(long number) {
        return hasWritten(number) && deferred.doneAfter(0) >= number;
    }

    /** The next batch, with about that many keys at most. Its changes stay pending until {@link #markWritten}. */
    Batch next(int mostAdded, int mostChanged) {
        waiting.clear();
        List<Block> firstAdded = added.first(mostAdded);
        List<Block> firstChanged = changed.first(mostChanged);
        long through = Math.min(added.doneAfter(firstAdded.size()), changed.doneAfter(firstChanged.size()));
        return new Batch(firstAdded, firstChanged, List.of(), Math.min(taken, through), clearAt);
    }

    /** The same for the deferred blocks up to a place. Only the wanted keys count. */
    Batch nextDeferred(int most, long upTo, LongPredicate wanted) {
        List<Block> first = new ArrayList<>();
        int left = most;
        for (Block block : deferred.blocks) {
            if (left <= 0 || block.place > upTo) {
                break;
            }
            first.add(block);
            left -= keys(List.of(block), wanted).size();
        }
        return new Batch(List.of(), List.of(), first, written, 0);
    }

    /** {@code defers}: whether the write has left its keys' rows in Redis. */
    void markWritten(Batch batch, boolean defers) {
        added.remove(batch.added().size());
        changed.remove(batch.changed().size());
        // Clearing all entries evicts the deferred keys too.
        deferred.remove(
                batch.clears() ? deferred.blocks.size() : batch.deferred().size());
        if (defers) {
            for (Block block : Iterables.concat(batch.added(), batch.changed())) {
                block.from = written + 1;
                block.place = ++blocksDeferred;
                deferred.blocks.add(block);
                deferred.size += block.size;
            }
        }
        countBytes();
        written = batch.through();
        clearAt = clearAt == batch.clearAt() ? 0 : clearAt;
    }
}
