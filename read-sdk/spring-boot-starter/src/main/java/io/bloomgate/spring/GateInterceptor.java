package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import io.bloomgate.sdk.KeyTypeException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.cache.support.NoOpCache;
import org.springframework.core.ReactiveAdapter;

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
    private final Map<CacheOperationMetadata, Annotated> known = new ConcurrentHashMap<>();
    private final Map<Method, NearHits> nearHits = new ConcurrentHashMap<>();
    private volatile @Nullable CacheOperationSource annotations;

    /** What all calls of one annotation share. */
    private record Annotated(
            Method method,
            Class<?> owner,
            KeyRule key,
            Optional<ManyIds.Ids> ids,
            @Nullable ReactiveAdapter publisher) {}

    /** A method may run twice for one call. Without a clone, the second run would skip all advice within this one. */
    private record Invoker(ProxyMethodInvocation call) implements CacheOperationInvoker {
        @Override
        public @Nullable Object invoke() {
            return invokeWith(call.getArguments());
        }

        @Nullable
        Object invokeWith(Object[] arguments) {
            try {
                return call.invocableClone(arguments).proceed();
            } catch (Throwable thrown) {
                throw new ThrowableWrapper(thrown);
            }
        }
    }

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

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        NearHits plain = nearHits.get(call.getMethod());
        if (plain != null) {
            Optional<Object> row = plain.find(requireNonNull(call.getThis()), call.getArguments());
            if (row.isPresent()) {
                return plain.returns().wrap(row);
            }
        }
        try {
            return execute(
                    new Invoker((ProxyMethodInvocation) call),
                    requireNonNull(call.getThis()),
                    call.getMethod(),
                    call.getArguments());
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
        List<Operation> offEventLoop = new ArrayList<>(0);
        for (CacheOperation each : Objects.requireNonNullElse(operations, List.<CacheOperation>of())) {
            Operation operation = getOperationContext(each, method, args, target, targetClass);
            if (operation.gated == null) {
                leavesWorkToSpring = true;
                mustRun |= operation.mayPut();
                if (operation.changesOffEventLoop()) {
                    offEventLoop.add(operation);
                }
            } else if (read == null && operation.applies()) {
                read = operation;
            }
        }
        Operation chosen = mustRun ? null : read;
        if (chosen != null && requireNonNull(operations).size() == 1 && !nearHits.containsKey(method)) {
            chosen.nearHits().ifPresent(plain -> nearHits.put(method, plain));
        }
        CacheOperationInvoker reading = chosen == null ? invoker : () -> chosen.read((Invoker) invoker);
        CacheOperationInvoker through = offEventLoop.isEmpty() ? reading : offEventLoop(offEventLoop, reading);
        return leavesWorkToSpring ? super.execute(through, target, method, args) : through.invoke();
    }

    private static CacheOperationInvoker offEventLoop(List<Operation> changes, CacheOperationInvoker method) {
        List<Runnable> early = changes.stream()
                .filter(change -> change.evictsEarly() && change.applies())
                .map(Operation::earlyEviction)
                .toList();
        return () -> Publishers.changingOffEventLoop(
                requireNonNull(changes.get(0).annotated.publisher()),
                early.isEmpty() ? null : () -> early.forEach(Runnable::run),
                method);
    }

    @Override
    protected Operation getOperationContext(
            CacheOperation operation, Method method, Object[] args, Object target, Class<?> targetClass) {
        CacheOperationMetadata metadata = getCacheOperationMetadata(operation, method, targetClass);
        Annotated annotated = known.get(metadata);
        if (annotated == null) {
            // A proxy's own methods have neither generic types nor their parameters' names.
            Method declared =
                    Proxy.isProxyClass(targetClass) ? method : AopUtils.getMostSpecificMethod(method, targetClass);
            KeyRule key = new KeyRule(operation, declared, getKeyGenerator() instanceof SimpleKeyGenerator, beans);
            annotated = new Annotated(
                    declared,
                    targetClass,
                    key,
                    ManyIds.Ids.of(declared, targetClass, key),
                    ReturnType.publisherOf(declared));
            known.put(metadata, annotated);
        }
        return new Operation(metadata, annotated, args, target);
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

    /** The manager that gives the annotation's one cache by its name. Null if more decides which cache a call uses. */
    private @Nullable CacheManager managerOf(CacheOperation operation) {
        return operation.getCacheNames().size() == 1
                        && operation.getCondition().isEmpty()
                        && operation.getCacheResolver().isEmpty()
                        && operation.getCacheManager().isEmpty()
                        && getCacheResolver() instanceof SimpleCacheResolver resolver
                        && resolver.getClass() == SimpleCacheResolver.class
                ? resolver.getCacheManager()
                : null;
    }

    /** One annotation on one call. Spring evaluates its expressions. */
    final class Operation extends CacheOperationContext {
        /**
         * Null unless this is a {@code @Cacheable} on one of Bloomgate's caches, which another library may have
         * wrapped. Of several, the first is used.
         */
        private final @Nullable Cache gated;

        private final Annotated annotated;

        /** As the method gets them. Spring's own copy has the elements of a varargs array in its place. */
        private final Object[] arguments;

        Operation(CacheOperationMetadata metadata, Annotated annotated, Object[] args, Object target) {
            super(metadata, args, target);
            this.annotated = annotated;
            this.arguments = args;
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

        /** False for what this class does itself, so that Spring's own code skips it. */
        @Override
        protected boolean isConditionPassing(@Nullable Object result) {
            return gated == null && !(evictsEarly() && changesOffEventLoop()) && super.isConditionPassing(result);
        }

        boolean applies() {
            return getOperation().getCondition().isEmpty() || super.isConditionPassing(null);
        }

        /** As in Spring, a method that may put its result runs even if that is cached. */
        boolean mayPut() {
            return getOperation() instanceof CachePutOperation put
                    && (put.getCondition().contains("#result") || applies());
        }

        /** True for a put or an eviction in one of Bloomgate's caches, on a publisher that an event loop may run. */
        boolean changesOffEventLoop() {
            Cache ours = annotated.publisher() == null ? null : firstOfOurs(getCaches());
            return ours != null
                    && !((GateCache) ours.getNativeCache())
                            .contents()
                            .parts
                            .callers()
                            .mayBlock();
        }

        boolean evictsEarly() {
            return getOperation() instanceof CacheEvictOperation evict && evict.isBeforeInvocation();
        }

        Runnable earlyEviction() {
            Object key =
                    ((CacheEvictOperation) getOperation()).isCacheWide() ? null : requireNonNull(generateKey(null));
            return () -> getCaches().forEach(cache -> {
                if (key == null) {
                    doClear(cache, true);
                } else {
                    doEvict(cache, key, true);
                }
            });
        }

        /** Tells Bloomgate's caches what the annotation knows of the key of a put or an eviction. */
        @Override
        protected @Nullable Object generateKey(@Nullable Object result) {
            Object key = super.generateKey(result);
            if (key == null || gated != null || !getCaches().stream().allMatch(GateCache.class::isInstance)) {
                return key;
            }
            String scope = ((GateCache) getCaches().iterator().next()).scope();
            List<CallersKey> ofEachId = annotated.ids().stream()
                    .flatMap(ids ->
                            ids.in(arguments).stream().filter(Objects::nonNull).map(id -> keyOfId(ids, id, scope)))
                    .toList();
            boolean hasFilter = getCaches().stream()
                    .anyMatch(cache -> ((GateCache) cache).contents().hasFilter());
            return new ChangedKeys(
                    keyOf(key, scope, hasFilter, result), annotated.ids().isPresent(), ofEachId);
        }

        private CallersKey keyOf(Object key, String scope, boolean hasFilter, @Nullable Object result) {
            return new CallersKey(
                    key, scope, hasFilter ? annotated.key().columnsOf(key, getTarget(), getArgs(), result) : null);
        }

        private CallersKey keyOfId(ManyIds.Ids ids, Object id, String scope) {
            return annotated.key().keyOf(getTarget(), ids.withOne(arguments, id), scope);
        }

        /** Empty unless this annotation is plain, and this call's key too. */
        Optional<NearHits> nearHits() {
            int position = annotated.key().wholeKey();
            CacheManager manager = managerOf(getOperation());
            if (position < 0
                    || !(gated instanceof GateCache cache)
                    || !cache.contents().hasFilter()
                    || manager == null
                    || !getOperation().getCacheNames().contains(cache.getName())
                    || annotated.publisher() != null
                    || annotated.ids().isPresent()
                    || arguments[position] == null
                    || !SpringKey.isPlainColumn(arguments[position])) {
                return Optional.empty();
            }
            CachedMethod method = cache.contents().methodOf(annotated.method(), annotated.owner());
            return method.returns().isFuture()
                    ? Optional.empty()
                    : Optional.of(
                            new NearHits(annotated.owner(), position, arguments[position], manager, cache, method));
        }

        @Nullable
        Object read(Invoker invoker) {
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
            try {
                return read(cache, key, invoker);
            } catch (KeyTypeException misfit) {
                throw explained(misfit, cache);
            } catch (ThrowableWrapper thrown) {
                throw thrown.getOriginal() instanceof KeyTypeException misfit ? explained(misfit, cache) : thrown;
            }
        }

        /** Keeps the first sentence, which names the columns. The rest is advice for users of the SDK. */
        private KeyTypeException explained(KeyTypeException misfit, GateCache cache) {
            String signature = CacheUse.signature(annotated.method(), annotated.owner());
            return new KeyTypeException(
                    Iterables.getFirst(Splitter.on(". ").split(String.valueOf(misfit.getMessage())), "") + ". "
                            + Refusal.KEY_OF_NO_COLUMN.message(cache.getName(), signature),
                    misfit.columns());
        }

        private @Nullable Object read(GateCache cache, Object key, Invoker invoker) {
            CacheContents contents = cache.contents();
            String scope = cache.scope();
            CachedMethod method = contents.methodOf(annotated.method(), annotated.owner());
            if (annotated.publisher() != null) {
                return Publishers.cached(
                        method, invoker, this::canPutToCache, cache, keyOf(key, scope, contents.hasFilter(), null));
            }
            MethodRun whole = new MethodRun(contents.parts, method, invoker::invoke, this::canPutToCache);
            ManyIdsRead.Split split =
                    annotated.ids().isEmpty() || contents.parts.caches().isKnownToHaveNoColumn()
                            ? null
                            : contents.splitOf(annotated.method(), annotated.owner(), annotated.key())
                                    .orElse(null);
            // With no filter, a method that is no longer split is cached as a whole.
            return asReturned(
                    method.returns(),
                    split == null || (split.isGivenUp() && !contents.hasFilter())
                            ? contents.read(keyOf(key, scope, contents.hasFilter(), null), whole)
                            : readEachId(contents, split, scope, invoker, whole));
        }

        private CompletableFuture<Optional<Object>> readEachId(
                CacheContents contents, ManyIdsRead.Split split, String scope, Invoker invoker, MethodRun whole) {
            ManyIds.Ids ids = split.shape.ids();
            Function<List<Object>, MethodRun> newRun = some -> new MethodRun(
                    contents.parts,
                    split.method,
                    () -> invoker.invokeWith(ids.withOnly(arguments, some)),
                    this::canPutToCache);
            return new ManyIdsRead(contents, split, newRun, whole)
                    .read(ids.in(arguments), id -> keyOfId(ids, id, scope));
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
