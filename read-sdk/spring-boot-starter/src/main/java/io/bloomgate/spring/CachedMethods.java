package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads the cache annotations of each bean as it is made, to learn which caches are used and to refuse what is unsafe.
 * It has no order, so it runs after the proxies have been made.
 */
final class CachedMethods implements BeanPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(CachedMethods.class);
    private static final BloomgateProperties.Cache UNLISTED = new BloomgateProperties.Cache(
            null, null, null, null, null, false, null, List.of(), false, null, null, null, null);

    private final Map<String, BloomgateProperties.Cache> caches;
    private final ConfigurableListableBeanFactory beans;
    private final CacheOperationSource annotations = new AnnotationCacheOperationSource(false);
    private final Map<List<Class<?>>, List<CacheUse>> usesByKind = new ConcurrentHashMap<>();
    private final Set<String> used = ConcurrentHashMap.newKeySet();
    private final Set<String> withPut = ConcurrentHashMap.newKeySet();
    private final Set<String> withManyIds = ConcurrentHashMap.newKeySet();
    private final Set<String> withOwnAbsences = ConcurrentHashMap.newKeySet();
    private final Map<String, CacheUse> keysOfNoColumn = new ConcurrentHashMap<>();
    private final ConcurrentMap<String, Set<Type>> valueTypes = new ConcurrentHashMap<>();

    CachedMethods(Map<String, BloomgateProperties.Cache> caches, ConfigurableListableBeanFactory beans) {
        this.caches = caches;
        this.beans = beans;
    }

    /** Refuses an unknown setting, since a misspelt {@code filter} would go unnoticed. */
    static Map<String, BloomgateProperties.Cache> listedCaches(Environment environment) {
        return Binder.get(environment)
                .bind(
                        "bloomgate.caches",
                        Bindable.mapOf(String.class, BloomgateProperties.Cache.class),
                        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter()))
                .orElse(Map.of());
    }

    Map<String, BloomgateProperties.Cache> listed() {
        return caches;
    }

    BloomgateProperties.Cache settingsOf(String cache) {
        return caches.getOrDefault(cache, UNLISTED);
    }

    /** What the cache's methods return. */
    Set<Type> valueTypes(String cache) {
        return valueTypes.getOrDefault(cache, Set.of());
    }

    /** For a call that comes through no annotation. It is {@code Object} where the cache's methods differ. */
    Type valueType(String cache) {
        Set<Type> types = valueTypes(cache);
        return types.size() == 1 ? types.iterator().next() : Object.class;
    }

    private void addValueType(String cache, Type type) {
        valueTypes.computeIfAbsent(cache, first -> new CopyOnWriteArraySet<>()).add(type);
    }

    /** True if an annotation uses the cache and names no other cache manager. */
    boolean isUsed(String cache) {
        return used.contains(cache);
    }

    boolean hasPut(String cache) {
        return withPut.contains(cache);
    }

    boolean hasManyIds(String cache) {
        return withManyIds.contains(cache);
    }

    /** True if one of the cache's methods for one key may throw for a missing row, or may not want that cached. */
    boolean keepsOwnAbsences(String cache) {
        return withOwnAbsences.contains(cache);
    }

    /** For each cache on a filter, one use whose keys fit only if that filter has no column. */
    Map<String, CacheUse> keysOfNoColumn() {
        return keysOfNoColumn;
    }

    /** Reads the annotations of lazy beans and prototypes, as far as their declared types show them. */
    void readBeansNotYetMade() {
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.containsSingleton(name) ? null : beans.getType(name, false);
            if (type != null) {
                usesOf(type, ClassUtils.getUserClass(type));
            }
        }
    }

    /**
     * The caches that annotations use and that are not listed. One of those beside a listed one that nothing uses is
     * taken for a misspelling, since no write would ever evict its entries.
     */
    Set<String> checkedUnlisted() {
        Set<String> unlisted = new TreeSet<>(Sets.difference(used, caches.keySet()));
        caches.forEach((name, settings) -> {
            // A value-type or a codec suggests that code uses the cache directly, with no annotation.
            if (!used.contains(name) && settings.valueType() == null && settings.codec() == null) {
                String unused = "No annotation uses cache '" + name + "' of bloomgate.caches.";
                checkState(
                        settings.filter() == null || unlisted.isEmpty(),
                        "%s Is it a misspelling of one of %s, which are not listed? If not, list those too.",
                        unused,
                        unlisted);
                LOG.warn("{} Is its name misspelt?", unused);
            }
        });
        if (!unlisted.isEmpty()) {
            LOG.info(
                    "The caches {} have no filter, so an entry ends when any table that its load read changes.",
                    unlisted);
        }
        return unlisted;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        List<CacheUse> uses = usesOf(bean.getClass(), ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean)));
        if (!uses.isEmpty()) {
            // So that it is destroyed first, and its callers before it, while the caches still work.
            beans.registerDependentBean(GateCaches.BEAN_NAME, beanName);
        }
        for (CacheUse use : uses) {
            if (use.operation() instanceof CacheableOperation && bean instanceof Advised proxy) {
                use.putCacheBeforeTransaction(proxy);
            }
        }
        return bean;
    }

    private List<CacheUse> usesOf(Class<?> exposed, Class<?> target) {
        return usesByKind.computeIfAbsent(
                List.of(exposed, target),
                kind -> declarers(exposed, target)
                        .flatMap(this::usesIn)
                        .filter(this::admit)
                        .toList());
    }

    /**
     * A repository or a mapper has its annotations, and its generic types, on an interface that only a proxy
     * implements.
     */
    private static Stream<Class<?>> declarers(Class<?> exposed, Class<?> target) {
        if (Proxy.isProxyClass(target)) {
            return Stream.of(target.getInterfaces());
        }
        Stream<Class<?>> introduced = Proxy.isProxyClass(exposed)
                ? Stream.of(exposed.getInterfaces()).filter(type -> !type.isAssignableFrom(target))
                : Stream.empty();
        return Stream.concat(Stream.of(target), introduced);
    }

    private Stream<CacheUse> usesIn(Class<?> type) {
        List<CacheUse> uses = new ArrayList<>();
        if (annotations.isCandidateClass(type)) {
            for (Method method :
                    ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
                Collection<CacheOperation> operations =
                        Objects.requireNonNullElse(annotations.getCacheOperations(method, type), List.of());
                for (CacheOperation operation : operations) {
                    operation.getCacheNames().forEach(cache -> uses.add(new CacheUse(cache, operation, method, type)));
                }
            }
        }
        return uses.stream();
    }

    /** Checks and records one use of a cache. False if the cache is another manager's. */
    private boolean admit(CacheUse use) {
        BloomgateProperties.Cache settings = settingsOf(use.cache());
        boolean isOurs = caches.containsKey(use.cache())
                || use.namesOurManager()
                || (Beans.count(beans, CacheManager.class) == 1
                        && !isConfigured("cacheManager")
                        && !isConfigured("cacheResolver")
                        && isEnabled());
        if (CacheUse.namesAnotherManager(use.operation()) || !isOurs) {
            return false;
        }
        use.refuseIf(!isEnabled(), Refusal.NOT_ENABLED);
        used.add(use.cache());
        if (use.operation() instanceof CachePutOperation) {
            withPut.add(use.cache());
            if (settings.filter() == null) {
                addValueType(
                        use.cache(), ReturnType.of(use.method(), use.owner()).value());
            }
        }
        boolean isRead = use.operation() instanceof CacheableOperation;
        KeyRule key = new KeyRule(use.operation(), use.method(), !isConfigured("keyGenerator"), beans);
        Optional<ManyIds> many =
                isRead ? ManyIds.of(use.method(), use.owner(), key, settings.filter() != null) : Optional.empty();
        boolean takesIds = isRead
                ? many.isPresent()
                : ManyIds.Ids.of(use.method(), use.owner(), key).isPresent();
        if (settings.filter() != null && !takesIds && use.hasKeyOfNoColumn(key)) {
            keysOfNoColumn.putIfAbsent(use.cache(), use);
        }
        if (isRead) {
            learnValueType(use, many, settings);
            if (key.leavesOutAnArgument()) {
                LOG.warn(
                        "The key of {} leaves out an argument, so calls that differ only there share one entry of cache '{}'."
                                + " If the result depends on that argument, remove the key.",
                        use.where(),
                        use.cache());
            }
        }
        return true;
    }

    private void learnValueType(CacheUse use, Optional<ManyIds> many, BloomgateProperties.Cache settings) {
        ReturnType returns = ReturnType.of(use.method(), use.owner());
        use.refuseIf(!returns.isValueOf(use.method()), Refusal.NOT_A_VALUE);
        if (many.isPresent()) {
            withManyIds.add(use.cache());
        } else if (!returns.promisesNotToThrow()
                || !((CacheableOperation) use.operation()).getUnless().isEmpty()) {
            withOwnAbsences.add(use.cache());
        }
        Type value = many.map(ManyIds::row).orElse(returns.value());
        addValueType(use.cache(), value);
        if (settings.codec() == null && settings.valueType() == null) {
            use.checkDefaultCodec(value);
        }
    }

    /** True with {@code @EnableCaching}, which adds Spring's interceptor beside the {@link GateInterceptor}. */
    private boolean isEnabled() {
        return Beans.count(beans, CacheAspectSupport.class) > 1;
    }

    /** True if a {@link CachingConfigurer} overrides this method. It is too early to make that bean and ask it. */
    private boolean isConfigured(String method) {
        return Stream.of(beans.getBeanNamesForType(CachingConfigurer.class, true, false))
                .map(name -> ReflectionUtils.findMethod(requireNonNull(beans.getType(name)), method))
                .anyMatch(found -> found == null
                        || !found.getDeclaringClass().getPackage().equals(CachingConfigurer.class.getPackage()));
    }
}
