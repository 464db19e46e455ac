package io.bloomgate.daemon.publish;

import io.bloomgate.format.KeyHash;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;

/**
 * The changes that one {@link Partition} has yet to write. They are numbered, so that a fence can wait for all up to
 * some number. It runs under the {@link Publisher}'s lock.
 */
final class PendingChanges {
    record Change(KeyHash key, boolean mayBeNew, long number) {}

    /**
     * The changes of one write.
     *
     * @param through the number of the last change that it covers
     * @param clearAt the number of the change that clears all entries, or zero
     */
    record Batch(List<Change> changes, boolean isAll, long through, long clearAt) {
        boolean clears() {
            return clearAt != 0;
        }
    }

    private final List<Change> changes = new ArrayList<>();

    /** The keys that {@link #addUnlessWaiting} has added since the last batch was taken. */
    private final Set<KeyHash> waiting = new HashSet<>();

    private int newKeys;
    private long taken;
    private long due;
    private long written;
    private long clearAt;

    /** The time that the changes up to number {@link #dated} were given. */
    private long date;

    private long dated;

    void add(KeyHash key, boolean mayBeNew) {
        changes.add(new Change(key, mayBeNew, ++taken));
        newKeys += mayBeNew ? 1 : 0;
    }

    /** A key that waits stands for later changes too, since it gets its time when it is sent. Too many clear all. */
    void addUnlessWaiting(KeyHash key, int limit) {
        if (changes.size() >= limit) {
            clearEntriesLater();
        } else if (waiting.add(key)) {
            add(key, false);
        } else {
            forgetDate();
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
        changes.clear();
        newKeys = 0;
        clearEntries();
    }

    /** Makes all held changes due, and returns false if there were none. Holding lets changes share a write. */
    boolean release() {
        boolean anyHeld = held() > 0;
        due = taken;
        return anyHeld;
    }

    /** Gives this time to the changes that have none. It must be taken after they were added. */
    void date(long now) {
        if (dated != taken) {
            date = now;
            dated = taken;
        }
    }

    void forgetDate() {
        dated = -1;
    }

    /** A time after all changes so far, which is the clock's if some have none. */
    long dateOr(LongSupplier clock) {
        return dated == taken ? date : clock.getAsLong();
    }

    int size() {
        return changes.size();
    }

    long taken() {
        return taken;
    }

    long held() {
        return taken - due;
    }

    long dueAndUnwritten() {
        return due - written;
    }

    boolean hasWritten(long number) {
        return written >= number;
    }

    /** How many of the pending keys may be new. */
    int newKeys() {
        return newKeys;
    }

    /** The next batch. Its changes stay pending until they are {@linkplain #markWritten written}. */
    Batch next(int limit) {
        waiting.clear();
        boolean isAll = changes.size() <= limit;
        return new Batch(
                List.copyOf(isAll ? changes : changes.subList(0, limit)),
                isAll,
                isAll ? taken : changes.get(limit).number() - 1,
                clearAt);
    }

    void markWritten(Batch batch) {
        List<Change> done = changes.subList(0, batch.changes().size());
        for (Change change : done) {
            newKeys -= change.mayBeNew() ? 1 : 0;
        }
        done.clear();
        written = batch.through();
        clearAt = clearAt == batch.clearAt() ? 0 : clearAt;
    }
}
