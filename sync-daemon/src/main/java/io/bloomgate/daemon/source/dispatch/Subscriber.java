package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;
import java.util.Optional;

/** A filter, as the stream sees it between events. */
public interface Subscriber {
    FilterSpec spec();

    /** From where it needs the binlog. Empty if the stream may start anywhere. */
    Optional<Checkpoint> checkpoint();

    /** The binlog does not go on from its checkpoint, or may not hold every change. */
    void loseCheckpoint(String reason);

    /**
     * Gives a way in to a stream whose start has been fixed, so that a scan from now on leaves no gap.
     *
     * @param end of the binlog, from which a filter that has no checkpoint follows it
     */
    ChangeListener subscribe(Checkpoint end);

    /** That stream has ended. */
    void unsubscribe();

    /** What the last stream knew of the tables, if the next one can go on with that. */
    Optional<InspectionResult> lastInspected();

    /** Changes nothing, and may be called from any thread. Throws a refusal if the tables cannot be followed. */
    FilterSchema inspect(PrimaryConnection primary) throws SQLException;

    /** The server has said anew what is visible. */
    void settle(Horizon horizon);
}
