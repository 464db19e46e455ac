package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.KeysSinceScan;
import java.util.ArrayList;
import java.util.List;

/**
 * Stands in for one filter on the dispatcher's side of the {@link ChangeSink}. Each call becomes a change that the
 * filter is given later, so to the filter the sink looks like a stream that lags a little more.
 */
public final class QueuedListener implements ChangeListener {
    private static final int MAX_GATHERED_BYTES = 32 << 10;

    private final ChangeListener filter;
    private final Checkpoint from;
    private final ChangeSink sink;
    private boolean isLive;
    private List<ChangedKey> gathered = new ArrayList<>();
    private int gatheredBytes;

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
        add(() -> filter.reached(checkpoint));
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
    public void touched(List<ChangedKey> keys) {
        keys.forEach(this::touched);
    }

    /** Keys are gathered until the next call of another kind, since the locks on their way cost more than they do. */
    void touched(ChangedKey key) {
        gathered.add(key);
        KeysSinceScan.Row row = key.stored();
        gatheredBytes += ChangeSink.CHANGE_BYTES + (row == null ? 0 : row.stored().length);
        if (gatheredBytes >= MAX_GATHERED_BYTES) {
            addGathered();
        }
    }

    private void addGathered() {
        if (!gathered.isEmpty()) {
            List<ChangedKey> keys = gathered;
            int bytes = gatheredBytes;
            gathered = new ArrayList<>();
            gatheredBytes = 0;
            sink.add(() -> filter.touched(keys), bytes - ChangeSink.CHANGE_BYTES);
        }
    }

    private void add(FilterStep change) {
        addGathered();
        sink.add(change);
    }

    @Override
    public void rowsChanged(String reason) {
        add(() -> filter.rowsChanged(reason));
    }

    @Override
    public void missed(String reason) {
        add(() -> filter.missed(reason));
    }

    @Override
    public void restarted() {
        add(filter::restarted);
    }

    @Override
    public void redefined(String reason) {
        add(() -> filter.redefined(reason));
    }

    @Override
    public void uncertain(String reason) {
        add(() -> filter.uncertain(reason));
    }

    @Override
    public void certain() {
        add(filter::certain);
    }

    @Override
    public void inspected(InspectionResult tables) {
        add(() -> filter.inspected(tables));
    }
}
