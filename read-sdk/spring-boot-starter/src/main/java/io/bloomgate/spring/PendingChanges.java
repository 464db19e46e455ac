package io.bloomgate.spring;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one transaction has put into or evicted from one cache. Others see it when the transaction ends: a put only if
 * it commits, and an eviction in any case.
 */
final class PendingChanges implements TransactionSynchronization {
    /** @param entry gives a new copy each time */
    record Put(SpringKey key, Supplier<PlainEntry> entry, Runnable store, Runnable eviction) {}

    private final Object cache;
    private final Map<Object, Runnable> evictions = new LinkedHashMap<>();
    private final Map<Object, Put> puts = new LinkedHashMap<>();
    private final List<Runnable> unlessCommitted = new ArrayList<>();
    private @Nullable Runnable clearing;

    private PendingChanges(Object cache) {
        this.cache = cache;
    }

    /** Null if the thread's transaction has not changed the cache, or there is none. */
    static @Nullable PendingChanges find(Object cache) {
        return isInTransaction()
                ? TransactionSynchronizationManager.getSynchronizations().stream()
                        .filter(each -> each instanceof PendingChanges changes && changes.cache.equals(cache))
                        .map(PendingChanges.class::cast)
                        .findFirst()
                        .orElse(null)
                : null;
    }

    /** Null if there is no transaction. */
    static @Nullable PendingChanges of(Object cache) {
        PendingChanges changes = find(cache);
        if (changes == null && isInTransaction()) {
            changes = new PendingChanges(cache);
            TransactionSynchronizationManager.registerSynchronization(changes);
        }
        return changes;
    }

    private static boolean isInTransaction() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    void evict(Object row, Runnable eviction) {
        puts.remove(row);
        evictions.put(row, eviction);
    }

    void clear(Runnable all) {
        puts.clear();
        evictions.clear();
        clearing = all;
    }

    void put(Put put) {
        puts.put(put.key().columns(), put);
    }

    void evictUnlessCommitted(Runnable eviction) {
        unlessCommitted.add(eviction);
    }

    @Nullable
    Put putOf(SpringKey key) {
        Put put = puts.get(key.columns());
        return put != null && put.key().equals(key) ? put : null;
    }

    /** Whether the transaction must not see what Redis holds for the row. */
    boolean hides(Object row) {
        return clearing != null || evictions.containsKey(row) || puts.containsKey(row);
    }

    /** Makes the row's eviction, or the clearing, now and not at the end. */
    void evictNow(Object row) {
        if (clearing != null) {
            clearing.run();
            clearing = null;
        }
        evictions.getOrDefault(row, () -> {}).run();
        evictions.remove(row);
    }

    /** Turns all puts into evictions, since it is not known which came after the savepoint. */
    @Override
    public void savepointRollback(Object savepoint) {
        turnPutsIntoEvictions();
    }

    private void turnPutsIntoEvictions() {
        puts.forEach((row, put) -> evictions.put(row, put.eviction()));
        puts.clear();
    }

    /** Not {@code afterCommit}, whose failure would look like that of the commit. */
    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_UNKNOWN) {
            turnPutsIntoEvictions();
        }
        if (clearing != null) {
            clearing.run();
        }
        evictions.values().forEach(Runnable::run);
        if (status == STATUS_COMMITTED) {
            puts.values().forEach(put -> put.store().run());
        } else {
            unlessCommitted.forEach(Runnable::run);
        }
    }
}
