package io.bloomgate.daemon.source.connection;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;

/** Gives a {@link EventDispatcher} the binlog's events, on a thread of its own. */
public interface BinlogConnection extends AutoCloseable {
    /** Returns at once. The dispatcher hears whether the connection could be made. */
    interface Opener {
        BinlogConnection open(
                DatabaseUrl url, PrimaryConnection primary, BinlogPosition start, EventDispatcher dispatcher)
                throws SQLException;
    }

    @Override
    void close();
}
