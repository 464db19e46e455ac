package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.dependents.ChildSearch;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.dispatch.SchemaTracker.Fit;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.RowLayout;
import io.bloomgate.daemon.source.schema.TableSchema;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows one filter's foreign keys. A cascade has no row events, so the children of each deleted parent are
 * {@linkplain ChildSearch searched for} off the stream's thread. Whatever cannot be searched voids the entries.
 */
public final class Cascading {
    private final Subscription subscription;
    private final RecentRows.Shared memory;
    private final RecentRows recent;
    private final List<LinkedRow> deleted = new ArrayList<>();

    private @Nullable FilterSchema inspection;

    // The places before the first delete that waits, and before the first that is being searched.
    private @Nullable Checkpoint beforeWaiting;
    private @Nullable Checkpoint beforeSearched;

    /** A search names columns, which DDL up to its end may have renamed. The stream has yet to pass these ends. */
    private final Deque<Ended> unconfirmed = new ArrayDeque<>();

    private record Ended(Checkpoint before, BinlogPosition at) {}

    private long waitingBytes;
    private long searchedBytes;

    // How many rows have gained a parent in the transaction that began there.
    private @Nullable Checkpoint transactionStart;
    private int newChildren;

    Cascading(Subscription subscription, RecentRows.Shared shared) {
        this.subscription = subscription;
        this.memory = shared;
        this.recent = new RecentRows(shared);
    }

    void use(@Nullable FilterSchema next) {
        if (inspection == null
                || next == null
                || !inspection
                        .foreignKeys()
                        .identities()
                        .equals(next.foreignKeys().identities())) {
            recent.forget();
            if (!deleted.isEmpty()) {
                giveUp("its foreign keys have changed");
            }
        }
        inspection = next;
    }

    boolean needsSnapshots() {
        return inspection != null
                && inspection.foreignKeys().cascadesDeletes()
                && subscription.changes().evicts();
    }

    @Nullable
    public Checkpoint heldAt() {
        while (!unconfirmed.isEmpty()
                && !subscription
                        .passed()
                        .position()
                        .isBefore(unconfirmed.element().at())) {
            unconfirmed.remove();
        }
        return unconfirmed.isEmpty()
                ? Subscription.earlier(beforeSearched, beforeWaiting)
                : unconfirmed.element().before();
    }

    /** DDL may have given the names that a search uses to other columns, or other tables. */
    void onRelinked(TableName table) {
        if (heldAt() != null) {
            giveUp("DDL changed " + table + " just after a delete had cascaded");
        }
        recent.forget();
    }

    void forgetRecentRows() {
        recent.forget();
    }

    void dropRowsBefore(long time) {
        recent.dropBefore(time);
    }

    boolean hasDeletesWaiting() {
        return beforeWaiting != null;
    }

    /** For the deletes that wait, if any do. {@link #searchEnded} must follow. */
    @Nullable
    ChildSearch takeSearch() {
        if (inspection == null || beforeWaiting == null) {
            return null;
        }
        ChildSearch search = new ChildSearch(
                inspection, List.copyOf(deleted), beforeWaiting.position(), recent.all(), recent.completeSince());
        beforeSearched = beforeWaiting;
        searchedBytes = waitingBytes;
        waitingBytes = 0;
        beforeWaiting = null;
        deleted.clear();
        return search;
    }

    /** {@code at}: the binlog's end afterwards; null if the entries were voided instead. */
    public void searchEnded(@Nullable BinlogPosition at) {
        if (at != null && beforeSearched != null) {
            unconfirmed.add(new Ended(beforeSearched, at));
        }
        beforeSearched = null;
        memory.releaseForDeleted(searchedBytes);
    }

    /** What must read the rows of this event. What no reader could tell has been reported. */
    List<RowEvent.Reader> readersOf(TableRows rows) {
        if (inspection == null) {
            return List.of();
        }
        ForeignKeyGraph keys = inspection.foreignKeys();
        List<CascadingForeignKey> down = keys.from(rows.name());
        boolean isChild = keys.into(rows.name()).stream().anyMatch(cascade -> cascade.onDelete() != Action.NONE);
        if (down.isEmpty() && !isChild) {
            return List.of();
        }
        int width = down.isEmpty()
                ? inspection.anyTable(rows.name()).map(TableSchema::width).orElse(0)
                : down.get(0).layout().columns();
        Fit fit = subscription
                .schemaTracker()
                .fitOfLinks(rows.name(), rows.formats().size(), width);
        Event event = new Event(rows, keys, fit, rows.formats().size() == width);

        List<RowEvent.Reader> readers = new ArrayList<>();
        RowEvent.Change change = rows.event().change();
        if (change == RowEvent.Change.UPDATE) {
            down.stream()
                    .filter(cascade -> cascade.onUpdate() != Action.NONE)
                    .forEach(cascade -> event.watchUpdates(cascade, readers));
        }
        if (subscription.changes().evicts()) {
            down.stream()
                    .filter(cascade -> cascade.onDelete() != Action.NONE)
                    .findFirst()
                    .ifPresent(cascade -> event.watchDeletes(cascade.layout(), readers));
            if (isChild && change != RowEvent.Change.DELETE) {
                event.watchNewChildren(readers);
            }
        }
        return readers;
    }

    /** False if the row has not been taken, and the entries were voided instead. */
    private boolean onDelete(LinkedRow row) {
        if (deleted.size() >= ChildSearch.MAX_ROWS || !memory.reserveForDeleted(row.heapBytes())) {
            giveUp("too many rows of " + row.table() + " were deleted at once");
            return false;
        }
        deleted.add(row);
        waitingBytes += row.heapBytes();
        beforeWaiting = beforeWaiting == null ? subscription.passed() : beforeWaiting;
        return true;
    }

