package io.bloomgate.daemon.filter;

/**
 * Which changes a {@code SELECT} can see. The times are microseconds of the daemon's settle clock, which also dates
 * each change once it has been streamed.
 *
 * @param visible every change that is dated earlier is visible on the primary
 * @param replicated the same on every listed replica; {@link #UNKNOWN} if there is none, or one cannot tell
 */
public record Horizon(long now, long visible, long replicated, boolean listsReplicas) {
    /** Earlier than any change. */
    public static final long UNKNOWN = 0;

    public static final Horizon NONE = new Horizon(UNKNOWN, UNKNOWN, UNKNOWN, false);

    /** No reader needs to know of a change from before this. */
    public long everywhere() {
        return replicated == UNKNOWN ? visible : replicated;
    }
}
