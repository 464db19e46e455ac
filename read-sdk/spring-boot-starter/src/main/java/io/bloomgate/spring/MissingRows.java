package io.bloomgate.spring;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.bloomgate.sdk.Codec;
import java.lang.reflect.Constructor;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/**
 * How one method answers for a row that is missing, so that a rejection looks the same. Unless its signature says, that
 * is learned from a run for a key that is not in the filter, and until then the method runs.
 */
final class MissingRows {
    private static final Logger LOG = LoggerFactory.getLogger(MissingRows.class);
    private static final int MAX_ANSWERS = 1000;

    /** A learned answer expires, since the row may have been inserted just before the run that it came from. */
    private static final Duration ANSWER_LIFE = Duration.ofMinutes(10);

    private final String cache;
    private final Codec<Object> codec;
    private final boolean isAlwaysNull;
    private final @Nullable Constructor<? extends RuntimeException> declared;
    private final AtomicBoolean hasAdvised = new AtomicBoolean();

    /** The answers, by the arguments that are not the filter's columns: an empty page depends on those. */
    private final Cache<String, Callable<Optional<Object>>> learned = CacheBuilder.newBuilder()
            .maximumSize(MAX_ANSWERS)
            .expireAfterWrite(ANSWER_LIFE)
            .build();

    MissingRows(String cache, BloomgateProperties.Cache settings, ReturnType returns, Codec<Object> codec) {
        Class<? extends RuntimeException> exception = settings.notFoundException();
        this.cache = cache;
        this.codec = codec;
        this.declared = exception == null || returns.promisesNotToThrow() ? null : constructorOf(exception, cache);
        this.isAlwaysNull = returns.promisesNotToThrow();
    }

    private static <E> Constructor<E> constructorOf(Class<E> exception, String cache) {
        if (RuntimeException.class.isAssignableFrom(exception)) {
            for (Class<?>[] parameters : List.of(new Class<?>[0], new Class<?>[] {String.class})) {
                try {
                    return ReflectionUtils.accessibleConstructor(exception, parameters);
                } catch (NoSuchMethodException next) {
                    // The refusal below names both.
                }
            }
        }
        throw new IllegalStateException(Refusal.EXCEPTION_CANNOT_BE_MADE.message(cache, exception.getName()));
    }

    boolean isNotFound(Throwable thrown) {
        return declared != null && declared.getDeclaringClass().isInstance(thrown);
    }

    /** True if a cached "not found" stands for the {@code not-found-exception}; false if it stands for null. */
    boolean hasException() {
        return declared != null;
    }

    /** What the method gave or threw when the cache noted "not found". */
    CompletableFuture<Optional<Object>> remembered() {
        return outcomeOf(this::nullOrException);
    }

    private Optional<Object> nullOrException() throws ReflectiveOperationException {
        if (declared == null) {
            return Optional.empty();
        }
        throw declared.getParameterCount() == 0 ? declared.newInstance() : declared.newInstance("Not found");
    }

    /** What the method would give or throw for a key that is not in the filter. Null if that is not known. */
    @Nullable
    CompletableFuture<Optional<Object>> rejection(SpringKey key) {
        Callable<Optional<Object>> known = isAlwaysNull ? Optional::empty : learned.getIfPresent(key.rest());
        return known == null ? null : outcomeOf(known);
    }

    private static CompletableFuture<Optional<Object>> outcomeOf(Callable<Optional<Object>> answer) {
        try {
            return CompletableFuture.completedFuture(answer.call());
        } catch (Exception e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** The method has run for a key that is not in the filter. */
    void learn(SpringKey key, CompletableFuture<Optional<Object>> run) {
        run.whenComplete((answer, failure) -> {
            if (failure == null) {
                learnValue(key, answer);
            } else if (isNotFound(MethodRun.thrown(failure))) {
                learned.put(key.rest(), this::nullOrException);
            } else if (rejection(key) == null) {
                adviseOn(MethodRun.thrown(failure));
            }
        });
    }

    private void learnValue(SpringKey key, Optional<Object> answer) {
        try {
            if (answer.isEmpty()) {
                learned.put(key.rest(), Optional::empty);
            } else if (saysNothing(answer.get())) {
                byte[] bytes = codec.encode(answer.get());
                learned.put(key.rest(), () -> Optional.of(codec.decode(bytes)));
            }
        } catch (Exception e) {
            LOG.debug("Cache '{}' cannot keep its method's answer for a missing row.", cache, e);
        }
    }

    /** True for an empty, false or zero answer. Any other may depend on the key, and so cannot be reused. */
    private static boolean saysNothing(Object answer) {
        return ObjectUtils.isEmpty(answer)
                || answer.equals(false)
                || (answer instanceof Iterable<?> page && !page.iterator().hasNext())
                || (answer instanceof Number count && count.doubleValue() == 0);
    }

    private void adviseOn(Throwable thrown) {
        if (hasAdvised.compareAndSet(false, true)) {
            LOG.warn(
                    "Cache '{}' runs its method for each missing row, since that throws. To shield the database, set"
                            + " bloomgate.caches.{}.not-found-exception={}, if that is the exception for a missing row.",
                    cache,
                    cache,
                    thrown.getClass().getName());
        }
    }
}
