package io.bloomgate.daemon.source.dispatch;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.LinkGraph;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.dispatch.SchemaTracker.Fit;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.RowLayout;
import io.bloomgate.daemon.source.schema.TableSchema;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides what one row event means for one filter's joins and foreign keys, and makes the readers that pass its rows to
 * the {@link DependentsQueue}. Where the rows cannot be read, it tells the filter so instead.
 */
final class LinkedRowReaders {
    private final Subscription subscription;
    private final DependentsQueue queue;
    private final LinkGraph graph;
    private final ForeignKeyGraph foreignKeys;
    private final TableRows rows;
    private final List<LinkColumn> linked;
    private final List<RowEvent.Reader> readers;

    private LinkedRowReaders(
            Subscription subscription, LinkGraph graph, TableRows rows, List<RowEvent.Reader> readers) {
        this.subscription = subscription;
        this.queue = subscription.dependents();
        this.graph = graph;
        this.foreignKeys = graph.schema().foreignKeys();
        this.rows = rows;
        this.linked = graph.linkedColumns(rows.name());
        this.readers = readers;
    }

    /**
     * Adds the readers that this event needs, and returns whether one of them compares all cells, large ones too.
     *
     * @param isJoined whether the filter's settings name the table in a join
     */
    static boolean addTo(List<RowEvent.Reader> readers, Subscription subscription, TableRows rows, boolean isJoined) {
        LinkGraph graph = subscription.dependents().graph();
        LinkedRowReaders event = graph == null ? null : new LinkedRowReaders(subscription, graph, rows, readers);
        if (event != null) {
            event.followForeignKeys();
        }
        if (!isJoined || !subscription.changes().evicts()) {
            return false;
        }
        TableSchema table =
                graph == null ? null : graph.schema().joins().tables().get(rows.name());
        if (event == null || table == null) {
            subscription.schemaTracker().startRefresh();
            subscription.clearEntries("the joined table " + rows.name() + " was written, and had not been inspected");
            return false;
        }
        event.followJoins(table);
        return !table.ignored().isEmpty();
    }

    /** An update counts under the old and the new values of the joined columns. */
    private void followJoins(TableSchema table) {
        Fit fit = subscription.schemaTracker().fit(rows.name(), rows.formats().size(), table.width());
        if (!isReadable(fit) || subscription.schemaTracker().isRelinking()) {
            subscription.clearEntries("the joined table " + rows.name() + " was written amid DDL, or in a partial row");
            return;
        }
        List<Link> joins = graph.joinsFrom(rows.name());
        readers.add((before, after) -> {
            boolean isIgnored = before != null
                    && after != null
                    && !table.ignored().isEmpty()
                    && after.differsOnlyIn(table.ignored(), before);
            LinkedRow was = before == null || isIgnored ? null : linkedRow(before);
            LinkedRow is = after == null || isIgnored ? null : linkedRow(after);
            if (was != null) {
                followNowAndAtXaCommit(was, joins);
            }
            if (is != null && !is.equals(was)) {
                followNowAndAtXaCommit(is, joins);
            }
        });
    }

    private void followNowAndAtXaCommit(LinkedRow row, List<Link> joins) throws InterruptedException {
        queue.follow(row, joins, graph);
        subscription.xa().repeatAtCommit(() -> queue.follow(row, joins, graph));
    }

    private void followForeignKeys() {
        List<CascadingForeignKey> toChildren = foreignKeys.from(rows.name());
        boolean isChild = foreignKeys.into(rows.name()).stream().anyMatch(key -> key.onDelete() != Action.NONE);
        if (toChildren.isEmpty() && !isChild) {
            return;
        }
        int width = toChildren.isEmpty()
                ? graph.schema().anyTable(rows.name()).map(TableSchema::width).orElse(0)
                : toChildren.get(0).layout().columns();
        Fit fit = subscription
                .schemaTracker()
                .fitOfLinks(rows.name(), rows.formats().size(), width);
        RowEvent.Change change = rows.event().change();
        for (CascadingForeignKey foreignKey : toChildren) {
            if (change == RowEvent.Change.UPDATE && foreignKey.onUpdate() != Action.NONE) {
                followUpdates(foreignKey, fit);
            }
        }
        if (subscription.changes().evicts() && !graph.cascadesFrom(rows.name()).isEmpty()) {
            followDeletes(toChildren.get(0).layout(), fit);
        }
        if (subscription.changes().evicts() && isChild && change != RowEvent.Change.DELETE) {
            rememberNewChildren(fit);
        }
    }

