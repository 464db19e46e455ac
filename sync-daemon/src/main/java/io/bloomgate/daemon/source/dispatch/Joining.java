package io.bloomgate.daemon.source.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dependents.JoinSearch;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.format.KeyHash;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows one filter's joins. Where a changed row names the key, that is evicted at once. Any other is
 * {@linkplain JoinSearch looked up} off the stream's thread, and the filter's checkpoint stays before it meanwhile.
 *
 * <p>A look-up sees the tables as they are when it runs, and so misses a link that a later change has cut. That change
 * evicts the key in its stead, perhaps after a look-up of its own, which is one step shorter. So a look-up counts as
 * done only when all shorter ones are, up to where the binlog stood as it ended.
 */
public final class Joining {
    private static final int MAX_ENDED = 64;
    private static final long MAX_WAITING_BYTES = 16 << 20;

    private record Ended(Checkpoint before, BinlogPosition at) {}

    private final Subscription subscription;
    private final boolean isOnlyServer;
    private final Deque<Ended> unconfirmed = new ArrayDeque<>();
    private @Nullable FilterSchema inspection;
    private int mostLookUps;
    private @Nullable JoinSearch waiting;
    private long waitingBytes;

    // The places before the first change that waits, and before the first that is being looked up.
    private @Nullable Checkpoint beforeWaiting;
    private @Nullable Checkpoint beforeSearched;

    Joining(Subscription subscription, boolean isOnlyServer) {
        this.subscription = subscription;
        this.isOnlyServer = isOnlyServer;
    }

    /** A search goes by one inspection, so what waits is given up with it. */
    void use(@Nullable FilterSchema next) {
        if (beforeWaiting != null) {
            giveUp("its tables were inspected anew while changes to its joined tables waited to be looked up");
        }
        waiting = null;
        inspection = next;
        mostLookUps = Math.max(mostLookUps, next == null ? 0 : next.joins().lookUps());
    }

    /** Null if the rows cannot be read, and the entries have been voided instead; or if this daemon evicts nothing. */
    @Nullable
    JoinedRows readerOf(TableRows rows) {
        if (!subscription.changes().evicts()) {
            return null;
        }
        TableSchema table =
                inspection == null ? null : inspection.joins().tables().get(rows.name());
        if (inspection == null || table == null) {
            subscription.schemaTracker().startRefresh();
            subscription.voidEntries("the joined table " + rows.name() + " was written, and had not been inspected");
            return null;
        }
        SchemaTracker.Fit fit =
                subscription.schemaTracker().fit(rows.name(), rows.formats().size(), table.width());
        List<LinkColumn> linked = inspection.foreignKeys().linkedColumns(rows.name());
        if (fit != SchemaTracker.Fit.IN_PLACE
                || subscription.schemaTracker().isRelinking()
                || !rows.event().hasAllColumns()
                || linked.stream()
                        .map(LinkColumn::reader)
                        .anyMatch(reader -> reader != null && rows.placesOf(reader, fit).length == 0)) {
            subscription.voidEntries("the joined table " + rows.name() + " was written amid DDL, or in a partial row");
            return null;
        }
        return new JoinedRows(subscription, rows.name(), linked, table.ignored());
    }

    /** {@code before}: a place in the binlog before the change. */
    public void onChanged(LinkedRow row, Checkpoint before) throws InterruptedException {
        FilterSchema current = inspection;
        if (current == null
                || row.cells().size()
                        != current.foreignKeys().linkedColumns(row.table()).size()) {
            giveUp("DDL changed the joined table " + row.table() + " just after one of its rows");
            return;
        }
        JoinSearch search = waiting == null ? new JoinSearch(current) : waiting;
        waiting = search;
        int waitedBefore = search.size();
        for (JoinStep join : current.joins().from(row.table())) {
            if (join.keyAt() == null && !isOnlyServer) {
                subscription
                        .changes()
                        .rowsChanged("a change to " + row.table() + " may reach rows on any of the servers");
                return;
            }
            KeyHash key = search.follow(join, row).orElse(null);
            if (key != null) {
                subscription.changes().touched(key, false);
            }
        }
        if (search.size() > waitedBefore) {
            beforeWaiting = Subscription.earlier(beforeWaiting, before);
            waitingBytes += row.heapBytes();
        }
        if (search.size() > JoinSearch.MAX_ROWS || waitingBytes > MAX_WAITING_BYTES) {
            giveUp("too many rows of the joined table " + row.table() + " were changed at once");
        }
    }

    private void giveUp(String reason) {
        waiting = null;
        beforeWaiting = null;
        waitingBytes = 0;
        subscription.changes().rowsChanged(reason);
    }

    boolean hasChangesWaiting() {
        return beforeWaiting != null;
    }

    /** For the changes that wait, if any do. {@link #searchEnded} must follow. */
    @Nullable
    JoinSearch takeSearch() {
        JoinSearch search = beforeWaiting == null ? null : waiting;
        if (search != null) {
            beforeSearched = beforeWaiting;
            beforeWaiting = null;
            waiting = null;
            waitingBytes = 0;
        }
        return search;
    }

    /** {@code at}: the binlog's end afterwards; null if the entries were voided instead. */
    public void searchEnded(@Nullable BinlogPosition at) {
        Checkpoint before = beforeSearched;
        if (unconfirmed.size() == MAX_ENDED && at != null) {
            before = Subscription.earlier(before, unconfirmed.removeLast().before());
        }
        if (at != null && before != null) {
            unconfirmed.add(new Ended(before, at));
        }
        beforeSearched = null;
    }

    /** {@code byCascades}: where the checkpoint stays for those, which cut links with no row event. */
    @Nullable
    Checkpoint heldAt(@Nullable Checkpoint byCascades) {
        Checkpoint held = byCascades;
        for (int lookUps = 1; lookUps <= mostLookUps; lookUps++) {
            BinlogPosition shorterOnesDone =
                    requireNonNullElse(held, subscription.passed()).position();
            if (lookUps == mostLookUps) {
                unconfirmed.removeIf(ended -> !shorterOnesDone.isBefore(ended.at()));
            }
            held = Subscription.earlier(held, Subscription.earlier(beforeSearched, beforeWaiting));
            for (Ended ended : unconfirmed) {
                held = shorterOnesDone.isBefore(ended.at()) ? Subscription.earlier(held, ended.before()) : held;
            }
        }
        return held;
    }
}
