package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for one filter on the dispatcher's side of the {@link ChangeSink}. Each call becomes a change that the
 * filter is given later, so to the filter the sink looks like a stream that lags a little more.
 */
public final class QueuedListener implements ChangeListener {
    private final ChangeListener filter;
    private final Checkpoint from;
    private final ChangeSink sink;
    private boolean isLive;

    QueuedListener(ChangeListener filter, Checkpoint from, ChangeSink sink) {
        this.filter = filter;
        this.from = from;
        this.sink = sink;
    }

    /**
     * False until the stream has come to the filter's checkpoint, since the filter has the changes before that. The
     * filter cannot be asked: it learns of that place later, and the rows in between would be skipped.
     */
    public boolean isLive() {
        return isLive;
    }

    @Override
    public void reached(Checkpoint checkpoint) {
        isLive = isLive || !checkpoint.isBefore(from);
        sink.add(() -> filter.reached(checkpoint));
    }

    /** Asked at once. A daemon gains the lead only between sessions, so the answer cannot turn true meanwhile. */
    @Override
    public boolean evicts() {
        return filter.evicts();
    }

    /** Told at once, since the inspection that must look for the table may begin before the sink is drained. */
    @Override
    public void tableSeen(TableName table) {
        filter.tableSeen(table);
    }

    @Override
    public void touched(KeyHash key, boolean mayBeNew) {
        sink.add(() -> filter.touched(key, mayBeNew));
    }

    @Override
    public void inserted(TableName table, byte @Nullable [] stored) {
        sink.add(() -> filter.inserted(table, stored), stored == null ? 0 : stored.length);
    }

    @Override
    public void rowsChanged(String reason) {
        sink.add(() -> filter.rowsChanged(reason));
    }

    @Override
    public void missed(String reason) {
        sink.add(() -> filter.missed(reason));
    }

    @Override
    public void restarted() {
        sink.add(filter::restarted);
    }

    @Override
    public void redefined(String reason) {
        sink.add(() -> filter.redefined(reason));
    }

    @Override
    public void uncertain(String reason) {
        sink.add(() -> filter.uncertain(reason));
    }

    @Override
    public void certain() {
        sink.add(filter::certain);
    }

    @Override
    public void inspected(InspectionResult tables) {
        sink.add(() -> filter.inspected(tables));
    }
}
