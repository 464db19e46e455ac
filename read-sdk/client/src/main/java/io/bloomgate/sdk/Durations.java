package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;

/** The range of every duration that a builder takes. */
final class Durations {
    private Durations() {}

    static Duration checked(String setting, Duration value) {
        checkArgument(
                value.compareTo(Duration.ofMillis(1)) >= 0 && value.compareTo(Duration.ofDays(3650)) <= 0,
                "%s must be between 1 ms and ten years, not %s.",
                setting,
                value);
        return value;
    }
}