    private void giveUp(String reason) {
        deleted.clear();
        beforeWaiting = null;
        memory.releaseForDeleted(waitingBytes);
        waitingBytes = 0;
        subscription.voidEntries(reason);
    }

    /** One row event of a parent or a child. */
    private final class Event {
        private final TableRows rows;
        private final ForeignKeyGraph keys;
        private final Fit fit;
        private final boolean hasInspectedWidth;
        private final List<LinkColumn> linked;

        /** Whether each linked column is in the rows, and in its inspected place. */
        private final boolean isReadable;

        private boolean hasReported;
        private boolean hasGivenUp;

        Event(TableRows rows, ForeignKeyGraph keys, Fit fit, boolean hasInspectedWidth) {
            this.rows = rows;
            this.keys = keys;
            this.fit = fit;
            this.hasInspectedWidth = hasInspectedWidth;
            this.linked = keys.linkedColumns(rows.name());
            this.isReadable = fit == Fit.IN_PLACE
                    && rows.event().hasAllColumns()
                    && linked.stream().allMatch(column -> column.reader() == null || placesOf(column).length == 1);
        }

        private int[] placesOf(LinkColumn column) {
            KeyColumn reader = column.reader();
            if (reader != null) {
                return rows.placesOf(reader, fit);
            }
            int width = rows.formats().size();
            return fit == Fit.IN_PLACE && column.index() < width
                    ? new int[] {column.index()}
                    : IntStream.range(0, width).toArray();
        }

        void watchUpdates(CascadingForeignKey cascade, List<RowEvent.Reader> readers) {
            if (!rows.event().hasAllColumns()
                    || cascade.referenced().stream().anyMatch(column -> placesOf(column).length == 0)) {
                onUpdate(cascade);
                return;
            }
            int[] places = cascade.referenced().stream()
                    .flatMapToInt(column -> IntStream.of(placesOf(column)))
                    .toArray();
            SchemaRefresh refresh = subscription.schemaTracker().refresh();
            if (refresh != null && refresh.willTellPlacesIn(rows.name())) {
                readers.add((before, after) -> IntStream.of(places)
                        .filter(place -> differ(before, after, place))
                        .forEach(place -> subscription
                                .schemaTracker()
                                .onChangeAmidMove(rows.name(), place, keys.changesKeys(cascade))));
                return;
            }
            readers.add(new RowEvent.Reader() {
                private boolean hasCascaded;

                @Override
                public void read(@Nullable Row before, @Nullable Row after) {
                    if (!hasCascaded && differ(before, after, places)) {
                        hasCascaded = true;
                        onUpdate(cascade);
                    }
                }
            });
        }

        private void onUpdate(CascadingForeignKey cascade) {
            String reason = "an update of " + rows.name() + " cascaded through a foreign key";
            if (keys.changesKeys(cascade)) {
                subscription.miss(reason);
            } else {
                subscription.voidEntries(reason);
            }
            forgetAlsoAtCommit();
        }

        /** A delete from a system-versioned table is logged as an update that ends the row's time. */
        void watchDeletes(RowLayout layout, List<RowEvent.Reader> readers) {
            RowEvent.Change change = rows.event().change();
            boolean mayEndTime =
                    change == RowEvent.Change.UPDATE && layout.rowEnd().isPresent();
            if (change != RowEvent.Change.DELETE && !mayEndTime) {
                return;
            }
            String reason = "a delete from " + rows.name() + " cascaded through a foreign key";
            if (!isReadable
                    || (mayEndTime && !hasInspectedWidth)
                    || subscription.schemaTracker().isRelinking()) {
                subscription.voidEntries(reason + ", amid DDL or in a partial row");
                return;
            }
            int[] rowEnd = layout.rowEnd().stream().toArray();
            readers.add((before, after) -> {
                if (!hasGivenUp && before != null && (after == null || differ(before, after, rowEnd))) {
                    hasGivenUp = !onDelete(LinkedRow.of(rows.name(), linked, before));
                    if (!hasReported) {
                        hasReported = true;
                        // By then no snapshot is old enough.
                        subscription.voidEntriesAtXaCommit(reason + " in an XA transaction");
                    }
                }
            });
        }

        void watchNewChildren(List<RowEvent.Reader> readers) {
            if (!subscription.passed().equals(transactionStart)) {
                transactionStart = subscription.passed();
                newChildren = 0;
            }
            // Remembering all of a bulk load would slow the stream, and they would hardly fit.
            if (!isReadable || newChildren > ChildSearch.MAX_ROWS) {
                forgetAlsoAtCommit();
                return;
            }
            int[] places = linked.stream().mapToInt(LinkColumn::index).toArray();
            readers.add((before, after) -> {
                if (after != null && (before == null || differ(before, after, places))) {
                    LinkedRow row = LinkedRow.of(rows.name(), linked, after);
                    recent.add(row);
                    newChildren++;
                    subscription.xa().repeatAtCommit(() -> recent.add(row));
                }
            });
        }

        private void forgetAlsoAtCommit() {
            recent.forget();
            subscription.xa().repeatAtCommit(recent::forget);
        }
    }

    private static boolean differ(@Nullable Row before, @Nullable Row after, int... places) {
        for (int place : places) {
            if (before != null && after != null && !after.isSameIn(place, before)) {
                return true;
            }
        }
        return false;
    }
}
