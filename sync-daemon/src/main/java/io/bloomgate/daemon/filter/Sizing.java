package io.bloomgate.daemon.filter;

import io.bloomgate.daemon.config.Settings;
import io.bloomgate.format.Shape;

/** How large a generation is made for a number of rows. */
public record Sizing(long capacity, Shape shape) {
    private static final double HEADROOM = 1.5;

    /** For {@code gate=false}: 64 bits in each partition, all of them set. */
    public static final Sizing OPEN = new Sizing(1, new Shape(1, Long.SIZE, 1));

    public static Sizing of(long rows, Settings.FilterSettings settings) {
        if (!settings.gate()) {
            return OPEN;
        }
        long capacity = Math.max(settings.capacity(), (long) Math.ceil(rows * HEADROOM));
        return new Sizing(capacity, Shape.sized(capacity, settings.falsePositiveRate()));
    }
}
