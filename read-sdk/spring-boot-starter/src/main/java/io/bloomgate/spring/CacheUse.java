package io.bloomgate.spring;

import com.google.common.primitives.Primitives;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** One annotation's use of one cache. Its checks throw an {@link IllegalStateException} with the way out. */
record CacheUse(String cache, CacheOperation operation, Method method, Class<?> owner) {
    private static final String PATH_TO_A_VALUE = "#?\\w+(\\??\\.\\w+(\\(\\))?|\\[\\d+])*";
    private static final Pattern BEGINS_WITH_A_VALUE =
            Pattern.compile(PATH_TO_A_VALUE + "|\\{\\s*" + PATH_TO_A_VALUE + "\\s*(,.*)?}", Pattern.DOTALL);

    private static final Set<Class<?>> IMMUTABLE = Set.of(String.class, UUID.class, BigInteger.class, BigDecimal.class);

    /** Whether the caller could change an argument while the method is still running for it. */
    boolean hasChangeableArguments() {
        return Stream.of(method.getGenericParameterTypes())
                .map(parameter -> resolve(parameter).wrap().getRawType())
                .anyMatch(type -> !(Primitives.isWrapperType(type) || type.isEnum() || IMMUTABLE.contains(type)));
    }

    /** Whether its signature says that a missing row is null, or an empty {@code Optional}. */
    boolean promisesNotToThrow() {
        return resolve(method.getGenericReturnType()).getRawType() == Optional.class
                || Stream.of(
                                method.getAnnotations(),
                                method.getAnnotatedReturnType().getAnnotations())
                        .flatMap(Stream::of)
                        .anyMatch(mark -> mark.annotationType().getSimpleName().equals("Nullable"));
    }

    /** Whether calls that differ in an argument may share an entry. */
    boolean hasKeyOfOneAmongSeveral() {
        return method.getParameterCount() > 1 && operation.getKey().strip().matches(PATH_TO_A_VALUE);
    }

    boolean namesAnotherManager() {
        return !operation.getCacheResolver().isEmpty()
                || !(operation.getCacheManager().isEmpty()
                        || operation.getCacheManager().equals(GateCaches.BEAN_NAME));
    }

    void checkOperation() {
        refuseIf(operation instanceof CacheableOperation cacheable && !cacheable.isSync(), Refusal.NO_SYNC);
        refuseIf(operation instanceof CachePutOperation, Refusal.PUT);
        refuseIf(operation instanceof CacheEvictOperation evict && evict.isCacheWide(), Refusal.CLEAR);
    }

    void checkKeyForFilter(boolean defaultKeyGenerator) {
        if (!operation.getKey().isEmpty()) {
            // The filter would deny a key such as 'post:' + #id for every row.
            refuseIf(!BEGINS_WITH_A_VALUE.matcher(operation.getKey().strip()).matches(), Refusal.KEY_OF_NO_COLUMN);
        } else {
            refuseIf(!defaultKeyGenerator || !operation.getKeyGenerator().isEmpty(), Refusal.KEY_OF_NO_COLUMN);
            Type[] parameters = method.getGenericParameterTypes();
            refuseIf(
                    parameters.length > 0
                            && !SpringKey.mayBeColumnValue(
                                    resolve(parameters[0]).getRawType()),
                    Refusal.KEY_OF_NO_COLUMN);
        }
    }

    void checkReturnType(boolean onFilter) {
        Class<?> returned = resolve(method.getGenericReturnType()).getRawType();
        refuseIf(
                returned == void.class
                        || Stream.of(Future.class, CompletionStage.class, BaseStream.class)
                                .anyMatch(lazy -> lazy.isAssignableFrom(returned))
                        || ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned) != null,
                Refusal.NOT_BLOCKING);
        boolean container = Iterable.class.isAssignableFrom(returned)
                || Map.class.isAssignableFrom(returned)
                || (returned.isArray() && returned != byte[].class);
        refuseIf(onFilter && (returned.isPrimitive() || container), Refusal.NO_ABSENT);
    }

    /** The return type without its {@code Optional}, which Spring takes off and puts back. */
    Type valueType() {
        TypeToken<?> returned = resolve(method.getGenericReturnType()).wrap();
        if (returned.getRawType() == Optional.class) {
            returned = returned.resolveType(Optional.class.getTypeParameters()[0]);
        }
        return returned.getType();
    }

    /** Brings the default codec's refusal of a type forward, from the first call to the start. */
    void checkDefaultCodec(Type valueType) {
        try {
            Codec.defaultFor(ValueType.of(valueType));
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(Refusal.VALUE_NOT_KEPT.message(cache, where()) + " " + e.getMessage());
        }
    }

    void checkOrder(Advised proxy) {
        for (Advisor advisor : proxy.getAdvisors()) {
            if (advisor.getAdvice() instanceof CacheInterceptor) {
                return;
            }
            if (advisor.getAdvice() instanceof TransactionInterceptor transactions) {
                TransactionAttributeSource source = transactions.getTransactionAttributeSource();
                refuseIf(
                        source != null && source.getTransactionAttribute(method, owner) != null,
                        Refusal.INSIDE_TRANSACTION);
            }
        }
    }

    void refuseIf(boolean unsafe, Refusal refusal) {
        if (unsafe) {
            throw new IllegalStateException(refusal.message(cache, where()));
        }
    }

    String where() {
        return owner.getName() + "." + method.getName();
    }

    private TypeToken<?> resolve(Type type) {
        return TypeToken.of(owner).resolveType(type);
    }
}
