package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.sql.SQLException;
import java.util.Optional;

/** A filter, as the code that opens and closes binlog connections sees it. Events go to its {@link ChangeListener}. */
public interface Subscriber extends Follower {
    FilterSpec spec();

    /**
     * Returns the listener for a new stream. The stream's start is already fixed, so a scan that begins now leaves no
     * gap.
     *
     * @param end the binlog's current end, where a filter with no checkpoint starts
     */
    ChangeListener subscribe(Checkpoint end);

    /** Returns the last stream's inspection, if the next stream can go on using it. */
    Optional<InspectionResult> lastInspected();

    /**
     * Inspects the filter's tables, and throws a refusal if they cannot be followed. It has no side effects, and any
     * thread may call it.
     */
    FilterSchema inspect(PrimaryConnection primary) throws SQLException;
}
