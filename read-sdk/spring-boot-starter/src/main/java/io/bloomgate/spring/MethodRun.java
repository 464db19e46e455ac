package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/** One call of a cached method, as a loader. It keeps what the method answered, which its caller must get unchanged. */
final class MethodRun {
    private final CachedMethod method;
    private final Callable<?> body;
    private final Predicate<@Nullable Object> mayStore;
    private volatile @Nullable CompletableFuture<Optional<Object>> answer;

    /** @param mayStore the opposite of the annotation's {@code unless} */
    MethodRun(CachedMethod method, Callable<?> body, Predicate<@Nullable Object> mayStore) {
        this.method = method;
        this.body = body;
        this.mayStore = mayStore;
    }

    /** Takes off what futures and Spring's interceptor put around an exception. */
    static Throwable thrown(Throwable failure) {
        Throwable cause =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        return cause instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : cause;
    }

    CachedMethod method() {
        return method;
    }

    CompletableFuture<Optional<Object>> run() {
        CompletableFuture<Optional<Object>> result;
        try {
            result = method.returns().unwrap(body.call());
        } catch (Exception e) {
            result = CompletableFuture.failedFuture(e);
        }
        answer = result;
        return result;
    }

    /** Like {@link #run}, but empty if the method throws the exception that stands for a missing row. */
    CompletableFuture<Optional<Object>> load() {
        return run().exceptionallyCompose(failure -> method.missingRows().isNotFound(thrown(failure))
                ? CompletableFuture.completedFuture(Optional.empty())
                : CompletableFuture.failedFuture(failure));
    }

    /** Null if the method has not run. */
    @Nullable
    CompletableFuture<Optional<Object>> answer() {
        return answer;
    }

    boolean mayStore(Optional<Object> row) {
        // An exception has no result for the expression to look at.
        if (requireNonNull(answer).isCompletedExceptionally()) {
            return true;
        }
        // Its null would come back as that exception.
        return (row.isPresent() || !method.missingRows().hasException()) && mayStore.test(row.orElse(null));
    }
}
