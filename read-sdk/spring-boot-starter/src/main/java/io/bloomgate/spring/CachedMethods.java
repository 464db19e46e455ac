package io.bloomgate.spring;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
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
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads the cache annotations of each bean as it is made, to learn the type of each cache's values and to refuse what
 * is unsafe. It has no order, so it runs after the proxies have been made.
 */
final class CachedMethods implements BeanPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(CachedMethods.class);

    private final Map<String, BloomgateProperties.Cache> caches;
    private final Map<String, MissingRows> missingRows = new HashMap<>();
    private final ListableBeanFactory beans;
    private final CacheOperationSource annotations = new AnnotationCacheOperationSource(false);
    private final Set<List<Class<?>>> seen = ConcurrentHashMap.newKeySet();
    private final ConcurrentMap<String, Type> valueTypes = new ConcurrentHashMap<>();
    private final Set<String> withChangeableArguments = ConcurrentHashMap.newKeySet();
    private final Set<String> behindAspects = ConcurrentHashMap.newKeySet();

    CachedMethods(Map<String, BloomgateProperties.Cache> caches, ListableBeanFactory beans) {
        this.caches = caches;
        this.beans = beans;
        caches.forEach((name, settings) -> {
            missingRows.put(name, new MissingRows(name, settings.notFoundException()));
            if (settings.valueType() != null) {
                valueTypes.put(name, settings.valueType());
            } else if (settings.codec() != null) {
                valueTypes.put(name, Object.class);
            }
        });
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

    Map<String, BloomgateProperties.Cache> caches() {
        return caches;
    }

    Type valueType(String cache) {
        Type type = valueTypes.get(cache);
        if (type == null) {
            throw new IllegalStateException(Refusal.NO_VALUE_TYPE.message(cache, "this call"));
        }
        return type;
    }

    MissingRows missingRows(String cache) {
        return Objects.requireNonNull(missingRows.get(cache));
    }

    boolean hasChangeableArguments(String cache) {
        return withChangeableArguments.contains(cache);
    }

    boolean isBehindAspects(String cache) {
        return behindAspects.contains(cache);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        Class<?> target = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
        List<Class<?>> kind = List.of(bean.getClass(), target);
        if (!seen.contains(kind)) {
            declarers(bean.getClass(), target).forEach(type -> inspect(bean, type));
            seen.add(kind);
        }
        return bean;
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

    private void inspect(Object bean, Class<?> type) {
        if (!annotations.isCandidateClass(type)) {
            return;
        }
        for (Method method : ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
            Collection<CacheOperation> operations =
                    Objects.requireNonNullElse(annotations.getCacheOperations(method, type), List.of());
            for (CacheOperation operation : operations) {
                operation.getCacheNames().forEach(cache -> admit(new CacheUse(cache, operation, method, type), bean));
            }
        }
    }

    private void admit(CacheUse use, Object bean) {
        BloomgateProperties.Cache settings = caches.get(use.cache());
        boolean springsDefaults = count(CachingConfigurer.class) == 0;
        if (use.namesAnotherManager()) {
            return;
        }
        if (settings == null) {
            use.refuseIf(springsDefaults && count(CacheManager.class) == 1, Refusal.NOT_LISTED);
            return;
        }
        use.refuseIf(count(CacheAspectSupport.class) == 0, Refusal.NOT_ENABLED);
        use.checkOperation();
        if (settings.filter() != null) {
            use.checkKeyForFilter(springsDefaults);
        }
        if (use.operation() instanceof CacheableOperation) {
            learnValueType(use, settings);
            missingRows(use.cache()).add(use);
            if (use.hasKeyOfOneAmongSeveral()) {
                LOG.warn(
                        "The key of {} leaves out an argument, so calls that differ only there share one entry of cache '{}'."
                                + " If the result depends on that argument, remove the key.",
                        use.where(),
                        use.cache());
            }
            if (use.hasChangeableArguments()) {
                withChangeableArguments.add(use.cache());
            }
            if (bean instanceof Advised proxy) {
                use.checkOrder(proxy);
                if (proxy.indexOf(ExposeInvocationInterceptor.ADVISOR) >= 0) {
                    behindAspects.add(use.cache());
                }
            }
        }
    }

    private void learnValueType(CacheUse use, BloomgateProperties.Cache settings) {
        use.checkReturnType(settings.filter() != null);
        if (settings.valueType() == null && settings.codec() == null) {
            Type type = use.valueType();
            use.refuseIf(!type.equals(valueTypes.computeIfAbsent(use.cache(), name -> type)), Refusal.TWO_VALUE_TYPES);
        }
        if (settings.codec() == null) {
            use.checkDefaultCodec(valueType(use.cache()));
        }
    }

    private int count(Class<?> type) {
        return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false).length;
    }
}
