package io.bloomgate.sdk.internal.feed;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Comparators;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Values that were hits in Redis or loaded for several calls, kept in this process as bytes. All filters share one
 * Caffeine cache.
 *
 * <p>Each partition of each filter has a {@link Section}, which the feed evicts from. An eviction can arrive while a
 * value is on its way from Redis, so a section counts evictions, and refuses a value if the count has moved. To drop
 * all its values at once it counts {@code drops} up, since each value is valid only for the count that it came with.
 *
 * <p>Most of a hit's time goes into following pointers. So a hit leaves a {@link Shortcut} to its value in a plain
 * array.
 */
public final class NearCache {
    private static final int MAX_FIELDS_PER_ROW = 64;
    private static final int OVERHEAD_BYTES = 320;

    /** The daemon tells of every partition each second, so one that is quiet for this long has lost its feed. */
    private static final long SILENCE_NANOS = Duration.ofSeconds(3).toNanos();

    /** Caffeine hears of a hot row only this often, which is enough for it to keep the row. */
    private static final long TOUCH_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();

    private static final int BYTES_PER_SHORTCUT = 512;
    private static final int MAX_SHORTCUTS = 1 << 18;

    /** It holds until its section's next eviction. It is not made anew meanwhile, since young objects lie far apart. */
    private static final class Shortcut {
        final Section section;
        final long evictions;
        final Slot slot;
        final Value value;
        final boolean isExact;
        final long expires;

        /** A torn or lost write only changes when Caffeine next hears of the row. */
        long touchedAt;

        Shortcut(Section section, long evictions, Slot slot, Entry entry, long now) {
            this.section = section;
            this.evictions = evictions;
            this.slot = slot;
            this.value = entry.value();
            this.isExact = entry.isExact();
            this.expires = entry.expires();
            this.touchedAt = now;
        }
    }

    private record Row(Section section, long first, long second) {
        Row(Section section, KeyHash hash) {
            this(section, hash.first(), hash.second());
        }

        // Written out, since every near hit calls these and a record's own are slower.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Row row
                    && first == row.first
                    && second == row.second
                    && section.equals(row.section);
        }

