package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import java.util.List;

/**
 * The binlog files that one server had at one moment.
 *
 * @param server the server's {@linkplain ServerInfo#identity identity}
 * @param ends each file's name and size, oldest first
 */
public record BinlogFiles(String server, List<BinlogPosition> ends) {
    /** Beyond this size, scanning the tables is quicker than replaying the binlog, during which no fence passes. */
    private static final long MAX_REPLAY_BYTES = 512L << 20;

    /**
     * Returns true if the checkpoint is of this server, its file still exists, and not too much has been logged since.
     */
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
