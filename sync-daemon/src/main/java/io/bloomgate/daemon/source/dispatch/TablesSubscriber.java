package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tables;

/** The filter of {@link Tables}, as the code that opens and closes binlog connections sees it. */
public interface TablesSubscriber extends Follower {
    /** What one binlog connection tells that filter. The calls come in order, and none may block. */
    interface Listener {
        void touched(KeyHash change);

        /** Any table may have changed in any way. */
        void allChanged();

        void reached(Checkpoint checkpoint);
    }

    /** Returns the listener for a new stream. With no checkpoint, the filter starts at the binlog's {@code end}. */
    Listener subscribe(Checkpoint end);
}
