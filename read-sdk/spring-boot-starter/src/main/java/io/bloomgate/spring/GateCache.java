package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import io.bloomgate.format.Tuple;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.KeyTypeException;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A {@link GatedCache} as Spring's {@link Cache}.
 *
 * <p>A caller in a transaction may hold the pool's last connection, so it never waits for a load, its own or another's.
 * It runs the method itself. That result may be uncommitted or from an old snapshot, so it is neither stored nor
 * shared.
 */
final class GateCache implements Cache {
    private static final Logger LOG = LoggerFactory.getLogger(GateCache.class);

    private record Types(List<? extends Class<?>> key, Type value) {}

    private final String name;
    private final BloomgateProperties.Cache settings;
    private final Bloomgate gate;
    private final CachedMethods methods;
    private final @Nullable Codec<?> codec;
    private final ConcurrentMap<Types, GatedCache<List<?>, Object>> typed = new ConcurrentHashMap<>();
    private final LongAdder inlineCalls = new LongAdder();
    private final AtomicBoolean warnedOfHeldResource = new AtomicBoolean();
    private final MissingRows missingRows;

    /** Of the filter, once a key with more has shown it. */
    private volatile int columns = Tuple.MAX_PARTS;

    GateCache(
            String name, BloomgateProperties.Cache settings, Bloomgate gate, CachedMethods methods, BeanFactory beans) {
        this.name = name;
        this.settings = settings;
        this.gate = gate;
        this.methods = methods;
        this.missingRows = methods.missingRows(name);
        this.codec = settings.codec() == null ? null : beans.getBean(settings.codec(), Codec.class);
        // Checks the settings at start, and begins to follow the filter before the first call.
        build(new Types(List.of(Long.class), settings.valueType() == null ? byte[].class : settings.valueType()));
    }

    @Override
    @SuppressWarnings("unchecked") // CachedMethods has checked that the cache's methods agree on their type.
    public <T> @Nullable T get(Object springKey, Callable<T> method) {
        Type valueType = methods.valueType(name);
        if (isInTransactionScope()) {
            return (T) readInTransaction(springKey, valueType, method);
        }
        return (T) withKey(springKey, key -> readThrough(typed(key, valueType), key, method))
                .orElseGet(() -> run(springKey, method, () -> missingRows.answer(method)));
    }

    /** The SDK refuses a key of more parts than the filter has columns, and says how many those are. */
    private <R> R withKey(Object springKey, Function<SpringKey, R> action) {
        if (settings.filter() == null) {
            return action.apply(SpringKey.withNoFilter(springKey, name));
        }
        SpringKey key = SpringKey.onFilter(springKey, columns, name);
        try {
            return action.apply(key);
        } catch (KeyTypeException e) {
            SpringKey fitted = SpringKey.onFilter(springKey, e.columns(), name);
            if (fitted.columns().size() == key.columns().size()) {
                throw e;
            }
            columns = e.columns();
            return action.apply(fitted);
        }
    }

    private static @Nullable Object run(Object springKey, Callable<?> method, Callable<?> work) {
        try {
            return work.call();
        } catch (Exception e) {
            throw new ValueRetrievalException(springKey, method, e);
        }
    }

