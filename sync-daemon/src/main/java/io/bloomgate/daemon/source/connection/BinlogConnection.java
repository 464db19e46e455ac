package io.bloomgate.daemon.source.connection;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.server.PrimaryConnection;

/**
 * What is needed to stream one server's binlog from {@code start}, until the dispatcher ends.
 *
 * @param primary lent to the opener: nothing else uses it until the dispatcher has started or ended
 * @param dispatcher is given each event, and told if the connection fails
 * @param changes where the dispatcher puts what the events mean for the filters
 */
public record BinlogConnection(
        DatabaseUrl url,
        PrimaryConnection primary,
        BinlogPosition start,
        EventDispatcher dispatcher,
        ChangeQueue changes) {
    /** Starts the threads that feed the dispatcher and apply its changes, and returns at once. */
    public interface Opener {
        void open(BinlogConnection connection);
    }
}
