package io.bloomgate.sdk;

import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the read path knows of a cache; {@link CacheBuilder} explains each. */
record CacheSettings(
        String keyPrefix,
        String name,
        @Nullable Layout filter,
        KeyForm keyForm,

        Duration notFoundTtl,
        Duration deadline,
        Duration toleratedLag) {}
