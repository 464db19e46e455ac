package io.bloomgate.daemon.publish;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The caches whose readers have reported a wrong rejection. Such a cache is in doubt: it rejects nothing, in any
 * process, until every reader's report has been withdrawn or has expired.
 */
public final class Objections {
    /**
     * A reader repeats its report each second, or withdraws it. One that has gone silent may be restarting with the
     * same mistake, so its report lasts this many seconds more.
     */
    static final int PATIENCE_TICKS = 60;

    static final int MAX_CACHES = 256;
    static final int MAX_READERS_PER_CACHE = 1024;

    private static final class Cache {
        /** For each reader that has reported, the ticks since its last report. */
        final Map<Long, Integer> ticksSinceReport = new HashMap<>();

        @Nullable
        String keyNotInTables;
    }

    @GuardedBy("this")
    private final SortedMap<String, Cache> caches = new TreeMap<>();

    /** Returns true if the reported key should be looked up in the tables, to tell the operator the cause. */
    public synchronized boolean hear(Message.Objection objection) {
        if (!objection.stands()) {
            caches.computeIfPresent(objection.cache(), (name, cache) -> {
                cache.ticksSinceReport.remove(objection.reader());
                return cache.ticksSinceReport.isEmpty() ? null : cache;
            });
            return false;
        }
        if (caches.size() >= MAX_CACHES && !caches.containsKey(objection.cache())) {
            return false;
        }
        Cache cache = caches.computeIfAbsent(objection.cache(), name -> new Cache());
        if (cache.ticksSinceReport.size() < MAX_READERS_PER_CACHE
                || cache.ticksSinceReport.containsKey(objection.reader())) {
            cache.ticksSinceReport.put(objection.reader(), 0);
        }
        return cache.keyNotInTables == null && objection.key().length > 0;
    }

    /** Records a key that the cache's loader finds and the filter's tables lack. Returns true for the first. */
    public synchronized boolean noteKeyNotInTables(String name, String key) {
        Cache cache = caches.get(name);
        if (cache == null || cache.keyNotInTables != null) {
            return false;
        }
        cache.keyNotInTables = key;
        return true;
    }

    /** Call this once a second. */
    public synchronized void tick() {
        for (Cache cache : caches.values()) {
            cache.ticksSinceReport.replaceAll((reader, ticks) -> ticks + 1);
            cache.ticksSinceReport.values().removeIf(ticks -> ticks > PATIENCE_TICKS);
        }
        caches.values().removeIf(cache -> cache.ticksSinceReport.isEmpty());
    }

    public synchronized List<String> doubtedCaches() {
        return List.copyOf(caches.keySet());
    }

    /** For each cache in doubt, a key that its loader finds and the tables lack, once one has been looked up. */
    public synchronized Map<String, Optional<String>> keysNotInTables() {
        Map<String, Optional<String>> keys = new LinkedHashMap<>();
        caches.forEach((name, cache) -> keys.put(name, Optional.ofNullable(cache.keyNotInTables)));
        return keys;
    }
}
