package io.bloomgate.daemon.filter;

import java.util.List;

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

    /** Of all servers together. One that lists no replica holds no replica back. */
    public static Horizon ofAll(List<Horizon> each) {
        boolean listsReplicas = each.stream().anyMatch(Horizon::listsReplicas);
        return new Horizon(
                each.stream().mapToLong(Horizon::now).max().orElseThrow(),
                each.stream().mapToLong(Horizon::visible).min().orElseThrow(),
                listsReplicas
                        ? each.stream()
                                .mapToLong(one -> one.listsReplicas ? one.replicated : one.visible)
                                .min()
                                .orElseThrow()
                        : UNKNOWN,
                listsReplicas);
    }

    /** No reader needs to know of a change from before this. */
    public long everywhere() {
        return replicated == UNKNOWN ? visible : replicated;
    }
}
