package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.core.env.Environment;

/** The caches under {@code bloomgate.caches}, and one with no filter for each other name that is asked for. */
final class GateCaches implements CacheManager, SmartInitializingSingleton {
    static final String BEAN_NAME = "bloomgateCacheManager";

    private static final int MAX_CACHES = 10_000;
    private static final BloomgateProperties.Cache UNLISTED =
            new BloomgateProperties.Cache(null, null, null, null, null, false, null, false, null, null, null);

    private final Bloomgate gate;
    private final CachedMethods methods;
    private final Callers callers;
    private final Orm orm;
    private final BeanFactory beans;
    private final @Nullable Duration usualTtl;
    private final Map<String, GateCache> caches = new ConcurrentHashMap<>();

    @GuardedBy("this")
    private final List<Consumer<GateCache>> listeners = new ArrayList<>();

    GateCaches(
            Bloomgate gate,
            CachedMethods methods,
            Callers callers,
            Orm orm,
            BeanFactory beans,
            Environment environment) {
        this.gate = gate;
        this.methods = methods;
        this.callers = callers;
        this.orm = orm;
        this.beans = beans;
        // A service that comes from Spring Data Redis counts on this limit. There, zero means none.
        Duration springs = Binder.get(environment)
                .bind("spring.cache.redis.time-to-live", Duration.class)
                .orElse(Duration.ZERO);
        this.usualTtl = springs.compareTo(Duration.ZERO) > 0 ? springs : null;
        methods.listed().keySet().forEach(this::create);
    }

    /** So that the actuator lists them before their first call. */
    @Override
    public void afterSingletonsInstantiated() {
        methods.checkedUnlisted().forEach(this::create);
    }

    @Override
    public GateCache getCache(String name) {
        GateCache known = caches.get(name);
        return known != null ? known : create(name);
    }

    @SuppressWarnings("unchecked") // The types are known only at run time.
    private synchronized GateCache create(String name) {
        GateCache cache = caches.get(name);
        if (cache == null) {
            checkState(
                    caches.size() < MAX_CACHES,
                    "There can be no cache '%s', since %s have been made already.",
                    name,
                    MAX_CACHES);
            BloomgateProperties.Cache settings = methods.listed().getOrDefault(name, UNLISTED);
            Codec<Object> own = settings.codec() == null ? null : beans.getBean(settings.codec(), Codec.class);
            // Methods of one type share a codec, and so their loads.
            Map<Type, Codec<Object>> byType = new ConcurrentHashMap<>();
            cache = new GateCache(
                    name,
                    settings,
                    new SdkCaches(name, settings, usualTtl, gate),
                    methods,
                    callers,
                    type -> own != null
                            ? own
                            : byType.computeIfAbsent(type, same -> orm.codec((ValueType<Object>) ValueType.of(type))));
            caches.put(name, cache);
            for (Consumer<GateCache> listener : listeners) {
                listener.accept(cache);
            }
        }
        return cache;
    }

    @Override
    public Collection<String> getCacheNames() {
        return List.copyOf(caches.keySet());
    }

    /** Tells the listener of each cache once: now for those that there are, and later for the rest. */
    synchronized void forEachCache(Consumer<GateCache> listener) {
        caches.values().forEach(listener);
        listeners.add(listener);
    }
}
