package io.bloomgate.daemon.filter;

import java.util.List;

/**
 * Says which changes a {@code SELECT} can see. The times are microseconds on the daemon's change clock, which also
 * gives each streamed change its time.
 *
 * @param visible every change before this time is visible on the primary
 * @param replicated the same on every listed replica; {@link #UNKNOWN} if there is none, or one cannot tell
 */
public record VisibilityHorizon(long now, long visible, long replicated, boolean listsReplicas) {
    /** Earlier than any change. */
    public static final long UNKNOWN = 0;

    public static final VisibilityHorizon NONE = new VisibilityHorizon(UNKNOWN, UNKNOWN, UNKNOWN, false);

    /** Combines all servers. For one with no listed replica, a visible change counts as replicated. */
    public static VisibilityHorizon ofAll(List<VisibilityHorizon> each) {
        boolean listsReplicas = each.stream().anyMatch(VisibilityHorizon::listsReplicas);
        return new VisibilityHorizon(
                each.stream().mapToLong(VisibilityHorizon::now).max().orElseThrow(),
                each.stream().mapToLong(VisibilityHorizon::visible).min().orElseThrow(),
                listsReplicas
                        ? each.stream()
                                .mapToLong(one -> one.listsReplicas ? one.replicated : one.visible)
                                .min()
                                .orElseThrow()
                        : UNKNOWN,
                listsReplicas);
    }

    /** The same, for changes of which only those before that time are visible. */
    public VisibilityHorizon visibleBefore(long time) {
        return new VisibilityHorizon(
                now, time, time < visible ? Math.min(replicated, time) : replicated, listsReplicas);
    }

    /** Every change before this time is visible wherever a loader may read. */
    public long everywhere() {
        return replicated == UNKNOWN ? visible : replicated;
    }
}
