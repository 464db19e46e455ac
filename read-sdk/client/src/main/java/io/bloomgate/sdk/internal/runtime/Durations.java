package io.bloomgate.sdk.internal.runtime;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Comparators;
import java.time.Duration;

/** The range of every duration that a builder takes. */
public final class Durations {
    private static final Duration SHORTEST = Duration.ofMillis(1);
    private static final Duration LONGEST = Duration.ofDays(3650);

    private Durations() {}

    public static Duration clamped(Duration value) {
        return Comparators.min(Comparators.max(value, SHORTEST), LONGEST);
    }

    public static Duration checked(String setting, Duration value) {
        checkArgument(clamped(value).equals(value), "%s must be between 1 ms and ten years, not %s.", setting, value);
        return value;
    }
}
