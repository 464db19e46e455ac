package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Lookup;
import io.bloomgate.sdk.internal.gate.CallFences;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.store.CacheClearer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The cache that users hold. It reads single keys through a {@link DefaultLookup}, and runs {@code getAll} itself. */
public final class DefaultGatedCache<K, V> implements GatedCache<K, V> {
    static final int MAX_KEYS_PER_CALL = 10_000;
    private static final Duration LONGEST_CLEARING = Duration.ofMinutes(10);

    private record BatchedKey(Slot slot, LoadTask load, String skipLabel) {}

    private final TypedReader<K, V> reader;
    private final UserCode<K, V> userCode;
    private final CacheClearer clearer;

    private final CacheStats stats;
    private final boolean fresh;

    public DefaultGatedCache(TypedReader<K, V> reader, CacheClearer clearer, CacheStats stats, boolean fresh) {
        this.reader = reader;
        this.userCode = reader.userCode();
        this.clearer = clearer;

        this.stats = stats;
        this.fresh = fresh;
    }

    @Override
    public Lookup<K, V> lookup(K key) {
        return new DefaultLookup<>(reader, key, fresh);
    }

    @Override
    public GatedCache<K, V> fresh() {
        reader.settings().checkAllowsFresh();
        return fresh ? this : new DefaultGatedCache<>(reader, clearer, stats, true);
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(K key) {
        return lookup(key).getAsync();
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys, BatchLoader<K, V> loader) {
        return readAll(keys, userCode.routesOf(loader));
    }

    private Map<K, V> readAll(Collection<? extends K> keys, LoaderPair<BatchLoader<K, V>> loader) {
        Set<K> distinct = new LinkedHashSet<>(keys);
        checkArgument(
                distinct.size() <= MAX_KEYS_PER_CALL,
                "getAll takes at most %s keys, not %s.",
                MAX_KEYS_PER_CALL,
                distinct.size());
        long deadline = reader.newDeadline();
        CallFences fences = reader.begin(fresh);
        // Each key that is still to be read, with the label of its cached value if that did not decode.
        Map<K, String> unread = new LinkedHashMap<>();
        // In the keys' order, with null for a key that has no row so far.
        Map<K, @Nullable V> rows = Maps.newLinkedHashMapWithExpectedSize(distinct.size());
        for (K key : distinct) {
            if (userCode.keyPredicate().test(requireNonNull(key, "key"))) {
                reader.stats().record(Event.REQUEST);
                V near = nearHit(key);
                rows.put(key, near);
                if (near == null) {
                    unread.put(key, Value.UNLABELLED);
                }
            }
        }
        // Keys whose cached value does not decode, as after a deploy, go round again and share one more batch.
        while (!unread.isEmpty()) {
            boolean wasDoubted = reader.path().isDoubted();
            List<K> absent = new ArrayList<>();
            beginBatch(unread, loader, deadline, fences).forEach((key, begun) -> {
                Optional<Value> found = reader.await(begun, deadline);
                Optional<V> row = found.flatMap(userCode::decode);
                row.ifPresent(decoded -> rows.put(key, decoded));
                if (found.isPresent() && row.isEmpty()) {
                    unread.put(key, found.get().label());
                } else {
                    unread.remove(key);
                }
                if (found.isEmpty()) {
                    absent.add(key);
                }
            });
            if (!wasDoubted && reader.path().isDoubted()) {
                // A spot check among these keys has proved the filter wrong, so its other rejections may be too.
                absent.forEach(key -> unread.put(key, Value.UNLABELLED));
            }
        }
        rows.values().removeIf(Objects::isNull);
        return rows;
    }

    /** A hit in memory need not join the batch. */
    private @Nullable V nearHit(K key) {
        Value held = reader.heldNear(reader.checkedSlot(userCode.toKey().apply(key)), fresh);
        Optional<V> row = held == null ? Optional.empty() : userCode.decode(held);
        row.ifPresent(found -> reader.stats().record(Event.NEAR_HIT));
        return row.orElse(null);
    }

    private Map<K, CompletableFuture<Optional<Value>>> beginBatch(
            Map<K, String> unread, LoaderPair<BatchLoader<K, V>> loader, long deadline, CallFences fences) {
        BatchLoad<K, V> batch = new BatchLoad<>(reader, loader);
        Map<K, BatchedKey> members = new LinkedHashMap<>();
        unread.forEach((key, skipLabel) -> {
            Key bytes = userCode.toKey().apply(key);
            members.put(key, new BatchedKey(reader.checkedSlot(bytes), batch.add(key, bytes), skipLabel));
        });
        Map<K, CompletableFuture<Optional<Value>>> begun = new LinkedHashMap<>();
        members.forEach((key, member) -> begun.put(key, begin(member, deadline, fences)));
        return begun;
    }

    private CompletableFuture<Optional<Value>> begin(BatchedKey key, long deadline, CallFences fences) {
        Optional<Value> atOnce =
                key.skipLabel().equals(Value.UNLABELLED) ? reader.answerAtOnce(key.slot(), fresh) : null;
        CompletableFuture<Optional<Value>> found = atOnce == null
                ? reader.path()
                        .get(key.slot(), key.load(), deadline, key.skipLabel(), fences)
                        .resultByDeadline()
                : CompletableFuture.completedFuture(atOnce);
        found.whenComplete((value, failure) -> key.load().unblockBatch());
        return found;
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys) {
        return readAll(keys, userCode.batchLoaders());
    }

    @Override
    public boolean mightExist(K key) {
        checkState(reader.settings().filter() != null, "mightExist needs a filter.");
        return userCode.keyPredicate().test(requireNonNull(key, "key"))
                && reader.await(reader.path().mightExist(userCode.toKey().apply(key), reader.begin(false)));
    }

    @Override
    public boolean exists(K key) {
        checkState(reader.settings().filter() != null, "exists needs a filter.");
        Optional<V> value = new DefaultLookup<>(reader, key, true).get();
        checkState(
                value.filter(UserCode::isEmptyCollection).isEmpty(),
                "Cache '%s' gave an empty collection, which does not say whether there is a row. Ask a cache of the row itself.",
                reader.settings().name());
        return value.isPresent();
    }

    @Override
    public Optional<V> getIfPresent(K key) {
        return lookup(key).getIfPresent();
    }

    @Override
    public void invalidate(K key) {
        reader.threads().checkOpen();
        reader.await(reader.path().entries().invalidate(userCode.toKey().apply(requireNonNull(key, "key"))));
    }

    @Override
    public void invalidateAll() {
        reader.threads().checkOpen();
        reader.await(clearer.run(), reader.threads().nanos() + LONGEST_CLEARING.toNanos());
    }

    @Override
    public CacheStats stats() {
        return stats;
    }
}
