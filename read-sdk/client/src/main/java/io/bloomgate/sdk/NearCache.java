package io.bloomgate.sdk;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.ImmutableMap;
import io.bloomgate.format.KeyHash;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Values that were hits in Redis, kept in the process as bytes, so that no two callers share an object. Each partition
 * of each filter has a {@link Section} of it, which the feed evicts from.
 */
final class NearCache {
    private static final int MAX_FIELDS_PER_ROW = 64;
    private static final int OVERHEAD_BYTES = 320;

    private record Row(Section section, KeyHash hash) {}

    private record Entry(Value value, long drops, long expires) {}

    private final long maxBytes;
    private final Timers timers;
    private final Cache<Row, Map<String, Entry>> rows;

    NearCache(long maxBytes, Timers timers) {
        this.maxBytes = maxBytes;
        this.timers = timers;
        rows = Caffeine.newBuilder()
                .executor(Runnable::run)
                .maximumWeight(maxBytes)
                .weigher((Row row, Map<String, Entry> fields) -> fields.entrySet().stream()
                        .mapToInt(field -> OVERHEAD_BYTES
                                + field.getKey().length()
                                + field.getValue().value().bytes().length)
                        .sum())
                .build();
    }

    /** One partition's share. */
    final class Section {
        private volatile long drops;
        private volatile long evictions;

        @Nullable
        Value get(Slot slot) {
            Map<String, Entry> fields = maxBytes == 0 ? null : rows.getIfPresent(new Row(this, slot.hash()));
            Entry entry = fields == null ? null : fields.get(slot.field());
            return entry != null && entry.drops() == drops && timers.nanos() - entry.expires() < 0
                    ? entry.value()
                    : null;
        }

        /** To be read before Redis is, and given to {@link #put}. */
        long evictions() {
            return evictions;
        }

        /** Does nothing if an eviction has overtaken the value on its way here. */
        synchronized void put(Slot slot, Value value, long evictionsBefore) {
            if (evictions != evictionsBefore || value.bytes().length >= maxBytes / MAX_FIELDS_PER_ROW) {
                return;
            }
            Entry entry = new Entry(value, drops, timers.nanos() + value.life().toNanos());
            rows.asMap()
                    .compute(
                            new Row(this, slot.hash()),
                            (row, fields) -> ImmutableMap.<String, Entry>builder()
                                    .putAll(fields == null || fields.size() >= MAX_FIELDS_PER_ROW ? Map.of() : fields)
                                    .put(slot.field(), entry)
                                    .buildKeepingLast());
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // Only readers go without the lock.
        synchronized void evict(List<KeyHash> keys) {
            for (KeyHash key : keys) {
                evictions++;
                rows.invalidate(new Row(this, key));
            }
        }

        /** The dropped entries are never served again, and make room as others come. */
        @SuppressWarnings("NonAtomicVolatileUpdate")
        synchronized void drop() {
            evictions++;
            drops++;
        }
    }
}
