package io.bloomgate.spring;

import org.jspecify.annotations.Nullable;

/**
 * A bean of this type adds a part to every key of every cache, so that callers in different scopes share no entry.
 *
 * <pre>{@code
 * @Bean CacheScope tenant() { return TenantContext::id; }
 * }</pre>
 */
@FunctionalInterface
public interface CacheScope {
    /** Says that all callers may share entries, in an application that only looks as if it had tenants. */
    CacheScope NONE = () -> null;

    /** Is asked on the caller's thread, in each call. It gives data, such as a number or a string, or null for none. */
    @Nullable
    Object current();
}