    /** {@code SUPPORTS} and {@code NOT_SUPPORTED} have no transaction, but can hold a connection all the same. */
    private static boolean isInTransactionScope() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isSynchronizationActive();
    }

    private Optional<Object> readThrough(GatedCache<List<?>, Object> cache, SpringKey key, Callable<?> method) {
        warnOfHeldResource();
        Callable<?> movable = methods.isBehindAspects(name) ? AspectContext.carry(method) : method;
        WhileCallerWaits guard = new WhileCallerWaits(movable);
        Callable<?> safe = methods.hasChangeableArguments(name) ? guard : movable;
        Stopwatch call = Stopwatch.createStarted();
        try {
            while (true) {
                try {
                    return key.in(cache).elapsed(call.elapsed()).get(same -> missingRows.load(safe));
                } catch (LoaderException e) {
                    // The load that this call shared may have been another caller's, who has left.
                    if (!(e.getCause() instanceof WhileCallerWaits.CallerLeft)) {
                        // Spring unwraps this one, and throws what the method threw.
                        throw new ValueRetrievalException(key, method, requireNonNull(e.getCause()));
                    }
                }
            }
        } finally {
            guard.callerLeaves();
        }
    }

    private @Nullable Object readInTransaction(Object springKey, Type valueType, Callable<?> method) {
        // Neither the filter nor the cache knows a transaction's own writes, so only one that has none may ask them.
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            Optional<Object> cached =
                    withKey(springKey, key -> key.in(typed(key, valueType)).getIfPresent());
            if (cached.isPresent()) {
                return cached.get();
            }
            if (settings.filter() != null
                    && !withKey(springKey, key -> typed(key, valueType).mightExist(key.columns()))) {
                return run(springKey, method, () -> missingRows.answer(method));
            }
        }
        inlineCalls.increment();
        return run(springKey, method, method);
    }

    private void warnOfHeldResource() {
        if (!TransactionSynchronizationManager.getResourceMap().isEmpty()
                && warnedOfHeldResource.compareAndSet(false, true)) {
            LOG.warn(
                    "A caller of cache '{}' may hold a connection outside any transaction, while its loader needs a"
                            + " second one. That can exhaust the pool. With JPA, set spring.jpa.open-in-view=false.",
                    name);
        }
    }

    @Override
    public void evict(Object springKey) {
        // An eviction decodes nothing, and may come from a service that never reads this cache.
        Runnable eviction = () -> withKey(springKey, key -> {
            typed(key, byte[].class).invalidate(key.columns());
            return key;
        });
        // A key of the wrong kind must fail now, while the transaction can still roll back.
        withKey(springKey, key -> typed(key, byte[].class));
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            eviction.run();
            return;
        }
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            // Not afterCommit, whose failure would look like that of the commit. An unknown outcome evicts too.
            @Override
            public void afterCompletion(int status) {
                if (status != STATUS_ROLLED_BACK) {
                    eviction.run();
                }
            }
        });
    }

    private GatedCache<List<?>, Object> typed(SpringKey key, Type valueType) {
        return typed.computeIfAbsent(new Types(key.types(), valueType), this::build);
    }

    @SuppressWarnings("unchecked") // The types are known only at run time.
    private GatedCache<List<?>, Object> build(Types types) {
        CacheBuilder<List<?>, Object> builder =
                gate.cacheOfParts(name, types.key(), (ValueType<Object>) ValueType.of(types.value()));
        Optional.ofNullable(settings.filter()).ifPresent(builder::filter);
        Optional.ofNullable(settings.ttl()).ifPresent(builder::ttl);
        Optional.ofNullable(settings.notFoundTtl()).ifPresent(builder::notFoundTtl);
        Optional.ofNullable(settings.deadline()).ifPresent(builder::deadline);
        Optional.ofNullable(settings.tolerateLag()).ifPresent(builder::tolerateLag);
        Optional.ofNullable((Codec<Object>) codec).ifPresent(builder::codec);
        Optional.ofNullable(settings.maxStaleness()).ifPresent(builder::maxStaleness);
        if (settings.fresh()) {
            builder.fresh();
        }
        if (settings.routesByHint()) {
            builder.routesByHint();
        }
        return builder.build();
    }

    long inlineCalls() {
        return inlineCalls.sum();
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public Bloomgate getNativeCache() {
        return gate;
    }

    @Override
    public ValueWrapper get(Object key) {
        throw unsupported(Refusal.NO_SYNC);
    }

    @Override
    public <T> T get(Object key, @Nullable Class<T> type) {
        throw unsupported(Refusal.NO_SYNC);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        throw unsupported(Refusal.PUT);
    }

    @Override
    public void clear() {
        throw unsupported(Refusal.CLEAR);
    }

    private UnsupportedOperationException unsupported(Refusal refusal) {
        return new UnsupportedOperationException(refusal.message(name, "this call"));
    }
}
