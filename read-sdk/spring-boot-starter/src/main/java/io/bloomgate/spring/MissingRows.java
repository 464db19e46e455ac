package io.bloomgate.spring;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.util.ReflectionUtils;

/**
 * How one cache's methods answer for a row that is missing, so that a rejection looks the same. A method may throw, so
 * null is given in its place only if it is known to return null. Until then the method runs.
 */
final class MissingRows {
    private static final Logger LOG = LoggerFactory.getLogger(MissingRows.class);

    private final String cache;
    private final @Nullable Constructor<? extends RuntimeException> declared;
    private final Set<Method> methods = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean hasAdvised = new AtomicBoolean();
    private volatile boolean mayThrow;
    private volatile boolean hasReturnedNull;

    MissingRows(String cache, @Nullable Class<? extends RuntimeException> exception) {
        this.cache = cache;
        this.declared = exception == null ? null : constructorOf(exception, cache);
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

    void add(CacheUse use) {
        use.refuseIf(declared != null && use.promisesNotToThrow(), Refusal.EXCEPTION_AND_NULL);
        methods.add(use.method());
        if (!use.promisesNotToThrow()) {
            mayThrow = true;
        }
    }

    /** Runs the method for a load. Empty if it says that the row is missing. */
    Optional<Object> load(Callable<?> method) throws Exception {
        try {
            Object row = method.call();
            // With several methods, it is not known which of them that was.
            if (row == null && methods.size() == 1) {
                hasReturnedNull = true;
            }
            return Optional.ofNullable(row);
        } catch (Exception e) {
            Throwable thrown = e instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : e;
            if (declared != null && declared.getDeclaringClass().isInstance(thrown)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Returns or throws what the method would for a missing row. */
    @Nullable
    Object answer(Callable<?> method) throws Exception {
        if (declared != null) {
            throw declared.getParameterCount() == 0 ? declared.newInstance() : declared.newInstance("Not found");
        }
        if (!mayThrow || hasReturnedNull) {
            return null;
        }
        try {
            return load(method).orElse(null);
        } finally {
            if (!hasReturnedNull && hasAdvised.compareAndSet(false, true)) {
                LOG.warn(
                        "Cache '{}' runs its method for each missing row, since it may throw. To shield the database, name the"
                                + " exception in bloomgate.caches.{}.not-found-exception; or return Optional, or mark the method @Nullable.",
                        cache,
                        cache);
            }
        }
    }
}
