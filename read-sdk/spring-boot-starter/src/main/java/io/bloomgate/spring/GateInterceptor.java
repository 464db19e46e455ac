package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.NoOpCache;

/**
 * Stands in for Spring's own interceptor. Without {@code sync}, Spring looks a key up, runs the method and puts the
 * result, and a write between those steps would leave a stale value. This hands the whole {@code @Cacheable} call to a
 * {@link GateCache} instead. All else, and every other manager's caches, it leaves to Spring's code.
 */
@SuppressWarnings("serial") // Like Spring's, it is never serialized.
final class GateInterceptor extends CacheInterceptor {
    private static final String SPRINGS_BEAN_NAME = "cacheInterceptor";

    private final BeanFactory beans;
    private final CachedMethods methods;
    private volatile @Nullable CacheOperationSource annotations;

    GateInterceptor(BeanFactory beans, CachedMethods methods) {
        this.beans = beans;
        this.methods = methods;
    }

    /** Skips Spring's check of the settings, which {@link #afterSingletonsInstantiated} copies later. */
    @Override
    public void afterPropertiesSet() {}

    @Override
    public void afterSingletonsInstantiated() {
        if (beans.containsBean(SPRINGS_BEAN_NAME)) {
            CacheInterceptor springs = beans.getBean(SPRINGS_BEAN_NAME, CacheInterceptor.class);
            springs.afterSingletonsInstantiated();
            setCacheOperationSource(springs.getCacheOperationSource());
            setCacheResolver(springs.getCacheResolver());
            setKeyGenerator(springs.getKeyGenerator());
            setErrorHandler(springs.getErrorHandler());
            super.afterSingletonsInstantiated();
            annotations = getCacheOperationSource();
        }
    }

