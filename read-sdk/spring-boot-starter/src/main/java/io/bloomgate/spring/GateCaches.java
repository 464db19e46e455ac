package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Suppliers;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.support.NoOpCache;
import org.springframework.core.env.Environment;

/** The caches under {@code bloomgate.caches}, and one with no filter for each other name that is asked for. */
final class GateCaches implements CacheManager, SmartInitializingSingleton, DisposableBean {
    static final String BEAN_NAME = "bloomgateCacheManager";

    private static final int MAX_CACHES = 10_000;

    private final Bloomgate gate;
    private final CachedMethods methods;
    private final Callers callers;
    private final Statements statements;
    private final Orm orm;
    private final ListableBeanFactory beans;
    private final SpringsSettings springs;
    private final Supplier<List<CacheScope>> scopes;
    private final Map<String, GateCache> caches = new ConcurrentHashMap<>();

    private volatile boolean isClosed;

    @GuardedBy("this")
    private final List<Consumer<GateCache>> listeners = new ArrayList<>();

    GateCaches(
            Bloomgate gate,
            CachedMethods methods,
            Callers callers,
            Statements statements,
            Orm orm,
            ListableBeanFactory beans,
            Environment environment) {
        this.gate = gate;
        this.methods = methods;
        this.callers = callers;
        this.statements = statements;
        this.orm = orm;
        this.beans = beans;
        this.springs = SpringsSettings.of(environment, beans);
        // By name, so that all processes agree on the order. And late, since a scope's bean may use a cache.
        this.scopes = Suppliers.memoize(() -> List.copyOf(
                new TreeMap<>(BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, CacheScope.class)).values()));
        springs.cacheNames().forEach(this::create);
        methods.listed().keySet().forEach(this::create);
    }

    /** Makes the unlisted caches that annotations use, so that the actuator shows them before their first call. */
    @Override
    public void afterSingletonsInstantiated() {
        methods.readBeansNotYetMade();
        methods.checkedUnlisted().forEach(this::create);
        methods.keysOfNoColumn()
                .forEach((cache, use) -> use.refuseIf(
                        create(cache).contents().parts.caches().isKnownToHaveColumns(), Refusal.KEY_OF_NO_COLUMN));
    }

    /** Beans with cached methods are destroyed before this. One that is still called afterwards runs with no cache. */
    @Override
    public void destroy() {
        isClosed = true;
    }

    @Override
    public Cache getCache(String name) {
        if (isClosed) {
            return new NoOpCache(name);
        }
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
            BloomgateProperties.Cache settings = methods.settingsOf(name);
            Codec<Object> own = settings.codec() == null ? null : beans.getBean(settings.codec(), Codec.class);
            // Methods of one type share a codec, and so their loads.
            Map<Type, Codec<Object>> byType = new ConcurrentHashMap<>();
            MissingAnswers missingAnswers = new MissingAnswers(name, settings);
            CacheParts parts = new CacheParts(
                    name,
                    settings,
                    springs,
                    missingAnswers,
                    new SdkCaches(name, settings, springs, missingAnswers, gate),
                    methods,
                    callers,
                    statements,
                    orm,
                    type -> own != null
                            ? own
                            : byType.computeIfAbsent(type, same -> orm.codec((ValueType<Object>) ValueType.of(type))));
            CacheContents contents = settings.filter() == null ? new PlainContents(parts) : new FilteredContents(parts);
            contents.checkSettings();
            cache = new GateCache(name, contents, () -> currentScope(name));
            caches.put(name, cache);
            for (Consumer<GateCache> listener : listeners) {
                listener.accept(cache);
            }
        }
        return cache;
    }

    private String currentScope(String cache) {
        return scopes.get().isEmpty()
                ? ""
                : SpringKey.textOfScopes(
                        scopes.get().stream().map(CacheScope::current).toList(), cache);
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
