package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import java.util.List;

/**
 * What one server's stream tells a filter. It names no kind of database and no event, only keys, trust and positions.
 *
 * <p>The calls come one at a time and in the binlog's order, and each returns before any fence passes the event that
 * caused it. Only {@link #evicts} and {@link #tableSeen} may come from any thread, at any time.
 */
public interface ChangeListener {
    /** Whether this daemon evicts entries, as only a leader does. */
    boolean evicts();

    /** Rows with these keys were written or deleted. May block while Redis catches up. */
    void touched(List<ChangedKey> keys) throws InterruptedException;

    /** The filter has been given every change up to this checkpoint, and a later stream could resume there. */
    void reached(Checkpoint checkpoint);

    /** Rows were changed or deleted, and which is not known. None gained a key. */
    void rowsChanged(String reason);

    /** Rows may have gained keys that the stream cannot name, so the filter's bits cannot be trusted. */
    void missed(String reason);

    /** The server was shut down cleanly at this place in the binlog, and started again. */
    void restarted();

    /** The same as {@link #missed}, and no scan may begin until the tables have been {@link #inspected}. */
    void redefined(String reason);

    /**
     * Only an inspection can tell whether keys were missed. Until {@link #certain}, no fence may pass. Until
     * {@link #inspected}, no scan may begin.
     */
    void uncertain(String reason);

    void certain();

    /** This inspection describes the filter's tables from this place in the binlog on. */
    void inspected(InspectionResult tables);

    /** The binlog names a table that the filter's settings match. The next inspection must look for it. */
    void tableSeen(TableName table);
}
