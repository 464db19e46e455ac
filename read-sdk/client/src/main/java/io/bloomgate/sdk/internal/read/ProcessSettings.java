package io.bloomgate.sdk.internal.read;

import java.time.Duration;

/** The settings that all caches of a process share, which {@code Bloomgate.Builder} explains. */
public record ProcessSettings(
        String keyPrefix,
        int maxConcurrentLoads,
        int unconfirmedLoadsPerSecond,
        int loadsPerKeyPerSecond,
        Duration fenceWait,
        long mirrorBytes,
        long nearCacheBytes) {}
