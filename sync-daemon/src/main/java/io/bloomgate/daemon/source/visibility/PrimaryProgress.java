package io.bloomgate.daemon.source.visibility;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Gtids;
import org.jspecify.annotations.Nullable;

/**
 * What the primary had written at some moment, in a form that can be compared with a {@link ReplicaProgress}.
 *
 * @param finished the GTIDs of all visible commits; null if some have none, so that {@code end} is compared instead
 * @param logged the same GTIDs, and those of the unfinished commits
 */
public record PrimaryProgress(
        String uuid, BinlogPosition end, @Nullable Gtids finished, Gtids logged) {}
