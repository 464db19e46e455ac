package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Puts the user's types and threads in front of the {@link ReadPath}. */
final class TypedCache<K, V> implements GatedCache<K, V> {
    private static final int MAX_KEYS_PER_CALL = 10_000;

    private static final Duration LONGEST_CLEARING = Duration.ofMinutes(10);

    private record BatchedKey(Slot slot, Load load, String unreadableLabel) {}

    private final ReadPath path;
    private final Clearing clearing;
    private final LoadCap cap;
    private final CacheSettings settings;
    private final CacheStats stats;
    private final Threads threads;
    private final Binding<K, V> binding;
    private final Fetcher<V> fetcher;
    private final boolean fresh;

    TypedCache(
            ReadPath path,
            Clearing clearing,
            LoadCap cap,
            CacheSettings settings,
            CacheStats stats,
            Threads threads,
            Binding<K, V> binding,
            boolean fresh) {
        this.fresh = fresh;
        this.path = path;
        this.clearing = clearing;
        this.cap = cap;
        this.settings = settings;
        this.stats = stats;
        this.threads = threads;
        this.binding = binding;
        this.fetcher = new Fetcher<>(path, settings, stats, threads, binding);
    }

    @Override
    public Lookup<K, V> lookup(K key) {
        return new SingleLookup<>(path, fetcher, threads, binding, key, fresh);
    }

    @Override
    public GatedCache<K, V> fresh() {
        settings.checkAllowsFresh();
        return fresh ? this : new TypedCache<>(path, clearing, cap, settings, stats, threads, binding, true);
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(K key) {
        return lookup(key).getAsync();
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys, BatchLoader<K, V> loader) {
        return readAll(keys, binding.routesOf(loader));
    }

    private Map<K, V> readAll(Collection<? extends K> keys, Routes<BatchLoader<K, V>> loader) {
        Set<K> distinct = new LinkedHashSet<>(keys);
        checkArgument(
                distinct.size() <= MAX_KEYS_PER_CALL,
                "getAll takes at most %s keys, not %s.",
                MAX_KEYS_PER_CALL,
                distinct.size());
        long deadline = fetcher.newDeadline();
        Request request = fetcher.begin(fresh);
        // Each key that is still to be read, with the label of its cached value if that did not decode.
        Map<K, String> unread = new LinkedHashMap<>();
        distinct.stream()
                .filter(key -> binding.keyPredicate().test(requireNonNull(key, "key")))
                .forEach(key -> unread.put(key, Value.UNLABELLED));
        unread.forEach((key, label) -> stats.record(CacheStats.Event.REQUEST));
        Map<K, V> rows = new LinkedHashMap<>();
        // After a deploy no value may decode, and those keys too must share a load.
        while (!unread.isEmpty()) {
            boolean wasDoubted = path.isDoubted();
            List<K> absent = new ArrayList<>();
            beginBatch(unread, loader, deadline, request).forEach((key, begun) -> {
                Optional<Value> found = fetcher.await(begun, deadline);
                Optional<V> row = found.flatMap(binding::decode);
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
            if (!wasDoubted && path.isDoubted()) {
                // A spot check among these keys has proved the filter wrong, so its other rejections may be too.
                absent.forEach(key -> unread.put(key, Value.UNLABELLED));
            }
        }
        Map<K, V> inOrder = new LinkedHashMap<>();
        distinct.stream().filter(rows::containsKey).forEach(key -> inOrder.put(key, rows.get(key)));
        return inOrder;
    }

    private Map<K, CompletableFuture<Optional<Value>>> beginBatch(
            Map<K, String> unread, Routes<BatchLoader<K, V>> loader, long deadline, Request request) {
        Batch<K, V> batch = new Batch<>(binding, loader, settings, threads, cap, path::slot);
        Map<K, BatchedKey> members = new LinkedHashMap<>();
        unread.forEach((key, unreadableLabel) -> {
            Key bytes = binding.toKey().apply(key);
            members.put(key, new BatchedKey(fetcher.checkedSlot(bytes), batch.add(key, bytes), unreadableLabel));
        });
        Map<K, CompletableFuture<Optional<Value>>> begun = new LinkedHashMap<>();
        members.forEach((key, member) -> begun.put(key, begin(member, deadline, request)));
        return begun;
    }

    private CompletableFuture<Optional<Value>> begin(BatchedKey key, long deadline, Request request) {
        Optional<Value> atOnce =
                key.unreadableLabel().equals(Value.UNLABELLED) ? fetcher.answerAtOnce(key.slot(), fresh) : null;
        CompletableFuture<Optional<Value>> found = atOnce == null
                ? path.call(key.slot(), key.load(), deadline, key.unreadableLabel(), request)
                        .resultByDeadline()
                : CompletableFuture.completedFuture(atOnce);
        found.whenComplete((value, failure) -> key.load().unblockBatch());
        return found;
    }

    @Override
    public Map<K, V> getAll(Collection<? extends K> keys) {
        return readAll(keys, binding.batchLoaders());
    }

    @Override
    public boolean mightExist(K key) {
        checkState(settings.filter() != null, "mightExist needs a filter.");
        return binding.keyPredicate().test(requireNonNull(key, "key"))
                && fetcher.await(
                        path.mightExist(binding.toKey().apply(key), fetcher.begin(false)), fetcher.newDeadline());
    }

    @Override
    public boolean exists(K key) {
        checkState(settings.filter() != null, "exists needs a filter.");
        Optional<V> value = new SingleLookup<>(path, fetcher, threads, binding, key, true).get();
        checkState(
                value.filter(Binding::isEmptyCollection).isEmpty(),
                "Cache '%s' gave an empty collection, which does not say whether there is a row. Ask a cache of the row itself.",
                settings.name());
        return value.isPresent();
    }

    @Override
    public Optional<V> getIfPresent(K key) {
        return lookup(key).getIfPresent();
    }

    @Override
    public void invalidate(K key) {
        threads.checkOpen();
        fetcher.await(path.invalidate(binding.toKey().apply(requireNonNull(key, "key"))), fetcher.newDeadline());
    }

    @Override
    public void invalidateAll() {
        threads.checkOpen();
        fetcher.await(clearing.run(), threads.nanos() + LONGEST_CLEARING.toNanos());
    }

    @Override
    public CacheStats stats() {
        return stats;
    }
}
