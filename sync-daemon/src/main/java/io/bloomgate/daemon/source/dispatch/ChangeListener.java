package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/** What one binlog connection tells a filter. Each call returns before any fence passes the event that caused it. */
public interface ChangeListener {
    /** False until the stream has come to the filter's checkpoint. What it brings before that is no news. */
    boolean isLive();

    /** Whether this daemon evicts entries, as only a leader does. */
    boolean evicts();

    /** A row with this key was written or deleted. May block while Redis catches up. */
    void touched(KeyHash key, boolean mayBeNew) throws InterruptedException;

    /** A row has gained this key, as the table stores it; null if it is one of several. It is touched next. */
    void inserted(TableName table, byte @Nullable [] stored);

    /** Every change up to here has been told of, and a later stream could resume here. */
    void reached(Checkpoint checkpoint);

    /** Rows were changed or deleted, and which is not known. None gained a key. */
    void rowsChanged(String reason);

    /** Keys may have been added that the stream cannot name. */
    void missed(String reason);

    /** The server was shut down cleanly here, and started again. */
    void restarted();

    /** The same as {@link #missed}, and no scan may begin until the tables have been {@link #inspected}. */
    void redefined(String reason);

    /**
     * Only an inspection can tell whether keys were missed. Until {@link #certain}, no fence may pass. Until
     * {@link #inspected}, no scan may begin.
     */
    void uncertain(String reason);

    void certain();

    /** The tables are like this from here on. */
    void inspected(InspectionResult tables);

    /** The binlog names a table that belongs to the filter but was not inspected. */
    void tableSeen(TableName table);
}
