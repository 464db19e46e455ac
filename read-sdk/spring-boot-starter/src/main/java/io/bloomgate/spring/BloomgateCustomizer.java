package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;

/** A bean of this type sets what no property can, such as {@link Bloomgate.Builder#loaderContext}. */
@FunctionalInterface
public interface BloomgateCustomizer {
    /** Is called once, after the properties have been applied and before the first connection. */
    void customize(Bloomgate.Builder builder);
}