    /** A method may run twice for one call. Without a clone, the second run would skip all advice within this one. */
    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        CacheOperationInvoker invoker = () -> {
            try {
                return (call instanceof ProxyMethodInvocation proxied
                                ? proxied.invocableClone(call.getArguments())
                                : call)
                        .proceed();
            } catch (Throwable thrown) {
                throw new ThrowableWrapper(thrown);
            }
        };
        try {
            return execute(invoker, requireNonNull(call.getThis()), call.getMethod(), call.getArguments());
        } catch (ThrowableWrapper wrapper) {
            throw wrapper.getOriginal();
        }
    }

    @Override
    protected @Nullable Object execute(CacheOperationInvoker invoker, Object target, Method method, Object[] args) {
        CacheOperationSource source = annotations;
        Class<?> targetClass = AopProxyUtils.ultimateTargetClass(target);
        Collection<CacheOperation> operations = source == null ? null : source.getCacheOperations(method, targetClass);
        Operation read = null;
        boolean mustRun = false;
        boolean leavesWorkToSpring = false;
        for (CacheOperation each : Objects.requireNonNullElse(operations, List.<CacheOperation>of())) {
            Operation operation = getOperationContext(each, method, args, target, targetClass);
            if (operation.gated == null) {
                leavesWorkToSpring = true;
                mustRun |= operation.mayPut();
            } else if (read == null && operation.applies()) {
                read = operation;
            }
        }
        Operation chosen = mustRun ? null : read;
        CacheOperationInvoker through = chosen == null ? invoker : () -> chosen.read(invoker);
        return leavesWorkToSpring ? super.execute(through, target, method, args) : through.invoke();
    }

    @Override
    protected Operation getOperationContext(
            CacheOperation operation, Method method, Object[] args, Object target, Class<?> targetClass) {
        return new Operation(getCacheOperationMetadata(operation, method, targetClass), args, target);
    }

    @Override
    protected Collection<? extends Cache> getCaches(
            CacheOperationInvocationContext<CacheOperation> call, CacheResolver resolver) {
        Collection<? extends Cache> caches = super.getCaches(call, resolver);
        for (String name : call.getOperation().getCacheNames()) {
            if (methods.listed().containsKey(name) && !isServed(name, call.getOperation(), caches)) {
                throw new IllegalStateException(Refusal.NOT_SERVED.message(name, call.getMethod()));
            }
        }
        // Spring makes the puts and evictions of a future or a publisher on the thread that completes it.
        return !(call.getOperation() instanceof CacheableOperation) && ReturnType.endsLater(call.getMethod())
                ? caches.stream()
                        .map(cache -> cache instanceof GateCache ours ? ours.keepingThisScope() : cache)
                        .toList()
                : caches;
    }

    /** Another manager may have a cache of the same name, and a test may turn all caches off. */
    private boolean isServed(String listed, CacheOperation operation, Collection<? extends Cache> caches) {
        for (Cache cache : caches) {
            if (cache instanceof NoOpCache
                    || (cache.getNativeCache() instanceof GateCache ours
                            && ours.getName().equals(listed))) {
                return true;
            }
        }
        return CacheUse.namesAnotherManager(operation) && methods.isUsed(listed);
    }

    /** One annotation on one call. Spring evaluates its expressions. */
    final class Operation extends CacheOperationContext {
        /**
         * Null unless this is a {@code @Cacheable} on one of Bloomgate's caches, which another library may have
         * wrapped. Of several, the first is used.
         */
        private final @Nullable Cache gated;

        Operation(CacheOperationMetadata metadata, Object[] args, Object target) {
            super(metadata, args, target);
            gated = getOperation() instanceof CacheableOperation ? firstOfOurs(getCaches()) : null;
        }

        private static @Nullable Cache firstOfOurs(Collection<? extends Cache> caches) {
            for (Cache cache : caches) {
                if (cache.getNativeCache() instanceof GateCache) {
                    return cache;
                }
            }
            return null;
        }

        /** False for a read of a Bloomgate cache, so that Spring's own code skips it. */
        @Override
        protected boolean isConditionPassing(@Nullable Object result) {
            return gated == null && super.isConditionPassing(result);
        }

        boolean applies() {
            return super.isConditionPassing(null);
        }

        /** As in Spring, a method that may put its result runs even if that is cached. */
        boolean mayPut() {
            return getOperation() instanceof CachePutOperation put
                    && (put.getCondition().contains("#result") || applies());
        }

        @Nullable
        Object read(CacheOperationInvoker invoker) {
            GateCache cache = (GateCache) requireNonNull(gated).getNativeCache();
            Object key = generateKey(null);
            checkArgument(
                    key != null,
                    "The key of %s is null. If it names a parameter, compile with -parameters.",
                    getMethod());
            if (!(gated instanceof GateCache)) {
                List<Object> passed = GateCache.keysPassedOnBy(gated, key);
                if (passed.isEmpty()) {
                    // The wrapper keeps this call from the cache.
                    return invoker.invoke();
                }
                checkState(
                        passed.equals(List.of(key)),
                        Refusal.KEY_CHANGED_BY_WRAPPER.message(cache.getName(), getMethod()));
            }
            if (key instanceof List
                    && cache.contents() instanceof FilteredContents
                    && !getOperation().getKey().strip().startsWith("{")) {
                // A list argument is one value, not the filter's columns: its elements may be the ids of many rows.
                key = new SimpleKey(key);
            }
            MethodRun run =
                    cache.contents().runOf(getMethod(), getTarget().getClass(), invoker::invoke, this::canPutToCache);
            return asReturned(run.method().returns(), cache.contents().read(cache.inScope(key), run));
        }
    }

    /** Spring unwraps a {@link ThrowableWrapper}, and throws what the method threw. */
    private static @Nullable Object asReturned(ReturnType returns, CompletableFuture<Optional<Object>> result) {
        CompletableFuture<@Nullable Object> wrapped = result.thenApply(returns::wrap);
        if (returns.isFuture() && !result.isCompletedExceptionally()) {
            return wrapped;
        }
        try {
            return wrapped.join();
        } catch (CompletionException e) {
            // A method that returns a future may also throw at once.
            if (returns.isFuture() && !(e.getCause() instanceof ThrowableWrapper)) {
                return wrapped;
            }
            throw new ThrowableWrapper(MethodRun.thrown(e));
        }
    }
}
