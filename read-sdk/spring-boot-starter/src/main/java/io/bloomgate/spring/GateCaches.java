package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** The caches under {@code bloomgate.caches}, and no others: a misspelt name must not give a cache with no filter. */
final class GateCaches implements CacheManager {
    static final String BEAN_NAME = "bloomgateCacheManager";

    private final Map<String, GateCache> caches = new LinkedHashMap<>();

    GateCaches(Bloomgate gate, CachedMethods methods, BeanFactory beans) {
        methods.caches()
                .forEach((name, settings) -> caches.put(name, new GateCache(name, settings, gate, methods, beans)));
    }

    @Override
    public @Nullable Cache getCache(String name) {
        return caches.get(name);
    }

    @Override
    public Collection<String> getCacheNames() {
        return List.copyOf(caches.keySet());
    }

    Collection<GateCache> all() {
        return caches.values();
    }
}
