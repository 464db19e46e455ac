package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.core.ReactiveAdapter;
import org.springframework.transaction.reactive.TransactionContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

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
     * @param newRun is given what subscribes to the method
     */
    static Object cached(
            ReturnType returns,
            CacheOperationInvoker method,
            Function<Callable<?>, MethodRun> newRun,
            CacheContents contents,
            CallersKey key) {
        ReactiveAdapter adapter = requireNonNull(returns.publisher());
        Mono<Object> value = Mono.deferContextual(context -> {
                    MethodRun run = newRun.apply(() -> subscribe(adapter, method, context));
                    // A reactive transaction may see its own uncommitted rows.
                    CompletableFuture<Optional<Object>> result = context.hasKey(TransactionContext.class)
                            ? contents.bypass(run)
                            : contents.readWithoutBlocking(key, run, context.hasKey(WITHIN_LOAD));
                    // Other callers may share the load, so one that cancels must not end it.
                    return Mono.fromFuture(result.copy());
                })
                .onErrorMap(MethodRun::thrown)
                .flatMap(row -> Mono.justOrEmpty(returns.wrap(row)));
        return adapter.fromPublisher(adapter.isMultiValue() ? value.flatMapIterable(all -> (List<?>) all) : value);
    }

    private static CompletableFuture<?> subscribe(
            ReactiveAdapter adapter, CacheOperationInvoker method, ContextView context) {
        Publisher<?> own = toPublisher(adapter, method.invoke());
        Mono<?> whole = adapter.isMultiValue() ? Flux.from(own).collectList() : Mono.from(own);
        return whole.contextWrite(inner -> inner.putAll(context).put(WITHIN_LOAD, true))
                .toFuture();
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
