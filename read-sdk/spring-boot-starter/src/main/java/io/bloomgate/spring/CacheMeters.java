package io.bloomgate.spring;

import io.bloomgate.spring.CacheContents.Count;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The usual {@code cache.*} meters, with the tags that Boot gives those of other caches. */
final class CacheMeters extends CacheMeterBinder<GateCache> {
    private final GateCache cache;

    CacheMeters(GateCache cache) {
        super(cache, cache.getName(), Tags.of("name", cache.getName(), "cache.manager", "bloomgate"));
        this.cache = cache;
    }

    /** Unknown, since counting the entries would take a scan of Redis. */
    @Override
    protected @Nullable Long size() {
        return null;
    }

    @Override
    protected long hitCount() {
        return cache.contents().count(Count.HIT).sum();
    }

    @Override
    protected Long missCount() {
        return cache.contents().count(Count.MISS).sum();
    }

    @Override
    protected Long evictionCount() {
        return cache.contents().count(Count.EVICTION).sum();
    }

    @Override
    protected long putCount() {
        return cache.contents().count(Count.PUT).sum();
    }

    @Override
    protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
        FunctionCounter.builder("bloomgate.inline.calls", cache.contents().count(Count.BYPASS), LongAdder::doubleValue)
                .description("Calls that may be writing, which ran their method and cached nothing")
                .tag("cache", cache.getName())
                .register(registry);
    }
}
