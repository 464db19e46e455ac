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
 * The time from DDL on a filter's tables until a new inspection fits the stream, usually some milliseconds. It notes
 * what the stream brings meanwhile, and then tells from the two inspections whether anything was missed.
 */
public final class SchemaRefresh {
    /** Of the other tables that it remembers. Past this, any table is taken to have changed. */
    private static final int MAX_TABLES = 10_000;

    private record Restated(TableName table, String column) {}

    private final Checkpoint heldAt;

    /** Where the last DDL on each table ended, whether or not the filter depends on that table so far. */
    private final Map<TableName, BinlogPosition> ddl = new HashMap<>();

    private final Set<TableName> moved = new HashSet<>();
    private final Set<TableName> created = new HashSet<>();
    private final Set<TableName> dropped = new HashSet<>();
    private final Set<TableName> updated = new HashSet<>();
    private final Set<TableName> deletedFrom = new HashSet<>();
    private final Set<TableName> unknown = new HashSet<>();
    private final Set<TableName> newlyLinked = new HashSet<>();

    /** Of parents whose columns have moved, the places that updates have changed and a foreign key may refer to. */
    private final Map<TableName, BitSet> changedPlaces = new HashMap<>();

    /** With whether a change of its values could change keys. */
    private final Map<Restated, Boolean> restated = new HashMap<>();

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

    /** True once for each inspection that must be {@linkplain #offer offered}. */
    boolean takeNeedOfInspection() {
        boolean needed = needsInspection;
        needsInspection = false;
        return needed;
    }

    public void offer(InspectionResult found) {
        offered = found;
    }

    /**
     * The offered inspection, once the stream has passed it. If DDL came after it began, another is needed.
     *
     * @param isOwn whether the filter's settings name a table, as its own or in a join
     */
    @Nullable
    InspectionResult takeIfFitting(BinlogPosition passed, Predicate<TableName> isOwn) {
        InspectionResult found = offered;
        if (found == null || passed.isBefore(found.ended())) {
            return null;
        }
        offered = null;
        FilterSchema next = found.inspection();
        // A refusal does not say which parents it has looked at.
        Predicate<TableName> matters =
                next == null ? any -> true : isOwn.or(next.foreignKeys().parents()::contains);
        needsInspection = (ddlOnAnyTable != null && found.began().isBefore(ddlOnAnyTable))
                || ddl.entrySet().stream()
                        .anyMatch(last -> found.began().isBefore(last.getValue()) && matters.test(last.getKey()));
        return needsInspection ? null : found;
    }

    /** {@code table}: null if it may have been any. */
    void noteDdl(@Nullable TableName table, BinlogPosition end) {
        if (table == null || (ddl.size() >= MAX_TABLES && !ddl.containsKey(table))) {
            ddlOnAnyTable = end;
        } else {
            ddl.put(table, end);
        }
    }

    /** Of any table, since the inspection may show it to be a parent. */
    void noteRows(TableName table, RowEvent.Change change) {
        if (change != RowEvent.Change.INSERT && !anyTableChanged) {
            (change == RowEvent.Change.UPDATE ? updated : deletedFrom).add(table);
            anyTableChanged = updated.size() + deletedFrom.size() > MAX_TABLES;
        }
    }

    /** Any of its rows may have changed, or it may have lost a foreign key. */
    void noteUnknownChange(TableName table) {
        anyTableChanged |= unknown.size() >= MAX_TABLES;
        if (!anyTableChanged) {
            unknown.add(table);
        }
    }

    void noteUnknownRows() {
        anyTableChanged = true;
    }

    /** Returns whether places that were noted before can no longer be told. */
    boolean noteMoved(TableName table) {
        moved.add(table);
        return changedPlaces.remove(table) != null;
    }

    /** Whether the table's rows from now on have the layout that the next inspection shows, unless it moves again. */
    boolean willTellPlacesIn(TableName table) {
        return moved.contains(table) && !isRelinking;
    }

    void noteChangedPlace(TableName table, int place) {
        changedPlaces.computeIfAbsent(table, unused -> new BitSet()).set(place);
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

    /** False if the column has been restated before. */
    boolean noteRestated(TableName table, String column, boolean touchesKeys) {
        return restated.put(new Restated(table, column.toLowerCase(Locale.ROOT)), touchesKeys) == null;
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

    /** Whether keys may have been missed, so that no fence passes until the refresh has ended. */
    boolean isUncertain() {
        return isUncertain;
    }

    /** Tells the subscription what was missed. {@code before}: null if the stream began with no inspection. */
    void judge(@Nullable FilterSchema before, FilterSchema after, Subscription subscription) {
        if (before != null) {
            judgeNewTables(before, after, subscription);
            restated.forEach((column, touchesKeys) -> {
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
            changedPlaces.forEach((parent, places) -> judgeUpdates(parent, places, before, after, subscription));
        }
        for (TableName parent : after.foreignKeys().missingParents()) {
            if ((before == null || !newlyLinked.isEmpty()) && (mayBeUpdated(parent) || mayBeDeletedFrom(parent))) {
                report(subscription, isUncertain, parent + " was dropped before its foreign key had been inspected");
            }
        }
        Set<List<?>> known = before == null ? Set.of() : before.foreignKeys().identities();
        for (CascadingForeignKey cascade : after.foreignKeys().all()) {
            if (!known.contains(cascade.identity())) {
                judgeNewCascade(cascade, after.foreignKeys().changesKeys(cascade), subscription);
            }
        }
    }

    private void judgeNewTables(FilterSchema before, FilterSchema after, Subscription subscription) {
        // On a server that had none of the tables, no row has been read by an assumed key.
        List<?> assumed =
                before.tables().isEmpty() ? null : before.tables().get(0).key().reading();
        after.byName().forEach((name, table) -> {
            if (created.contains(name)
                    && assumed != null
                    && !table.key().reading().equals(assumed)) {
                subscription.miss("the new table " + name + " has another type of key than the others");
            } else if (!created.contains(name) && before.table(name).isEmpty()) {
                subscription.miss("the table " + name + " has appeared with no DDL in the binlog");
            }
        });
    }

    private static boolean keepsValues(Restated restated, FilterSchema before, FilterSchema after) {
        Optional<Column> was = columnIn(before, restated);
        Optional<Column> is = columnIn(after, restated);
        return was.isPresent() && is.isPresent() && was.get().keepsValuesAs(is.get());
    }

    private static Optional<Column> columnIn(FilterSchema inspection, Restated restated) {
        return inspection.table(restated.table()).flatMap(table -> table.column(restated.column()));
    }

    /** By the foreign keys that the parent had then. One that has gone since leaves no trace of its columns. */
    private static void judgeUpdates(
            TableName parent, BitSet places, FilterSchema before, FilterSchema after, Subscription subscription) {
        for (CascadingForeignKey was : before.foreignKeys().from(parent)) {
            boolean mayHaveCascaded = after.foreignKeys().from(parent).stream()
                    .filter(is -> is.identity().equals(was.identity()))
                    .findFirst()
                    .map(is -> is.referenced().stream().anyMatch(column -> places.get(column.index())))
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

    /** A table that a cascade has changed has no row event, and may be a parent itself. */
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

    private void judgeNewCascade(CascadingForeignKey cascade, boolean changesKeys, Subscription subscription) {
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
        return anyTableChanged || ddlOnAnyTable != null || unknown.contains(table);
    }

    private static void report(Subscription subscription, boolean keysToo, String reason) {
        if (keysToo) {
            subscription.miss(reason);
        } else {
            subscription.voidEntries(reason);
        }
    }
}
