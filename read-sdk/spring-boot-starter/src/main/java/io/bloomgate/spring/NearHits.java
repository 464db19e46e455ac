package io.bloomgate.spring;

import io.bloomgate.sdk.GatedCache;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.cache.CacheManager;

/**
 * A short way to the hits of one plain method that are in this process's memory. Spring's own look-up of a call's
 * annotation, caches and key takes longer than such a hit does. Any other call takes the whole way.
 *
 * <p>A method is plain if its only annotation is a {@code @Cacheable} with no condition, on a filter, whose key is one
 * argument as it is, and which returns its value at once.
 */
final class NearHits {
    private final Class<?> owner;
    private final int keyArgument;
    private final Class<?> keyClass;
    private final CacheManager manager;
    private final GateCache cache;
    private final FilteredContents contents;
    private final CachedMethod method;
    private final GatedCache<List<?>, Object> rows;
    private final Predicate<Object> needsNoFence;

    /** @param key of a call that has taken the whole way, which later calls are expected to resemble */
    NearHits(Class<?> owner, int keyArgument, Object key, CacheManager manager, GateCache cache, CachedMethod method) {
        this.owner = owner;
        this.keyArgument = keyArgument;
        this.keyClass = key.getClass();
        this.manager = manager;
        this.cache = cache;
        this.contents = (FilteredContents) cache.contents();
        this.method = method;
        this.rows = contents.parts
                .caches()
                .of(
                        SpringKey.ofColumn(key, ""),
                        method.codec(),
                        contents.parts.settings().routesByHint());
        this.needsNoFence = value -> !contents.parts.missingAnswers().saysNotFound(value);
    }

    /** Empty if the call must take the whole way. */
    Optional<Object> find(Object target, Object[] arguments) {
        Object key = arguments[keyArgument];
        if (AopProxyUtils.ultimateTargetClass(target) != owner
                || key == null
                || key.getClass() != keyClass
                || !cache.equals(manager.getCache(cache.getName()))
                || !contents.isPlainCaller()) {
            return Optional.empty();
        }
        Optional<Object> row = SdkCaches.lookup(rows, SpringKey.ofColumn(key, cache.scope()), method.ownEntries())
                .onThisThread()
                .getIfNear(needsNoFence);
        if (row.isPresent()) {
            contents.parts.statements().noteRead();
            contents.count(CacheContents.Count.HIT).increment();
        }
        return row;
    }

    ReturnType returns() {
        return method.returns();
    }
}
