package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A read of one key. */
final class SingleLookup<K, V> implements Lookup<K, V> {
    private final ReadPath path;
    private final Fetcher<V> fetcher;
    private final Threads threads;
    private final Binding<K, V> binding;
    private final K key;
    private boolean passes;
    private boolean fresh;
    private @Nullable String variant;
    private @Nullable Duration ttl;
    private @Nullable Consumer<? super K> onAbsent;

    private @Nullable Slot slot;
    private String unreadableLabel = Value.UNLABELLED;

    SingleLookup(ReadPath path, Fetcher<V> fetcher, Threads threads, Binding<K, V> binding, K key, boolean fresh) {
        this.fresh = fresh;
        this.path = path;
        this.fetcher = fetcher;
        this.threads = threads;
        this.binding = binding;
        this.key = Binding.ownCopy(requireNonNull(key, "key"));
        this.passes = binding.keyPredicate().test(key);
        this.onAbsent = binding.onAbsent();
    }

    static <K, V> AsyncLoader<K, V> blocking(Loader<? super K, V> loader) {
        requireNonNull(loader);
        return key -> CompletableFuture.completedFuture(loader.load(key));
    }

    @Override
    public Lookup<K, V> variant(String name) {
        variant = requireNonNull(name);
        return this;
    }

    @Override
    public Lookup<K, V> ttl(Duration duration) {
        ttl = Durations.checked("ttl", duration);
        return this;
    }

    @Override
    public Lookup<K, V> keyPredicate(Predicate<? super K> predicate) {
        passes = passes && predicate.test(key);
        return this;
    }

    @Override
    public Lookup<K, V> onAbsent(Consumer<? super K> callback) {
        onAbsent = requireNonNull(callback);
        return this;
    }

    @Override
    public Lookup<K, V> fresh() {
        fetcher.checkAllowsFresh();
        fresh = true;
        return this;
    }

    @Override
    public Optional<V> get() {
        return await(binding.loaders());
    }

    @Override
    public Optional<V> get(Loader<? super K, V> loader) {
        return await(binding.routesOf(blocking(loader)));
    }

    @Override
    public Optional<V> getIfPresent() {
        return passes
                ? fetcher.await(path.peek(bytes(), fetcher.begin(fresh)), fetcher.newDeadline())
                        .flatMap(binding::decode)
                : Optional.empty();
    }

    @Override
    public void put(V value) {
        store(value, false);
    }

    @Override
    public Optional<V> putIfAbsent(V value) {
        return store(value, true)
                .map(held -> binding.decode(held)
                        .orElseThrow(() -> new BloomgateException(
                                "Cache '" + binding.name() + "' holds a value that it cannot decode.", null)));
    }

    private Optional<Value> store(V value, boolean onlyIfAbsent) {
        threads.checkOpen();
        Value encoded = binding.encode(Optional.of(value), ttl).orElseThrow();
        return fetcher.await(path.put(bytes(), encoded, onlyIfAbsent), fetcher.newDeadline());
    }

    @Override
    public CallerLookup<V> onThisThread() {
        return new LookupOnCaller<>(path, fetcher, threads, binding, passes ? bytes() : null, ttl, fresh);
    }

    private Optional<V> await(Routes<AsyncLoader<? super K, V>> loader) {
        Optional<V> answer = answerAtOnce();
        return answer != null ? answer : fetch(loader, true).await(unreadableLabel);
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync() {
        return async(binding.loaders());
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(AsyncLoader<? super K, V> loader) {
        return async(binding.routesOf(loader));
    }

    private CompletableFuture<Optional<V>> async(Routes<AsyncLoader<? super K, V>> loader) {
        Optional<V> answer = answerAtOnce();
        return answer != null
                ? CompletableFuture.completedFuture(answer)
                : fetch(loader, false).async(unreadableLabel);
    }

    /** Null if it takes a {@link #fetch}. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private @Nullable Optional<V> answerAtOnce() {
        if (!passes) {
            return Optional.empty();
        }
        slot = fetcher.checkedSlot(bytes());
        fetcher.stats().record(CacheStats.Event.REQUEST);
        unreadableLabel = Value.UNLABELLED;
        Optional<Value> found = fetcher.answerAtOnce(slot, fresh);
        if (found == null) {
            return null;
        }
        Optional<V> decoded = found.isEmpty() ? Optional.empty() : binding.decode(found.get());
        if (found.isPresent() && decoded.isEmpty()) {
            unreadableLabel = found.get().label();
            return null;
        }
        return decoded;
    }

    private Fetcher<V>.Fetch fetch(Routes<AsyncLoader<? super K, V>> loader, boolean callerBlocks) {
        Slot known = requireNonNull(slot);
        return fetcher.fetch(known, new KeyLoad(known.key(), loader, callerBlocks), fresh);
    }

    private Key bytes() {
        Key plain = binding.toKey().apply(key);
        return variant == null ? plain : plain.variant(variant);
    }

    private final class KeyLoad implements Load {
        private final LoaderRun run;
        private final Routes<AsyncLoader<? super K, V>> loader;
        private final @Nullable Duration ownTtl = ttl;
        private final @Nullable Consumer<? super K> callback = onAbsent;
        private final boolean callerBlocks;

        KeyLoad(Key bytes, Routes<AsyncLoader<? super K, V>> loader, boolean callerBlocks) {
            this.run = new LoaderRun(threads, binding.name(), spelling -> spelling.equals(bytes.spelling()));
            this.loader = loader;
            this.callerBlocks = callerBlocks;
        }

        @Override
        public CompletableFuture<Optional<Value>> start(Route route) {
            return run.start(route, () -> loader.of(route).load(key).thenApply(row -> binding.encode(row, ownTtl)));
        }

        @Override
        public boolean readsReplicas() {
            return loader.hasReplica();
        }

        @Override
        public boolean interrupt(Route route) {
            return run.interrupt();
        }

        @Override
        public CompletableFuture<?> reportAbsent() {
            return binding.reportAbsent(callback, key, threads.loaders());
        }

        @Override
        public boolean isNested() {
            return callerBlocks && run.hasParent();
        }
    }
}
