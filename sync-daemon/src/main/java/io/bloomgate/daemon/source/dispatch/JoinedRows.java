package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.schema.LinkColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gives one filter's {@link Joining} the rows of one event on a joined table. */
final class JoinedRows implements RowEvent.Reader {
    private final Subscription subscription;
    private final TableName name;
    private final List<LinkColumn> linked;
    private final List<Integer> ignored;

    /** The columns must be in their inspected places. */
    JoinedRows(Subscription subscription, TableName name, List<LinkColumn> linked, List<Integer> ignored) {
        this.subscription = subscription;
        this.name = name;
        this.linked = linked;
        this.ignored = ignored;
    }

    boolean comparesAllCells() {
        return !ignored.isEmpty();
    }

    @Override
    public void read(@Nullable Row before, @Nullable Row after) throws InterruptedException {
        if (before != null && after != null && comparesAllCells() && after.differsOnlyIn(ignored, before)) {
            return;
        }
        LinkedRow was = before == null ? null : LinkedRow.of(name, linked, before);
        LinkedRow is = after == null ? null : LinkedRow.of(name, linked, after);
        if (was != null) {
            pass(was);
        }
        if (is != null && !is.equals(was)) {
            pass(is);
        }
    }

    private void pass(LinkedRow row) throws InterruptedException {
        FilterStep step = () -> subscription.joining().onChanged(row, subscription.passed());
        step.run();
        subscription.xa().repeatAtCommit(step);
    }
}
