package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleKey;

/**
 * Stands in for Spring's own interceptor. Without {@code sync}, Spring looks a key up, runs the method and puts the
 * result, and a write between those steps would leave a stale value. This hands the whole {@code @Cacheable} call to a
 * {@link GateCache} instead. All else, and every other manager's caches, it leaves to Spring's code.
 */
@SuppressWarnings("serial") // Like Spring's, it is never serialized.
final class GateInterceptor extends CacheInterceptor {
    private static final String SPRINGS_BEAN_NAME = "cacheInterceptor";

    private final BeanFactory beans;
    private volatile @Nullable CacheOperationSource annotations;

    GateInterceptor(BeanFactory beans) {
        this.beans = beans;
    }

    /** Its settings come later. */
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

    /** One annotation on one call. Spring evaluates its expressions. */
    final class Operation extends CacheOperationContext {
        /** Null unless this is a {@code @Cacheable} on one of Bloomgate's caches. Of several, the first is used. */
        private final @Nullable GateCache gated;

        Operation(CacheOperationMetadata metadata, Object[] args, Object target) {
            super(metadata, args, target);
            // A cache that another library has wrapped still gives the native one.
            gated = getOperation() instanceof CacheableOperation
                    ? getCaches().stream()
                            .map(Cache::getNativeCache)
                            .filter(GateCache.class::isInstance)
                            .map(GateCache.class::cast)
                            .findFirst()
                            .orElse(null)
                    : null;
        }

        /** Hides a gated read from Spring's code. */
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
            GateCache cache = requireNonNull(gated);
            Object key = generateKey(null);
            checkArgument(
                    key != null,
                    "The key of %s is null. If it names a parameter, compile with -parameters.",
                    getMethod());
            if (key instanceof List
                    && cache.hasFilter()
                    && !getOperation().getKey().strip().startsWith("{")) {
                // Its elements may be many rows, and only the first would evict the entry.
                key = new SimpleKey(key);
            }
            CachedMethod method = cache.method(getMethod(), getTarget().getClass());
            return asReturned(
                    method.returns(), cache.read(key, new MethodRun(method, invoker::invoke, this::canPutToCache)));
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
