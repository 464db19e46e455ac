package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.core.ReactiveAdapter;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Caches a method that returns a publisher, such as a {@code Mono} or a {@code Flux}, as one that returns a future.
 * Spring presents a suspending function to its interceptors as such a method.
 */
final class Publishers {
    /** Is in the Reactor context of a cached method's own work. */
    private static final Object WITHIN_LOAD = new Object();

    private Publishers() {}

    /**
     * Each subscription reads the cache. A {@code Flux} is kept as a list, and emits once that is whole.
     *
     * @param mayStore the opposite of the annotation's {@code unless}
     */
    static Object cached(
            CachedMethod method,
            CacheOperationInvoker invoker,
            Predicate<@Nullable Object> mayStore,
            GateCache cache,
            CallersKey key) {
        ReactiveAdapter adapter = requireNonNull(method.returns().publisher());
        CacheContents contents = cache.contents();
        Flux<?> own = Flux.defer(() -> {
            // On another thread than the caller's, the method could run for another tenant than the key's.
            checkState(
                    key.scope().isEmpty() || key.scope().equals(cache.scope()),
                    "%s",
                    Refusal.SCOPE_LOST.message(cache.getName(), "a publisher"));
            return toPublisher(adapter, invoker.invoke());
        });
        Mono<Object> value = Mono.deferContextual(context -> {
                    Mono<?> whole = (adapter.isMultiValue() ? own.collectList() : own.singleOrEmpty())
                            .contextWrite(inner -> inner.putAll(context).put(WITHIN_LOAD, true));
                    MethodRun run = new MethodRun(contents.parts, method, whole::toFuture, mayStore);
                    // A reactive transaction may see its own uncommitted rows.
                    CompletableFuture<Optional<Object>> result = context.hasKey(TransactionContext.class)
                            ? contents.bypass(run)
                            : contents.readLater(key, run, mayBlock(cache, key), context.hasKey(WITHIN_LOAD));
                    // Other callers may share the load, so one that cancels must not end it.
                    return Mono.fromFuture(result.copy());
                })
                .onErrorMap(MethodRun::thrown)
                .flatMap(row -> Mono.justOrEmpty(method.returns().wrap(row)));
        return adapter.fromPublisher(adapter.isMultiValue() ? value.flatMapIterable(all -> (List<?>) all) : value);
    }

    /** A thread that has the key's scope, and is no event loop, must run the method itself, which needs that scope. */
    private static boolean mayBlock(GateCache cache, CallersKey key) {
        return cache.contents().parts.callers().mayBlock()
                || (!key.scope().isEmpty()
                        && !Schedulers.isInNonBlockingThread()
                        && key.scope().equals(cache.scope()));
    }

    private static Publisher<?> toPublisher(ReactiveAdapter adapter, @Nullable Object returned) {
        return returned instanceof Publisher<?> publisher ? publisher : adapter.toPublisher(returned);
    }

    /**
     * Puts and evictions wait for Redis, and Spring makes them on the thread that ends the publisher. This moves that
     * end, and the evictions that come before the method, to a thread that may block.
     */
    static Object changingOffEventLoop(
            ReactiveAdapter adapter, @Nullable Runnable before, CacheOperationInvoker method) {
        Flux<?> own = before == null
                ? Flux.from(toPublisher(adapter, method.invoke()))
                : Mono.fromRunnable(before)
                        .subscribeOn(Schedulers.boundedElastic())
                        .thenMany(Flux.defer(() -> toPublisher(adapter, method.invoke())))
                        .onErrorMap(MethodRun::thrown);
        Flux<?> moved = own.publishOn(Schedulers.boundedElastic());
        return adapter.fromPublisher(adapter.isMultiValue() ? moved : moved.singleOrEmpty());
    }
}
