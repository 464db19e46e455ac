package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import java.util.List;

/**
 * The binlog files that one server had at one moment.
 *
 * @param ends each file with its size, the oldest first
 */
public record BinlogFiles(String server, List<BinlogPosition> ends) {
    /** Beyond this, a scan is quicker than a replay, and no fence passes until a replay ends. */
    private static final long MAX_REPLAY_BYTES = 512L << 20;

    /** Whether the binlog from there on is this server's, still there, and short enough. */
    public boolean canReplayFrom(Checkpoint checkpoint) {
        long backlog = -1;
        for (BinlogPosition end : ends) {
            if (end.file().equals(checkpoint.position().file())) {
                backlog = end.offset() - checkpoint.position().offset();
            } else if (backlog >= 0) {
                backlog += end.offset();
            }
        }
        return checkpoint.server().equals(server) && backlog >= 0 && backlog <= MAX_REPLAY_BYTES;
    }
}
