package io.bloomgate.daemon.scan;

import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.format.Shape;

/** How large a generation is made for a number of rows. */
public record Sizing(long capacity, Shape shape) {
    private static final double HEADROOM = 1.5;

    /** Two generations are in memory during a rebuild. */
    private static final double MAX_SHARE_OF_HEAP = 0.4;

    public static Sizing of(long rows, Settings.FilterSettings settings) {
        long capacity = Math.max(settings.capacity(), (long) Math.ceil(rows * HEADROOM));
        return new Sizing(capacity, Shape.sized(capacity, settings.falsePositiveRate()));
    }

    /** Refuses a generation that there is no room for, with the size needed. */
    void checkRoom(Scanned filter) {
        if (shape.totalBytes() > Runtime.getRuntime().maxMemory() * MAX_SHARE_OF_HEAP) {
            throw new Refusal("A filter for " + capacity + " keys takes " + (shape.totalBytes() >> 20) + " MiB. Start"
                    + " the daemon with JAVA_OPTS=-Xmx"
                    + (((long) (shape.totalBytes() / MAX_SHARE_OF_HEAP) >> 20) + 300)
                    + "m, or lower the capacity, or raise the false-positive rate.");
        }
    }
}
