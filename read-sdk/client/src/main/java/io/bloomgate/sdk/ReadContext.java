package io.bloomgate.sdk;

import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** What all caches of a process share. */
final class ReadContext {
    final RedisPort redis;
    final Timers timers;
    final Random jitter;
    final LoadCap cap;
    /** Numbers the loads, so that a call can tell without a clock whether a load began after it did. */
    final AtomicLong loadsBegun = new AtomicLong();

    private final AtomicLong ids;
    private final Duration fenceWait;
    private final Map<Layout, Fence> fences = new HashMap<>();

    ReadContext(RedisPort redis, Timers timers, Random jitter, long randomId, LoadCap cap, Duration fenceWait) {
        this.redis = redis;
        this.timers = timers;
        this.jitter = jitter;
        this.ids = new AtomicLong(randomId);
        this.cap = cap;
        this.fenceWait = fenceWait;
    }

    /** A nonce or lease token that no other process uses. */
    long newId() {
        return ids.incrementAndGet();
    }

    synchronized Fence fence(Layout filter) {
        return fences.computeIfAbsent(filter, unused -> {
            Fence fence = new Fence(filter, this, fenceWait);
            redis.listen(filter.feed(), fence::onMessage);
            return fence;
        });
    }
}
