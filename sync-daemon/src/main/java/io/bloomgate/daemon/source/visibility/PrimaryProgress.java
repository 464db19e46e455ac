package io.bloomgate.daemon.source.visibility;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Gtids;
import org.jspecify.annotations.Nullable;

/**
 * What the primary had written at some moment, in terms that a replica can be held against.
 *
 * @param finished every commit that was visible; null if not each has a GTID, so that the position must do
 * @param logged those, and the commits that were under way
 */
public record PrimaryProgress(
        String uuid, BinlogPosition end, @Nullable Gtids finished, Gtids logged) {}
