package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.TypeToken;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/**
 * What a cached method returns: its value, perhaps in an {@code Optional}, and that perhaps in a future.
 *
 * @param promisesNotToThrow whether the signature says that a missing row is null, or an empty {@code Optional}
 */
record ReturnType(Type value, boolean isOptional, boolean isFuture, boolean promisesNotToThrow) {
    /** For the loader of {@code Cache.get} or {@code Cache.retrieve}. */
    static ReturnType ofLoader(Type value, boolean isFuture) {
        return new ReturnType(value, false, isFuture, false);
    }

    /** @param owner gives the arguments of a generic interface */
    static ReturnType of(Method invoked, Class<?> owner) {
        // A proxy's own methods have neither generic types nor annotations.
        Method method = Proxy.isProxyClass(owner) ? invoked : AopUtils.getMostSpecificMethod(invoked, owner);
        TypeToken<?> type = TypeToken.of(ClassUtils.getUserClass(owner))
                .resolveType(method.getGenericReturnType())
                .wrap();
        boolean isFuture = type.getRawType() == CompletableFuture.class || type.getRawType() == CompletionStage.class;
        if (isFuture) {
            type = type.resolveType(CompletionStage.class.getTypeParameters()[0]);
        }
        boolean isOptional = type.getRawType() == Optional.class;
        if (isOptional) {
            type = type.resolveType(Optional.class.getTypeParameters()[0]);
        }
        boolean isNullable = Stream.of(
                        method.getAnnotations(), method.getAnnotatedReturnType().getAnnotations())
                .flatMap(Stream::of)
                .anyMatch(mark -> mark.annotationType().getSimpleName().equals("Nullable"));
        return new ReturnType(type.getType(), isOptional, isFuture, isOptional || isNullable);
    }

    /** Whether it returns a future or a publisher. */
    static boolean endsLater(Method method) {
        return CompletionStage.class.isAssignableFrom(method.getReturnType())
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType()) != null;
    }

    /** False for nothing at all, and for what gives its values only later, such as a {@code Mono} or a stream. */
    boolean isValue() {
        Class<?> raw = TypeToken.of(value).getRawType();
        return Stream.of(Void.class, Future.class, CompletionStage.class, BaseStream.class)
                        .noneMatch(other -> other.isAssignableFrom(raw))
                && ReactiveAdapterRegistry.getSharedInstance().getAdapter(raw) == null;
    }

    CompletableFuture<Optional<Object>> unwrap(@Nullable Object returned) {
        CompletionStage<?> stage = isFuture
                ? (CompletionStage<?>) requireNonNull(returned, "A cached method returned null for its future.")
                : CompletableFuture.completedFuture(returned);
        return stage.toCompletableFuture()
                .thenApply(result -> Optional.ofNullable(isOptional ? ObjectUtils.unwrapOptional(result) : result));
    }

    /** What the method would return, or its future would give. */
    @Nullable
    Object wrap(Optional<Object> row) {
        return isOptional ? row : row.orElse(null);
    }
}
