package io.bloomgate.sdk.internal.cache;

import static java.util.Objects.requireNonNull;

import io.bloomgate.sdk.AsyncLoader;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.Lookup;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Durations;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A read of one key, whose loader runs on a thread of the SDK. */
final class DefaultLookup<K, V> implements Lookup<K, V> {
    private final TypedReader<K, V> reader;
    private final UserCode<K, V> userCode;
    private final K key;
    private boolean passes;
    private boolean fresh;
    private @Nullable String variant;
    private @Nullable Duration ttl;
    private @Nullable Consumer<? super K> onAbsent;

    private @Nullable Slot slot;
    private String skipLabel = Value.UNLABELLED;

    DefaultLookup(TypedReader<K, V> reader, K key, boolean fresh) {
        this.fresh = fresh;
        this.reader = reader;
        this.userCode = reader.userCode();
        this.key = UserCode.ownCopy(requireNonNull(key, "key"));
        this.passes = userCode.keyPredicate().test(key);
        this.onAbsent = userCode.onAbsent();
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
        reader.settings().checkAllowsFresh();
        fresh = true;
        return this;
    }

    @Override
    public Optional<V> get() {
        return await(userCode.loaders());
    }

    @Override
    public Optional<V> get(Loader<? super K, V> loader) {
        return await(userCode.routesOf(UserCode.blocking(loader)));
    }

    @Override
    public Optional<V> getIfPresent() {
        return passes
                ? reader.await(reader.path().peek(bytes(), reader.begin(fresh)))
                        .flatMap(first -> userCode.decode(first)
                                .or(() -> reader.await(reader.path().spareValue(bytes(), reader.begin(fresh)))
                                        .flatMap(userCode::decode)))
                : Optional.empty();
    }

    @Override
    public void put(V value) {
        store(value, false);
    }

    @Override
    public Optional<V> putIfAbsent(V value) {
        // The script replaces any value that follows tables, since only a reader can tell whether that has ended.
        Optional<Value> followed = reader.settings().filter() != null
                ? Optional.empty()
                : reader.await(reader.path().currentValue(bytes(), reader.begin(false)))
                        .filter(held -> held.dependencies() != null);
        return followed.or(() -> store(value, true))
                .map(held -> userCode.decode(held)
                        .orElseThrow(() -> new BloomgateException(
                                "Cache '" + userCode.name() + "' holds a value that it cannot decode.", null)));
    }

    private Optional<Value> store(V value, boolean onlyIfAbsent) {
        reader.threads().checkOpen();
        EntryStore entries = reader.path().entries();
        Value encoded = userCode.encode(Optional.of(value), ttl)
                .orElseThrow(() -> new IllegalArgumentException("A value that missingIf calls missing cannot be put."));
        return reader.await(entries.put(entries.slot(bytes()), encoded, onlyIfAbsent));
    }

    @Override
    public CallerLookup<V> onThisThread() {
        return new DefaultCallerLookup<>(reader, passes ? bytes() : null, ttl, fresh);
    }

    private Optional<V> await(LoaderPair<AsyncLoader<? super K, V>> loader) {
        Optional<V> answer = answerAtOnce();
        return answer != null ? answer : fetch(loader, true).await(skipLabel);
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync() {
        return async(userCode.loaders());
    }

    @Override
    public CompletableFuture<Optional<V>> getAsync(AsyncLoader<? super K, V> loader) {
        return async(userCode.routesOf(loader));
    }

    private CompletableFuture<Optional<V>> async(LoaderPair<AsyncLoader<? super K, V>> loader) {
        Optional<V> answer = answerAtOnce();
        return answer != null
                ? CompletableFuture.completedFuture(answer)
                : fetch(loader, false).async(skipLabel);
    }

    /** Answers from this process's memory. Null means that the key must be {@linkplain #fetch fetched}. */
    @SuppressWarnings("NullableOptional") // Empty already means "absent".
    private @Nullable Optional<V> answerAtOnce() {
        if (!passes) {
            return Optional.empty();
        }
        slot = reader.checkedSlot(bytes());
        reader.stats().record(Event.REQUEST);
        skipLabel = Value.UNLABELLED;
        Optional<Value> found = reader.answerAtOnce(slot, fresh);
        if (found == null) {
            return null;
        }
        Optional<V> decoded = found.isEmpty() ? Optional.empty() : userCode.decode(found.get());
        if (found.isPresent() && decoded.isEmpty()) {
            skipLabel = found.get().label();
            return null;
        }
        return decoded;
    }

    private TypedReader<K, V>.Fetch fetch(LoaderPair<AsyncLoader<? super K, V>> loader, boolean callerBlocks) {
        Slot known = requireNonNull(slot);
        return reader.fetch(known, new KeyLoad(known.key(), loader, callerBlocks), fresh);
    }

    private Key bytes() {
        Key plain = userCode.toKey().apply(key);
        return variant == null ? plain : plain.variant(variant);
    }

    private final class KeyLoad implements LoadTask {
        private final LoaderInvoker run;
        private final LoaderPair<AsyncLoader<? super K, V>> loader;
        private final @Nullable Duration ownTtl = ttl;
        private final @Nullable Consumer<? super K> callback = onAbsent;
        private final boolean callerBlocks;
        private final Key bytes;
        private final Map<Route, LoadReads> reads = new ConcurrentHashMap<>(2);

        KeyLoad(Key bytes, LoaderPair<AsyncLoader<? super K, V>> loader, boolean callerBlocks) {
            this.run =
                    new LoaderInvoker(reader.threads(), userCode.name(), spelling -> spelling.equals(bytes.spelling()));
            this.bytes = bytes;
            this.loader = loader;
            this.callerBlocks = callerBlocks;
        }

        @Override
        public CompletableFuture<Optional<Value>> start(Route route) {
            AsyncLoader<? super K, V> chosen = loader.of(route);
            LoadReads ofRun = run.newReads(
                    List.of(bytes),
                    !(chosen instanceof UserCode.Blocking) && reader.settings().reliesOnWatching());
            reads.put(route, ofRun);
            return run.start(route, ofRun, () -> chosen.load(key).thenApply(row -> userCode.encode(row, ownTtl)));
        }

        @Override
        public @Nullable LoadReads reads(Route route) {
            return reads.get(route);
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
            return userCode.reportAbsent(callback, key, reader.threads().loaders());
        }

        @Override
        public boolean isNested() {
            return callerBlocks && run.hasParent();
        }
    }
}