    /** The children of an updated parent are not looked up. If a referenced column has changed, all entries go. */
    private void followUpdates(CascadingForeignKey foreignKey, Fit fit) {
        List<int[]> candidates = Lists.transform(foreignKey.referenced(), column -> placesOf(column, fit));
        if (!rows.event().hasAllColumns() || candidates.stream().anyMatch(each -> each.length == 0)) {
            onCascadedUpdate(foreignKey);
            return;
        }
        int[] places = candidates.stream().flatMapToInt(IntStream::of).toArray();
        SchemaRefresh refresh = subscription.schemaTracker().refresh();
        if (refresh != null && refresh.willShowLayoutOf(rows.name())) {
            readers.add((before, after) -> IntStream.of(places)
                    .filter(place -> differ(before, after, place))
                    .forEach(place -> subscription
                            .schemaTracker()
                            .onChangeAmidMove(rows.name(), place, foreignKeys.changesKeys(foreignKey))));
            return;
        }
        AtomicBoolean isReported = new AtomicBoolean();
        readers.add((before, after) -> {
            if (differ(before, after, places) && !isReported.getAndSet(true)) {
                onCascadedUpdate(foreignKey);
            }
        });
    }

    private void onCascadedUpdate(CascadingForeignKey foreignKey) {
        String reason = "an update of " + rows.name() + " cascaded through a foreign key";
        if (foreignKeys.changesKeys(foreignKey)) {
            subscription.miss(reason);
        } else {
            subscription.clearEntries(reason);
        }
        forgetRecentRows();
    }

    /** A delete from a system-versioned table is logged as an update that ends the row's time. */
    private void followDeletes(RowLayout layout, Fit fit) {
        RowEvent.Change change = rows.event().change();
        boolean mayEndTime = change == RowEvent.Change.UPDATE && layout.rowEnd().isPresent();
        if (change != RowEvent.Change.DELETE && !mayEndTime) {
            return;
        }
        String reason = "a delete from " + rows.name() + " cascaded through a foreign key";
        if (!isReadable(fit)
                || (mayEndTime && rows.formats().size() != layout.columns())
                || subscription.schemaTracker().isRelinking()) {
            subscription.clearEntries(reason + ", amid DDL or in a partial row");
            return;
        }
        int[] rowEnd = layout.rowEnd().stream().toArray();
        String reasonInXa = reason + " in an XA transaction";
        readers.add((before, after) -> {
            if (before != null && (after == null || differ(before, after, rowEnd))) {
                queue.follow(linkedRow(before), graph.cascadesFrom(rows.name()), graph);
                // By the commit, no snapshot is old enough.
                subscription.clearEntriesAtXaCommit(reasonInXa);
            }
        });
    }

    private void rememberNewChildren(Fit fit) {
        RecentRows recent = queue.recentRows();
        Checkpoint transaction = subscription.passed();
        // Remembering all of a bulk load would slow the stream, and the rows would hardly fit.
        if (!isReadable(fit) || recent.countAddedIn(transaction) > DependentSearch.MAX_ROWS) {
            forgetRecentRows();
            return;
        }
        int[] places = linked.stream().mapToInt(LinkColumn::index).toArray();
        readers.add((before, after) -> {
            if (after != null && (before == null || differ(before, after, places))) {
                LinkedRow row = linkedRow(after);
                recent.add(row);
                subscription.xa().repeatAtCommit(() -> recent.add(row));
            }
        });
    }

    private void forgetRecentRows() {
        queue.recentRows().forget();
        subscription.xa().repeatAtCommit(queue.recentRows()::forget);
    }

    private LinkedRow linkedRow(Row row) {
        return LinkedRow.of(rows.name(), linked, row);
    }

    /** Whether the rows hold each column of a join or foreign key, at the index where the last inspection found it. */
    private boolean isReadable(Fit fit) {
        return fit == Fit.IN_PLACE
                && rows.event().hasAllColumns()
                && linked.stream().allMatch(column -> column.reader() == null || placesOf(column, fit).length == 1);
    }

    /** The places in a row that may hold the column: one, unless DDL may have moved it. */
    private int[] placesOf(LinkColumn column, Fit fit) {
        KeyColumn reader = column.reader();
        if (reader != null) {
            return rows.possibleIndexes(reader, fit);
        }
        int width = rows.formats().size();
        return fit == Fit.IN_PLACE && column.index() < width
                ? new int[] {column.index()}
                : IntStream.range(0, width).toArray();
    }

    private static boolean differ(@Nullable Row before, @Nullable Row after, int... places) {
        return before != null && after != null && !after.isSameIn(places, before);
    }
}
