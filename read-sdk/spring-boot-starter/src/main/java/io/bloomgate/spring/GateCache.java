package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.spring.CacheContents.Count;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/** Spring's {@link Cache}, over the part of a cache's {@link CacheContents} that is in the caller's scope. */
final class GateCache implements Cache {
    /** While it is set, {@link #get(Object)} only notes its key here. */
    private static final ThreadLocal<@Nullable List<Object>> PROBED_KEYS = new ThreadLocal<>();

    private final String name;
    private final CacheContents contents;
    private final Supplier<String> scope;

    /** @param scope gives the caller's {@link CallersKey#scope} */
    GateCache(String name, CacheContents contents, Supplier<String> scope) {
        this.name = name;
        this.contents = contents;
        this.scope = scope;
    }

    CacheContents contents() {
        return contents;
    }

    String scope() {
        return scope.get();
    }

    CallersKey inScope(Object key) {
        return new CallersKey(key, scope.get());
    }

    /** For work that this thread begins and another ends. */
    GateCache keepingThisScope() {
        String kept = scope.get();
        return new GateCache(name, contents, () -> kept);
    }

    /** The keys that reach Bloomgate when the application's wrapper of a cache is asked for this one. */
    static List<Object> keysPassedOnBy(Cache wrapper, Object key) {
        List<Object> passed = new ArrayList<>();
        PROBED_KEYS.set(passed);
        try {
            wrapper.get(key);
        } finally {
            PROBED_KEYS.remove();
        }
        return passed;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        List<Object> probed = PROBED_KEYS.get();
        if (probed != null) {
            probed.add(key);
            return null;
        }
        return peek(key, null);
    }

    private @Nullable ValueWrapper peek(Object key, @Nullable Class<?> expected) {
        ValueWrapper cached = contents.peek(inScope(key), expected);
        contents.count(cached == null ? Count.MISS : Count.HIT).increment();
        return cached;
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract for a null type.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        ValueWrapper cached = peek(key, type);
        Object value = cached == null ? null : cached.get();
        checkState(
                value == null || type == null || type.isInstance(value),
                "Cache '%s' holds no %s under this key.",
                name,
                type);
        return (T) value;
    }

    @Override
    @SuppressWarnings("unchecked") // The caller says what its loader gives.
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        try {
            return (T) contents.read(inScope(key), contents.runOf(loader, false))
                    .join()
                    .orElse(null);
        } catch (CompletionException e) {
            throw e.getCause() instanceof BloomgateException refused
                    ? refused
                    : new ValueRetrievalException(key, loader, e.getCause());
        }
    }

    @Override
    public CompletableFuture<@Nullable ValueWrapper> retrieve(Object key) {
        return CompletableFuture.completedFuture(get(key));
    }

    @Override
    @SuppressWarnings("unchecked") // The caller says what its loader gives.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        return contents.read(inScope(key), contents.runOf(loader::get, true)).thenApply(row -> (T) row.orElse(null));
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        contents.count(Count.PUT).increment();
        change(key, false, whole -> contents.put(whole, value));
    }

    /** A put or an eviction that names many ids also evicts each, wherever they may have entries of their own. */
    private void change(Object key, boolean atOnce, Consumer<CallersKey> ofWhole) {
        ChangedKeys keys =
                key instanceof ChangedKeys annotated ? annotated : new ChangedKeys(inScope(key), false, List.of());
        boolean hasFilter = contents.hasFilter();
        if (hasFilter || contents.parts.annotated().hasManyIds(name)) {
            (hasFilter || keys.takesIds() ? keys.ofEachId() : keys.elementsOfWhole())
                    .forEach(each -> contents.evict(each, atOnce));
        }
        if (!hasFilter || !keys.takesIds()) {
            ofWhole.accept(keys.whole());
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        ValueWrapper held = contents.putIfAbsent(inScope(key), value);
        if (held == null) {
            contents.count(Count.PUT).increment();
        }
        return held;
    }

    @Override
    public void evict(Object key) {
        change(key, false, whole -> contents.evict(whole, false));
    }

    /** False, which is Spring's answer for "not known". */
    @Override
    public boolean evictIfPresent(Object key) {
        change(key, true, whole -> contents.evict(whole, true));
        return false;
    }

    @Override
    public void clear() {
        contents.clear(false);
    }

    /** False, which is Spring's answer for "not known". */
    @Override
    public boolean invalidate() {
        contents.clear(true);
        return false;
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public GateCache getNativeCache() {
        return this;
    }
}
