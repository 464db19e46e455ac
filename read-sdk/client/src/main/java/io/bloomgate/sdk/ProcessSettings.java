package io.bloomgate.sdk;

import java.time.Duration;

/** The settings of a process; {@link Bloomgate.Builder} explains each. */
record ProcessSettings(
        int maxConcurrentLoads,
        int unconfirmedLoadsPerSecond,
        int loadsPerKeyPerSecond,
        Duration fenceWait,
        long mirrorBytes,
        long nearCacheBytes) {}
