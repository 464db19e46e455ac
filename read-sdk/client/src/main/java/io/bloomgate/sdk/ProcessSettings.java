package io.bloomgate.sdk;

import java.time.Duration;

/** The settings of a process; {@link Bloomgate.Builder} explains each. */
record ProcessSettings(
        String keyPrefix,
        int maxConcurrentLoads,
        int unconfirmedLoadsPerSecond,
        int loadsPerKeyPerSecond,
        Duration fenceWait,
        long mirrorBytes,
        long nearCacheBytes) {}
