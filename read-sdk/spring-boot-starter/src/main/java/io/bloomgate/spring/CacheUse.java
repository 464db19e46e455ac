package io.bloomgate.spring;

import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** One annotation's use of one cache. Its checks throw an {@link IllegalStateException} that says what to do. */
record CacheUse(String cache, CacheOperation operation, Method method, Class<?> owner) {
    static boolean namesAnotherManager(CacheOperation operation) {
        return !operation.getCacheResolver().isEmpty()
                || !(operation.getCacheManager().isEmpty()
                        || operation.getCacheManager().equals(GateCaches.BEAN_NAME));
    }

    boolean namesOurManager() {
        return operation.getCacheManager().equals(GateCaches.BEAN_NAME);
    }

    /** True if its keys can fit only a filter with no column. A method with no argument is left to its first call. */
    boolean hasKeyOfNoColumn(KeyRule key) {
        if (operation instanceof CacheEvictOperation evict && evict.isCacheWide()) {
            return false;
        }
        int first = key.firstColumn();
        return key.columns() == KeyRule.Columns.NONE
                || (first >= 0
                        && first < ReturnType.argumentCount(method)
                        && !SpringKey.mayBeColumnValue(TypeToken.of(owner)
                                .resolveType(method.getGenericParameterTypes()[first])
                                .getRawType()));
    }

    /** Brings the default codec's refusal of a type forward, from the first call to the start. */
    void checkDefaultCodec(Type valueType) {
        try {
            Codec.defaultFor(ValueType.of(valueType));
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException(Refusal.VALUE_NOT_KEPT.message(cache, where()) + " " + e.getMessage());
        }
    }

    /**
     * Spring does not define whether the cache's or the transaction's advice runs first. If the transaction does, a hit
     * costs a connection, and a read-write one caches nothing. The two are swapped only if they are adjacent, since
     * advice between them may check permissions.
     */
    void putCacheBeforeTransaction(Advised proxy) {
        Advisor[] advisors = proxy.getAdvisors();
        for (int at = 0; at < advisors.length && !(advisors[at].getAdvice() instanceof CacheInterceptor); at++) {
            TransactionAttributeSource source = advisors[at].getAdvice() instanceof TransactionInterceptor transactions
                    ? transactions.getTransactionAttributeSource()
                    : null;
            TransactionAttribute own = source == null ? null : source.getTransactionAttribute(method, owner);
            if (own != null
                    && at + 1 < advisors.length
                    && advisors[at + 1].getAdvice() instanceof CacheInterceptor
                    && !proxy.isFrozen()) {
                proxy.removeAdvisor(at);
                proxy.addAdvisor(at + 1, advisors[at]);
            } else {
                refuseIf(own != null && !own.isReadOnly(), Refusal.INSIDE_TRANSACTION);
            }
        }
    }

    void refuseIf(boolean unsafe, Refusal refusal) {
        if (unsafe) {
            throw new IllegalStateException(refusal.message(cache, where()));
        }
    }

    String where() {
        return signature(method, owner);
    }

    /** Tells a method from its overloads. */
    static String signature(Method method, Class<?> owner) {
        return Stream.of(method.getGenericParameterTypes())
                .map(Type::getTypeName)
                .collect(Collectors.joining(", ", owner.getName() + "." + method.getName() + "(", ")"));
    }
}
