package io.bloomgate.spring;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.TypeParameter;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.Cache;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What a cached method returns: its value, perhaps in an {@code Optional}, and that perhaps in a future or a publisher.
 *
 * @param isFuture also true for a publisher
 * @param publisher null unless it returns one, or suspends; the value of a {@code Flux} is a list
 * @param promisesNotToThrow whether the signature says that a missing row is null, or an empty {@code Optional}
 */
record ReturnType(
        Type value,
        boolean isOptional,
        boolean isFuture,
        @Nullable ReactiveAdapter publisher,
        boolean promisesNotToThrow) {
    /**
     * Since Spring 6.1, which added {@code Cache.retrieve}, an interceptor sees a suspending function as a publisher.
     */
    private static final boolean INTERCEPTS_COROUTINES = ClassUtils.hasMethod(Cache.class, "retrieve", Object.class);

    /** For the loader of {@code Cache.get} or {@code Cache.retrieve}. */
    static ReturnType ofLoader(Type value, boolean isFuture) {
        return new ReturnType(value, false, isFuture, null, false);
    }

    /** @param owner gives the arguments of a generic interface */
    static ReturnType of(Method invoked, Class<?> owner) {
        // A proxy's own methods have neither generic types nor annotations.
        Method method = Proxy.isProxyClass(owner) ? invoked : AopUtils.getMostSpecificMethod(invoked, owner);
        TypeToken<?> type = TypeToken.of(ClassUtils.getUserClass(owner))
                .resolveType(resultOf(method))
                .wrap();
        ReactiveAdapter publisher = publisherOf(method);
        boolean isFuture = type.getRawType() == CompletableFuture.class || type.getRawType() == CompletionStage.class;
        if (isFuture) {
            type = type.resolveType(CompletionStage.class.getTypeParameters()[0]);
        } else if (publisher != null && adapterOf(type.getRawType()) != null) {
            TypeToken<?> element = type.getType() instanceof ParameterizedType generic && !publisher.isNoValue()
                    ? TypeToken.of(generic.getActualTypeArguments()[0])
                    : TypeToken.of(Void.class);
            type = publisher.isMultiValue() ? listOf(element) : element;
        }
        boolean isOptional = type.getRawType() == Optional.class;
        if (isOptional) {
            type = type.resolveType(Optional.class.getTypeParameters()[0]);
        }
        boolean isNullable = Stream.of(
                        method.getAnnotations(), method.getAnnotatedReturnType().getAnnotations())
                .flatMap(Stream::of)
                .anyMatch(mark -> mark.annotationType().getSimpleName().equals("Nullable"));
        return new ReturnType(
                type.getType(), isOptional, isFuture || publisher != null, publisher, isOptional || isNullable);
    }

    /** A suspending function gives its result to its last parameter, a {@code Continuation<? super T>}. */
    private static Type resultOf(Method method) {
        if (!KotlinDetector.isSuspendingFunction(method)) {
            return method.getGenericReturnType();
        }
        Type continuation = method.getGenericParameterTypes()[method.getParameterCount() - 1];
        Type result =
                continuation instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
        return result instanceof WildcardType bounded ? bounded.getLowerBounds()[0] : result;
    }

    private static <T> TypeToken<List<T>> listOf(TypeToken<T> element) {
        return new TypeToken<List<T>>() {}.where(new TypeParameter<T>() {}, element);
    }

    /** Leaves out the parameter that Kotlin adds to a suspending function. */
    static int argumentCount(Method method) {
        return method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    }

    /** What an interceptor gets from the method, and must return, if that is a publisher. Otherwise null. */
    static @Nullable ReactiveAdapter publisherOf(Method method) {
        if (!KotlinDetector.isSuspendingFunction(method)) {
            return CompletionStage.class.isAssignableFrom(method.getReturnType())
                    ? null
                    : adapterOf(method.getReturnType());
        }
        ReactiveAdapter own = adapterOf(TypeToken.of(resultOf(method)).getRawType());
        return INTERCEPTS_COROUTINES ? adapterOf(own != null && own.isMultiValue() ? Flux.class : Mono.class) : null;
    }

    private static @Nullable ReactiveAdapter adapterOf(Class<?> type) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
    }

    /** Whether it returns a future or a publisher. */
    static boolean endsLater(Method method) {
        return CompletionStage.class.isAssignableFrom(method.getReturnType()) || publisherOf(method) != null;
    }

    /** False for nothing at all, and for what gives its values only later in some other way, such as a stream. */
    boolean isValueOf(Method method) {
        Class<?> raw = TypeToken.of(value).getRawType();
        return Stream.of(Void.class, Future.class, CompletionStage.class, BaseStream.class)
                        .noneMatch(other -> other.isAssignableFrom(raw))
                && adapterOf(raw) == null
                && (publisher != null || !KotlinDetector.isSuspendingFunction(method));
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
