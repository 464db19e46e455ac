package io.bloomgate.spring;

import io.bloomgate.sdk.Codec;
import java.lang.reflect.Type;
import java.util.Objects;
import java.util.function.Function;

/**
 * What a cache's {@link CacheContents} are made of.
 *
 * @param valueCodecs gives the codec for values of a declared type, and the same one each time
 */
record CacheParts(
        String name,
        BloomgateProperties.Cache settings,
        SpringsSettings springs,
        MissingAnswers missingAnswers,
        SdkCaches caches,
        CachedMethods annotated,
        Callers callers,
        Statements statements,
        Orm orm,
        Function<Type, Codec<Object>> valueCodecs) {
    Type valueTypeOf(ReturnType returns) {
        return Objects.requireNonNullElse(settings.valueType(), returns.value());
    }
}
