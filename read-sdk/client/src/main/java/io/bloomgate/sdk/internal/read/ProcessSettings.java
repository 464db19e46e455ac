package io.bloomgate.sdk.internal.read;

import java.time.Duration;

/** The settings of a process; {@code Bloomgate.Builder} explains each. */
public record ProcessSettings(
        String keyPrefix,
        int maxConcurrentLoads,
        int unconfirmedLoadsPerSecond,
        int loadsPerKeyPerSecond,
        Duration fenceWait,
        long mirrorBytes,
        long nearCacheBytes) {}
