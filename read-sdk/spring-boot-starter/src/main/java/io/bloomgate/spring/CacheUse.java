package io.bloomgate.spring;

import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.ValueType;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.util.List;
import java.util.regex.Pattern;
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
    private static final String PATH_TO_A_VALUE = "#?\\w+(\\??\\.\\w+(\\(\\))?|\\[\\d+])*";
    private static final Pattern BEGINS_WITH_A_VALUE =
            Pattern.compile(PATH_TO_A_VALUE + "|\\{\\s*" + PATH_TO_A_VALUE + "\\s*(,.*)?}", Pattern.DOTALL);

    private static final Pattern NAMES_THE_METHOD = Pattern.compile("\\{?\\s*(#root\\.)?(method|target|caches)");

    /** Whether calls that differ in an argument may share an entry. */
    boolean hasKeyOfOneAmongSeveral() {
        return method.getParameterCount() > 1 && operation.getKey().strip().matches(PATH_TO_A_VALUE);
    }

    static boolean namesAnotherManager(CacheOperation operation) {
        return !operation.getCacheResolver().isEmpty()
                || !(operation.getCacheManager().isEmpty()
                        || operation.getCacheManager().equals(GateCaches.BEAN_NAME));
    }

    boolean namesOurManager() {
        return operation.getCacheManager().equals(GateCaches.BEAN_NAME);
    }

    void checkKeyForFilter(boolean defaultKeyGenerator) {
        if (operation instanceof CacheEvictOperation evict && evict.isCacheWide()) {
            return;
        }
        String key = operation.getKey().strip();
        // A key such as 'post:' + #id is never in the filter, so every row would be rejected.
        refuseIf(
                key.isEmpty()
                        ? !defaultKeyGenerator || !operation.getKeyGenerator().isEmpty()
                        : !BEGINS_WITH_A_VALUE.matcher(key).matches()
                                || NAMES_THE_METHOD.matcher(key).lookingAt(),
                Refusal.KEY_OF_NO_COLUMN);
        Parameter[] parameters = method.getParameters();
        for (int nth = 0; nth < parameters.length; nth++) {
            boolean isTheKey = key.isEmpty()
                    ? nth == 0
                    : List.of("#" + parameters[nth].getName(), "#p" + nth, "#a" + nth)
                            .contains(key);
            if (isTheKey) {
                TypeToken<?> type = TypeToken.of(owner).resolveType(parameters[nth].getParameterizedType());
                refuseIf(!SpringKey.mayBeColumnValue(type.getRawType()), Refusal.KEY_OF_NO_COLUMN);
            }
        }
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
        return owner.getName() + "." + method.getName();
    }
}
