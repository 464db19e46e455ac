package io.bloomgate.daemon.source;

import static java.util.Objects.requireNonNullElse;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.cascade.JoinSearch;
import io.bloomgate.daemon.source.cascade.LinkedRow;
import io.bloomgate.daemon.source.inspect.Inspection;
import io.bloomgate.daemon.source.inspect.Join;
import io.bloomgate.daemon.source.inspect.LinkColumn;
import io.bloomgate.daemon.source.inspect.Table;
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
final class Joining {
    private static final int MAX_ENDED = 64;
    private static final long MAX_WAITING_BYTES = 16 << 20;

    private record Ended(Checkpoint before, BinlogPosition at) {}

    private final Watch watch;
    private final boolean isOnlyServer;
    private final Deque<Ended> unconfirmed = new ArrayDeque<>();
    private @Nullable Inspection inspection;
    private int mostLookUps;
    private @Nullable JoinSearch waiting;
    private long waitingBytes;

    // The places before the first change that waits, and before the first that is being looked up.
    private @Nullable Checkpoint beforeWaiting;
    private @Nullable Checkpoint beforeSearched;

    Joining(Watch watch, boolean isOnlyServer) {
        this.watch = watch;
        this.isOnlyServer = isOnlyServer;
    }

    /** A search goes by one inspection, so what waits is given up with it. */
    void use(@Nullable Inspection next) {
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
        if (!watch.changes().evicts()) {
            return null;
        }
        Table table = inspection == null ? null : inspection.joins().tables().get(rows.name());
        if (inspection == null || table == null) {
            watch.definitions().openReview();
            watch.voidEntries("the joined table " + rows.name() + " was written, and had not been inspected");
            return null;
        }
        Definitions.Fit fit =
                watch.definitions().fit(rows.name(), rows.formats().size(), table.width());
        List<LinkColumn> linked = inspection.foreignKeys().linkedColumns(rows.name());
        if (fit != Definitions.Fit.IN_PLACE
                || watch.definitions().isRelinking()
                || !rows.event().hasAllColumns()
                || linked.stream()
                        .map(LinkColumn::reader)
                        .anyMatch(reader -> reader != null && rows.placesOf(reader, fit).length == 0)) {
            watch.voidEntries("the joined table " + rows.name() + " was written amid DDL, or in a partial row");
            return null;
        }
        return new JoinedRows(watch, rows.name(), linked, table.ignored());
    }

    /** {@code before}: a place in the binlog before the change. */
    void onChanged(LinkedRow row, Checkpoint before) throws InterruptedException {
        Inspection current = inspection;
        if (current == null
                || row.cells().size()
                        != current.foreignKeys().linkedColumns(row.table()).size()) {
            giveUp("DDL changed the joined table " + row.table() + " just after one of its rows");
            return;
        }
        JoinSearch search = waiting == null ? new JoinSearch(current) : waiting;
        waiting = search;
        int waitedBefore = search.size();
        for (Join join : current.joins().from(row.table())) {
            if (join.keyAt() == null && !isOnlyServer) {
                watch.changes().rowsChanged("a change to " + row.table() + " may reach rows on any of the servers");
                return;
            }
            KeyHash key = search.follow(join, row).orElse(null);
            if (key != null) {
                watch.changes().touched(key, false);
            }
        }
        if (search.size() > waitedBefore) {
            beforeWaiting = Watch.earlier(beforeWaiting, before);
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
        watch.changes().rowsChanged(reason);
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
    void searchEnded(@Nullable BinlogPosition at) {
        Checkpoint before = beforeSearched;
        if (unconfirmed.size() == MAX_ENDED && at != null) {
            before = Watch.earlier(before, unconfirmed.removeLast().before());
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
                    requireNonNullElse(held, watch.passed()).position();
            if (lookUps == mostLookUps) {
                unconfirmed.removeIf(ended -> !shorterOnesDone.isBefore(ended.at()));
            }
            held = Watch.earlier(held, Watch.earlier(beforeSearched, beforeWaiting));
            for (Ended ended : unconfirmed) {
                held = shorterOnesDone.isBefore(ended.at()) ? Watch.earlier(held, ended.before()) : held;
            }
        }
        return held;
    }
}
