package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.Column;
import io.bloomgate.daemon.source.schema.FilterSchema;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Covers the time from DDL on a filter's tables until a new inspection matches the stream, usually some milliseconds.
 *
 * <p>The stream does not wait for the inspection, which runs on another thread. Meanwhile this object records the DDL
 * and the kinds of row changes that go by. An inspection matches once the stream has passed its end, provided that no
 * relevant DDL came after it began. Otherwise another is requested.
 *
 * <p>{@link #judge} then compares the old and the new inspection with what was recorded. It looks for a column whose
 * new type changed its values, a new table with another type of key, and a cascade that fired before its foreign key
 * was known.
 */
public final class SchemaRefresh {
    /** The most tables that are recorded by name. Beyond this, every table is assumed to have changed. */
    private static final int MAX_TABLES = 10_000;

    private record RedefinedColumn(TableName table, String column) {}

    private final Checkpoint heldAt;

    /** Where the last DDL on each table ended, whether or not the filter depends on that table so far. */
    private final Map<TableName, BinlogPosition> ddl = new HashMap<>();

    private final Set<TableName> moved = new HashSet<>();
    private final Set<TableName> created = new HashSet<>();
    private final Set<TableName> dropped = new HashSet<>();
    private final Set<TableName> updated = new HashSet<>();
    private final Set<TableName> deletedFrom = new HashSet<>();
    private final Set<TableName> changedInUnknownWays = new HashSet<>();
    private final Set<TableName> newlyLinked = new HashSet<>();

    /**
     * For each parent whose columns have moved: the indexes of the cells that updates have changed, and that a foreign
     * key may refer to.
     */
    private final Map<TableName, BitSet> changedCells = new HashMap<>();

    /** For each column that DDL has redefined: true if a change to its values could change a key. */
    private final Map<RedefinedColumn, Boolean> redefined = new HashMap<>();

    private @Nullable BinlogPosition ddlOnAnyTable;
    private boolean anyTableChanged;
    private boolean isUncertain;
    private boolean isRelinking;
    private boolean needsInspection = true;
    private @Nullable InspectionResult offered;

    SchemaRefresh(Checkpoint heldAt) {
        this.heldAt = heldAt;
    }

    Checkpoint heldAt() {
        return heldAt;
    }

    /** Returns true once for each inspection that must be run and {@linkplain #offer offered}. */
    boolean takeNeedOfInspection() {
        boolean needed = needsInspection;
        needsInspection = false;
        return needed;
    }

    public void offer(InspectionResult found) {
        offered = found;
    }

    /**
     * Returns the offered inspection if it matches the stream, and otherwise null. If relevant DDL came after it began,
     * another is requested.
     *
     * @param isOwn tests whether the filter's settings name a table, as its own or in a join
     */
    @Nullable
    InspectionResult takeIfCurrent(BinlogPosition passed, Predicate<TableName> isOwn) {
        InspectionResult found = offered;
        if (found == null || passed.isBefore(found.ended())) {
            return null;
        }
        offered = null;
        FilterSchema next = found.inspection();
        // A refusal does not say which parents were inspected, so DDL on any table may have outdated it.
        Predicate<TableName> matters =
                next == null ? any -> true : isOwn.or(next.foreignKeys().parents()::contains);
        needsInspection = (ddlOnAnyTable != null && found.began().isBefore(ddlOnAnyTable))
                || ddl.entrySet().stream()
                        .anyMatch(last -> found.began().isBefore(last.getValue()) && matters.test(last.getKey()));
        return needsInspection ? null : found;
    }

    /** @param table null if the DDL may have been on any table */
    void noteDdl(@Nullable TableName table, BinlogPosition end) {
        if (table == null || (ddl.size() >= MAX_TABLES && !ddl.containsKey(table))) {
            ddlOnAnyTable = end;
        } else {
            ddl.put(table, end);
        }
    }

    /** Records changed rows of any table, since the new inspection may show that table to be a parent. */
    void noteRows(TableName table, RowEvent.Change change) {
        if (change != RowEvent.Change.INSERT && !anyTableChanged) {
            (change == RowEvent.Change.UPDATE ? updated : deletedFrom).add(table);
            anyTableChanged = updated.size() + deletedFrom.size() > MAX_TABLES;
        }
    }

    /** Records that any row of the table may have changed, or that it may have lost a foreign key. */
    void noteUnknownChange(TableName table) {
        anyTableChanged |= changedInUnknownWays.size() >= MAX_TABLES;
        if (!anyTableChanged) {
            changedInUnknownWays.add(table);
        }
    }

    void noteUnknownRows() {
        anyTableChanged = true;
    }

    /**
     * Records that columns have moved. Returns true if indexes were recorded before, which can then no longer be
     * matched to columns.
     */
    boolean noteMoved(TableName table) {
        moved.add(table);
        return changedCells.remove(table) != null;
    }

    /**
     * Returns true if the table's rows now have the layout that the next inspection will show, unless more DDL follows.
     */
    boolean willShowLayoutOf(TableName table) {
        return moved.contains(table) && !isRelinking;
    }

    void noteChangedCell(TableName table, int index) {
        changedCells.computeIfAbsent(table, unused -> new BitSet()).set(index);
    }

    void noteRelinking() {
        isRelinking = true;
    }

    boolean isRelinking() {
        return isRelinking;
    }

    void noteNew(TableName table) {
        created.add(table);
    }

    void noteDropped(TableName table) {
        dropped.add(table);
    }

    /** Records that DDL has redefined a column. Returns false if it had already been redefined during this refresh. */
    boolean noteRestated(TableName table, String column, boolean touchesKeys) {
        return redefined.put(new RedefinedColumn(table, column.toLowerCase(Locale.ROOT)), touchesKeys) == null;
    }

    void noteNewLinks(TableName child) {
        newlyLinked.add(child);
    }

    void noteUncertain() {
        isUncertain = true;
    }

    boolean hasSeenDdlOn(TableName table) {
        return ddl.containsKey(table);
    }

    boolean mayHaveMovedColumnsOf(TableName table) {
        return moved.contains(table) || created.contains(table) || dropped.contains(table);
    }

    boolean isNew(TableName table) {
        return created.contains(table);
    }

    boolean wasDropped(TableName table) {
        return dropped.contains(table);
    }

    boolean hasAnyNewLinks() {
        return !newlyLinked.isEmpty();
    }

    boolean hasNewLinks(TableName child) {
        return newlyLinked.contains(child);
    }

    /** Returns true if keys may have been missed, so that no fence may pass until the refresh has ended. */
    boolean isUncertain() {
        return isUncertain;
    }

    /**
     * Tells the subscription what it has missed during the refresh.
     *
     * @param before null if the stream began with no inspection
     */
    void judge(@Nullable FilterSchema before, FilterSchema after, Subscription subscription) {
        if (before != null) {
            checkNewTables(before, after, subscription);
            redefined.forEach((column, touchesKeys) -> {
                // A column that has only just been added is in no cached value.
                boolean isNew = !touchesKeys && columnIn(before, column).isEmpty();
                if (!isNew && !keepsValues(column, before, after)) {
                    report(
                            subscription,
                            touchesKeys,
                            "DDL changed the type of " + column.table() + "." + column.column());
                }
            });
        }
        followCascades(Stream.concat(Stream.ofNullable(before), Stream.of(after))
                .flatMap(inspection -> inspection.foreignKeys().all().stream())
                .toList());
        if (before != null) {
            changedCells.forEach((parent, cells) -> checkUpdates(parent, cells, before, after, subscription));
        }
        for (TableName parent : after.foreignKeys().missingParents()) {
            if ((before == null || !newlyLinked.isEmpty()) && (mayBeUpdated(parent) || mayBeDeletedFrom(parent))) {
                report(subscription, isUncertain, parent + " was dropped before its foreign key had been inspected");
            }
        }
        Set<List<?>> known = before == null ? Set.of() : before.foreignKeys().identities();
        for (CascadingForeignKey cascade : after.foreignKeys().all()) {
            if (!known.contains(cascade.identity())) {
                checkNewCascade(cascade, after.foreignKeys().changesKeys(cascade), subscription);
            }
        }
    }

    private void checkNewTables(FilterSchema before, FilterSchema after, Subscription subscription) {
        // On a server that had none of the tables, no row has been read by an assumed key.
        List<?> assumed =
                before.tables().isEmpty() ? null : before.tables().get(0).key().decoding();
        after.byName().forEach((name, table) -> {
            if (created.contains(name)
                    && assumed != null
                    && !table.key().decoding().equals(assumed)) {
                subscription.miss("the new table " + name + " has another type of key than the others");
            } else if (!created.contains(name) && before.table(name).isEmpty()) {
                subscription.miss("the table " + name + " has appeared with no DDL in the binlog");
            }
        });
    }

    private static boolean keepsValues(RedefinedColumn redefined, FilterSchema before, FilterSchema after) {
        Optional<Column> was = columnIn(before, redefined);
        Optional<Column> is = columnIn(after, redefined);
        return was.isPresent() && is.isPresent() && was.get().keepsValuesAs(is.get());
    }

    private static Optional<Column> columnIn(FilterSchema inspection, RedefinedColumn redefined) {
        return inspection.table(redefined.table()).flatMap(table -> table.column(redefined.column()));
    }

    /**
     * Checks whether updates of a parent cascaded through its old foreign keys. One that has since been dropped is
     * assumed to have fired.
     */
    private static void checkUpdates(
            TableName parent, BitSet cells, FilterSchema before, FilterSchema after, Subscription subscription) {
        for (CascadingForeignKey was : before.foreignKeys().from(parent)) {
            boolean mayHaveCascaded = after.foreignKeys().from(parent).stream()
                    .filter(is -> is.identity().equals(was.identity()))
                    .findFirst()
                    .map(is -> is.referenced().stream().anyMatch(column -> cells.get(column.index())))
                    .orElse(true);
            if (was.onUpdate() != Action.NONE && mayHaveCascaded) {
                subscription.dependents().recentRows().forget();
                report(
                        subscription,
                        before.foreignKeys().changesKeys(was),
                        "an update of " + parent + " amid DDL may have cascaded");
            }
        }
    }

    /** Adds the tables that cascades may have changed. They have no row events, and may be parents themselves. */
    private void followCascades(List<CascadingForeignKey> cascades) {
        for (boolean grew = true; grew; ) {
            grew = false;
            for (CascadingForeignKey cascade : cascades) {
                if (firesOnUpdate(cascade) || (firesOnDelete(cascade) && cascade.onDelete() == Action.SET_NULL)) {
                    grew |= updated.add(cascade.child());
                }
                if (firesOnDelete(cascade) && cascade.onDelete() == Action.CASCADE) {
                    grew |= deletedFrom.add(cascade.child());
                }
            }
        }
    }

    private void checkNewCascade(CascadingForeignKey cascade, boolean changesKeys, Subscription subscription) {
        if (firesOnUpdate(cascade) || firesOnDelete(cascade)) {
            report(
                    subscription,
                    changesKeys && firesOnUpdate(cascade),
                    cascade.parent() + " changed before its foreign key had been inspected");
        }
    }

    private boolean firesOnUpdate(CascadingForeignKey cascade) {
        return cascade.onUpdate() != Action.NONE && mayBeUpdated(cascade.parent());
    }

    /** A delete from a system-versioned table is logged as an update. */
    private boolean firesOnDelete(CascadingForeignKey cascade) {
        return cascade.onDelete() != Action.NONE
                && (mayBeDeletedFrom(cascade.parent())
                        || (cascade.layout().rowEnd().isPresent() && mayBeUpdated(cascade.parent())));
    }

    private boolean mayBeUpdated(TableName table) {
        return isUnknown(table) || updated.contains(table);
    }

    private boolean mayBeDeletedFrom(TableName table) {
        return isUnknown(table) || deletedFrom.contains(table);
    }

    private boolean isUnknown(TableName table) {
        return anyTableChanged || ddlOnAnyTable != null || changedInUnknownWays.contains(table);
    }

    private static void report(Subscription subscription, boolean mayChangeKeys, String reason) {
        if (mayChangeKeys) {
            subscription.miss(reason);
        } else {
            subscription.clearEntries(reason);
        }
    }
}