        @Override
        public int hashCode() {
            return (int) first;
        }
    }

    /** A linked list of all caches' values for one key, the latest first. */
    private record Entry(
            String cache,
            String valueForm,
            Key key,
            Value value,
            boolean isExact,
            long drops,
            long expires,
            @Nullable Entry next) {
        boolean isFor(Slot slot) {
            return cache.equals(slot.cache()) && valueForm.equals(slot.valueForm()) && key.equals(slot.key());
        }

        int length() {
            return next == null ? 1 : 1 + next.length();
        }

        int bytes() {
            // A value may be kept decoded too.
            return OVERHEAD_BYTES + key.value().length + 2 * value.bytes().length + (next == null ? 0 : next.bytes());
        }

        @Nullable
        Entry without(Slot slot) {
            return isFor(slot)
                    ? next
                    : new Entry(
                            cache,
                            valueForm,
                            key,
                            value,
                            isExact,
                            drops,
                            expires,
                            next == null ? null : next.without(slot));
        }
    }

    /** Takes the place of a row that the feed has evicted. It is for no slot. */
    private static final Entry EVICTED = new Entry(
            "", "", Key.of(new byte[0]), Value.loaded(new byte[0], Duration.ZERO, 0, false), false, 0, 0, null);

    private final long maxBytes;
    private final Cache<Row, Entry> rows;

    /** It needs no lock: a shortcut says itself whether it still holds. */
    private final @Nullable Shortcut[] shortcuts;

    public NearCache(long maxBytes) {
        this.maxBytes = maxBytes;
        shortcuts = new Shortcut
                [Integer.highestOneBit((int) Longs.constrainToRange(maxBytes / BYTES_PER_SHORTCUT, 1, MAX_SHORTCUTS))];
        rows = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .weigher((Row row, Entry entries) -> entries.bytes())
                .evictionListener((row, entries, cause) ->
                        removeShortcut(requireNonNull(row).first()))
                .build();
    }

    private int placeOfShortcut(long hash) {
        return (int) hash & (shortcuts.length - 1);
    }

    /** So that no shortcut keeps a value in memory that the row no longer has. */
    private void removeShortcut(long hash) {
        shortcuts[placeOfShortcut(hash)] = null;
    }

    /** One partition's values. Its fields are written under its lock, and read without. */
    public final class Section {
        private volatile long drops;
        private volatile long evictions;
        private volatile long liveUntil;

        /** The stamp of the feed's last step. It is written after that step's evictions have been made. */
        private volatile Stamp followed = Stamp.NONE;

        /** The stamp of the last eviction. A value read at a lower one may be stale, as after a rollback of Redis. */
        @GuardedBy("this")
        private Stamp lastWrite = Stamp.NONE;

        Section(long now) {
            liveUntil = now;
        }

        /** False while the feed is silent, since nothing would evict from this section then. */
        boolean isLive(long now) {
            return now - liveUntil < 0;
        }

        public KeyState.@Nullable Hit get(Slot slot, long now) {
            Stamp before = followed;
            long evictionsBefore = evictions;
            int place = placeOfShortcut(slot.hash().first());
            Shortcut shortcut = shortcuts[place];
            if (shortcut == null
                    || shortcut.evictions != evictionsBefore
                    || !equals(shortcut.section)
                    || !shortcut.slot.equals(slot)) {
                Entry entry = find(slot);
                if (entry == null) {
                    return null;
                }
                shortcut = new Shortcut(this, evictionsBefore, slot, entry, now);
                shortcuts[place] = shortcut;
            } else if (now - shortcut.touchedAt > TOUCH_INTERVAL_NANOS) {
                shortcut.touchedAt = now;
                // A shortcut that was made just as its row changed ends here.
                Entry entry = find(slot);
                if (entry == null || !entry.value().equals(shortcut.value)) {
                    shortcuts[place] = null;
                }
            }
            return now - shortcut.expires < 0 ? new KeyState.Hit(shortcut.value, before, shortcut.isExact, null) : null;
        }

        private @Nullable Entry find(Slot slot) {
            Entry entry = maxBytes == 0 ? null : rows.getIfPresent(new Row(this, slot.hash()));
            while (entry != null && !entry.isFor(slot)) {
                entry = entry.next();
            }
            return entry != null && entry.drops() == drops ? entry : null;
        }

        /** True if the key had a value here until it was evicted, and has had none since. */
        public boolean wasEvicted(Slot slot) {
            return EVICTED.equals(rows.policy().getIfPresentQuietly(new Row(this, slot.hash())));
        }

        public Stamp followed() {
            return followed;
        }

        public long drops() {
            return drops;
        }

        /** Take this count before reading Redis, and pass it to {@link #put}. */
        long evictions() {
            return evictions;
        }

        /**
         * Keeps a hit, unless this section has had an eviction since Redis was asked.
         *
         * @param askedAt when Redis was asked, from which the value's remaining life counts
         * @param ifInexact the longest that a hit is kept whose stamp was not read together with it
         */
        synchronized void put(Slot slot, KeyState.Hit hit, long evictionsBefore, long askedAt, Duration ifInexact) {
            Value value = hit.value();
            if (evictions != evictionsBefore || value.bytes().length >= maxBytes / MAX_FIELDS_PER_ROW) {
                return;
            }
            if (hit.isExact() && !hit.stamp().covers(lastWrite)) {
                return;
            }
            long expires =
                    askedAt + (hit.isExact() ? value.life() : Comparators.min(value.life(), ifInexact)).toNanos();
            rows.asMap()
                    .compute(
                            new Row(this, slot.hash()),
                            (row, others) -> new Entry(
                                    slot.cache(),
                                    slot.valueForm(),
                                    slot.key(),
                                    value,
                                    hit.isExact(),
                                    drops,
                                    expires,
                                    others == null || others.equals(EVICTED) || others.length() >= MAX_FIELDS_PER_ROW
                                            ? null
                                            : others.without(slot)));
            removeShortcut(slot.hash().first());
        }

        /** Applies the feed's next step. After a gap or a silence, all values are dropped. */
        synchronized void follow(Step step, boolean hasNoGap, long now) {
            boolean continues = hasNoGap && isLive(now);
            if (!continues || step.clears()) {
                drop();
            }
            evict(step.added());
            evict(step.evicted());
            // A step that evicts nothing may be only a heartbeat, whose stamp is ahead of Redis's.
            boolean evicts =
                    step.clears() || !step.added().isEmpty() || !step.evicted().isEmpty();
            if (evicts || !continues) {
                lastWrite = evicts ? step.stamp() : new Stamp(step.stamp().epoch(), step.from());
            }
            followed = step.stamp();
            liveUntil = now + SILENCE_NANOS;
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Only readers go without the lock.
        synchronized void evict(List<KeyHash> keys) {
            for (KeyHash key : keys) {
                rows.asMap().replace(new Row(this, key), EVICTED);
                removeShortcut(key.first());
                // Last, so that a shortcut with the new count cannot lead to the old value.
                evictions++;
            }
        }

        /** Removes a value that has ended for another reason than a change of its key. */
        public void remove(Slot slot) {
            rows.asMap()
                    .computeIfPresent(
                            new Row(this, slot.hash()),
                            (row, entries) -> entries.equals(EVICTED) ? null : entries.without(slot));
            removeShortcut(slot.hash().first());
        }

        /** Clears all values. They stay in Caffeine until others need the room, but are never served again. */
        @SuppressWarnings("NonAtomicVolatileUpdate")
        synchronized void drop() {
            // A reader takes evictions first and drops second. So if it sees the new evictions, it sees the drop.
            drops++;
            evictions++;
        }
    }
}
