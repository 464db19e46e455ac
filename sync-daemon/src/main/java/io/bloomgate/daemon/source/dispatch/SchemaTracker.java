package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.sql.Alteration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the definitions of one filter's tables at the stream's current position. Table names are
 * {@linkplain ServerInfo#fold folded}.
 *
 * <p>A row event does not name its columns, so it is decoded with the help of an inspection. But an inspection shows
 * the tables as they are when it runs, and the stream may be at another position:
 *
 * <ul>
 *   <li><b>The stream is ahead,</b> because it has met DDL. A {@link SchemaRefresh} then lasts until a new inspection
 *       matches the stream. Rows are still decoded meanwhile. If columns may have moved, every cell that could be the
 *       key is treated as one, which costs only a few needless bits and evictions.
 *   <li><b>The stream is behind,</b> because it replays from a checkpoint. Rows are decoded as if no DDL had come
 *       since. If such DDL then appears, and it could have changed how they read, the worst is assumed.
 * </ul>
 *
 * <p>Each kind of DDL gets the mildest response that is safe. From mild to severe, these are: inspect again; hold
 * fences until that is done ({@link #holdFences}); clear the cached entries; report that keys were missed, which costs
 * a rebuild; and discard the inspection too ({@link #loseTrack}). A <i>link</i> is a foreign key or a join.
 */
public final class SchemaTracker {
    /** How a row event's columns compare with the inspected ones. */
    enum Fit {
        /** They are where the inspection found them. */
        IN_PLACE,
        /** DDL may have moved them. */
        MOVED,
        /** They differ, and no DDL explains it. */
        MISFIT
    }

    private final Subscription subscription;
    private final ServerInfo server;

    /** The tables whose rows were decoded during a replay, with an inspection that is newer than those rows. */
    private final Set<TableName> replayedTables = new HashSet<>();

    /**
     * The position before the first such row. The checkpoint stays here, or a stream that resumed later would not know
     * that they may have been misread.
     */
    private @Nullable Checkpoint beforeReplayedRows;

    /** Null before the first inspection, while the tables are refused, and after DDL has replaced one of them. */
    private @Nullable FilterSchema inspection;

    private @Nullable BinlogPosition inspectedAt;
    private @Nullable SchemaRefresh refresh;

    /**
     * True if the filter has been without an inspection, so that it has lost its trust and may have missed cascades.
     */
    private boolean lostTrack;

    SchemaTracker(Subscription subscription, ServerInfo server) {
        this.subscription = subscription;
        this.server = server;
    }

    /**
     * Starts using an inspection, without checks. Once events are flowing, only a {@link SchemaRefresh} can tell when
     * that is safe.
     */
    public void adopt(InspectionResult tables) {
        inspection = tables.inspection();
        inspectedAt = tables.ended();
        lostTrack = inspection == null;
        replayedTables.clear();
        beforeReplayedRows = null;
        refresh = null;
        subscription.changes().inspected(tables);
        subscription.dependents().use(inspection);
    }

    @Nullable
    FilterSchema inspection() {
        return inspection;
    }

    @Nullable
    SchemaRefresh refresh() {
        return refresh;
    }

    /** Returns true if this filter cannot read its tables' rows, and no inspection is running that could mend that. */
    boolean isRefused() {
        return lostTrack && refresh == null;
    }

    boolean isUncertain() {
        return refresh != null && refresh.isUncertain();
    }

    /** Returns the position that the checkpoint must not pass yet, or null if there is none. */
    @Nullable
    Checkpoint heldAt() {
        return Subscription.earlier(
                refresh == null ? null : refresh.heldAt(), isReplaying() ? beforeReplayedRows : null);
    }

    /** Starts a refresh unless one is running, and returns it. */
    public SchemaRefresh startRefresh() {
        if (refresh == null) {
            refresh = new SchemaRefresh(subscription.passed());
        }
        return refresh;
    }

    /**
     * Inspects refused tables again. A new grant or setting may have removed the cause, and no event would show that.
     */
    void retryIfRefused() {
        if (isRefused() && subscription.changes().isLive()) {
            startRefresh();
        }
    }

    void endRefreshIfDue() {
        SchemaRefresh ending = refresh;
        InspectionResult found = ending == null
                ? null
                : ending.takeIfCurrent(subscription.passed().position(), name -> isOwnTable(name) || isJoined(name));
        if (ending == null || found == null) {
            return;
        }
        FilterSchema next = found.inspection();
        if (next != null && lostTrack) {
            subscription.clearEntries("its tables have not been followed for a while");
        } else if (next != null) {
            ending.judge(inspection, next, subscription);
        }
        adopt(found);
    }

    /** Returns true if the filter's settings name the table, whether or not it has the key's columns. */
    boolean isOwnTable(TableName name) {
        return subscription.spec().covers(name, server.foldsNames());
    }

    boolean holdsKeys(TableName name) {
        return isOwnTable(name) && (inspection == null || !inspection.keyless().contains(name));
    }

    boolean isParent(TableName name) {
        return inspection != null && inspection.foreignKeys().parents().contains(name);
    }

    /** True if the next inspection may show that tables which are not known as parents cascade into the filter's. */
    boolean mayHaveUnknownParents() {
        return inspection == null || (refresh != null && refresh.hasAnyNewLinks());
    }

    /** Returns true if a change to the table can affect the filter: directly, by a cascade, or by a join. */
    boolean dependsOn(TableName name) {
        return isOwnTable(name) || isParent(name) || isJoined(name);
    }

    boolean isJoined(TableName name) {
        return subscription.spec().joins(name, server.foldsNames());
    }

    boolean hasParentThat(Predicate<TableName> test) {
        return inspection != null && inspection.foreignKeys().parents().stream().anyMatch(test);
    }

    /**
     * Returns the table's definition. One that was created since the inspection is assumed to be like the others until
     * the refresh ends.
     */
    Optional<TableSchema> tableLike(TableName name) {
        if (inspection != null && refresh != null && refresh.isNew(name)) {
            return inspection.tables().stream().findFirst();
        }
        return inspection == null ? Optional.empty() : inspection.table(name);
    }

    /** Compares a row event's width with the inspection. A mismatch that no DDL explains starts a refresh. */
    Fit fit(TableName name, int loggedColumns, int inspectedColumns) {
        if (refresh != null && refresh.mayHaveMovedColumnsOf(name)) {
            return Fit.MOVED;
        }
        if (isReplaying()) {
            if (loggedColumns != inspectedColumns) {
                return Fit.MOVED;
            }
            replayedTables.add(name);
            beforeReplayedRows = beforeReplayedRows == null ? subscription.passed() : beforeReplayedRows;
        }
        if (loggedColumns == inspectedColumns || (refresh != null && refresh.hasSeenDdlOn(name))) {
            return Fit.IN_PLACE;
        }
        startRefresh();
        return Fit.MISFIT;
    }

    /**
     * Like {@link #fit}, for the columns of links. Guessing at those would not help, so a replay assumes that a
     * parent's have not moved.
     */
    Fit fitOfLinks(TableName name, int loggedColumns, int inspectedColumns) {
        return fit(name, isReplaying() && isParent(name) ? inspectedColumns : loggedColumns, inspectedColumns);
    }

    /** Returns true if DDL may have changed which tables or columns the names in the inspected links refer to. */
    boolean isRelinking() {
        return refresh != null && refresh.isRelinking();
    }

    /**
     * Records that an update changed a parent's cell at this index after DDL moved its columns. The next inspection
     * will tell which column that is.
     */
    void onChangeAmidMove(TableName parent, int index, boolean mayChangeKeys) {
        startRefresh().noteChangedCell(parent, index);
        subscription.clearEntriesAtXaCommit("an XA transaction updated " + parent + " amid DDL");
        if (mayChangeKeys && !isUncertain()) {
            holdFences(parent + " is being inspected after DDL");
        }
    }

    private void onMove(TableName name) {
        if (startRefresh().noteMoved(name) || (isReplaying() && replayedTables.contains(name))) {
            onMisread(name);
        }
    }

    private void onRelinked(TableName name) {
        startRefresh().noteRelinking();
        subscription.dependents().onLinkRenamed("DDL changed " + name + " while changes waited to be looked up");
    }

    private boolean isLinkedBy(TableName name, String column) {
        return inspection != null
                && CascadingForeignKey.names(inspection.foreignKeys().linkedColumns(name)).stream()
                        .anyMatch(column::equalsIgnoreCase);
    }

    private boolean isReplaying() {
        return inspectedAt != null && subscription.passed().position().isBefore(inspectedAt);
    }

    /**
     * A joined table that was created, dropped or replaced may have any rows, and they cannot be decoded until the
     * refresh ends.
     */
    private void onJoinedTableReplaced(TableName name) {
        if (isJoined(name)) {
            subscription.clearEntries("DDL changed the joined table " + name);
            onMove(name);
            onRelinked(name);
            startRefresh().noteNewLinks(name);
        }
    }

    void onCreate(TableName name) {
        onJoinedTableReplaced(name);
        if (isOwnTable(name) && refresh != null && refresh.wasDropped(name)) {
            onReplace(name);
        } else if (holdsKeys(name)
                && (inspection == null || inspection.table(name).isEmpty())) {
            // A new table is empty, and its rows will arrive as events, so it needs no scan.
            subscription.changes().tableSeen(name);
            startRefresh().noteNew(name);
            startRefresh().noteNewLinks(name);
            holdFences("the new table " + name + " is being inspected");
        } else if (isOwnTable(name) && !holdsKeys(name)) {
            startRefresh();
        }
        if (isParent(name)) {
            onMove(name);
            onNewLinks(name, changesKeys());
        }
    }

    /** Dropping a table adds no key, so its entries are cleared but the filter stays trusted. */
    void onDrop(TableName name) {
        onJoinedTableReplaced(name);
        if (isOwnTable(name)) {
            if (holdsKeys(name)) {
                subscription.clearEntries("the table " + name + " was dropped");
            }
            startRefresh().noteDropped(name);
        }
        if (isParent(name)) {
            onRelinked(name);
            onDroppedForeignKey(name);
        }
    }

    /** Handles DDL after which the name may stand for a table with any rows and columns. */
    void onReplace(TableName name) {
        onJoinedTableReplaced(name);
        if (isOwnTable(name)) {
            subscription.changes().tableSeen(name);
            loseTrack("DDL changed " + name);
        } else if (isParent(name)) {
            onMove(name);
            onRelinked(name);
            onDroppedForeignKey(name);
            onNewLinks(name, changesKeys());
        }
    }

    /** Discards the inspection and withdraws trust in the filter, until it has been inspected and rebuilt. */
    void loseTrack(String reason) {
        inspection = null;
        lostTrack = true;
        startRefresh();
        subscription.dependents().use(null);
        subscription.changes().redefined(reason);
        subscription.clearEntriesAtXaCommit(reason);
    }

    void onAlter(TableName name, Alteration alteration) {
        if (!dependsOn(name)) {
            return;
        }
        SchemaRefresh running = startRefresh();
        if (alteration.movesColumns()) {
            onMove(name);
        }
        if (alteration.namesNewOrGone(column -> isLinkedBy(name, column))) {
            onRelinked(name);
        }
        if (alteration.dropsConstraint()) {
            onDroppedForeignKey(name);
        }
        if (alteration.addsCascade()) {
            onNewLinks(name, alteration.cascadesUpdates());
        }
        if (isJoined(name) && (alteration.deletesRows() || alteration.mayChangeValues())) {
            subscription.clearEntries("DDL may have changed values in the joined table " + name);
        }
        if (!subscription.spec().joins().isEmpty()
                && alteration.restatedColumns().stream().anyMatch(column -> isLinkedBy(name, column))) {
            onRelinked(name);
        }
        if (isOwnTable(name)) {
            onAlterOfOwnTable(name, alteration, running);
        }
    }

    private void onAlterOfOwnTable(TableName name, Alteration alteration, SchemaRefresh running) {
        Predicate<String> isKey = subscription.spec()::isKey;
        if (alteration.namesNewOrGone(isKey) || (inspection == null && alteration.mayChangeValues())) {
            loseTrack("DDL changed " + name);
            return;
        }
        if (!holdsKeys(name)) {
            return;
        }
        boolean isKeyGenerated =
                tableLike(name).map(TableSchema::isKeyGenerated).orElse(true);
        if (alteration.deletesRows()) {
            subscription.clearEntries("DDL removed rows of " + name);
        }
        if (!alteration.removedColumns().isEmpty()) {
            onValuesChanged(name, isKeyGenerated);
        }
        for (String column : alteration.restatedColumns()) {
            boolean touchesKeys = isKey.test(column) || isKeyGenerated;
            // The definitions before and after can be compared only if this is the one change between them.
            if (isReplaying() || running.isNew(name) || !running.noteRestated(name, column, touchesKeys)) {
                onValuesChanged(name, touchesKeys);
            } else if (touchesKeys) {
                holdFences("the key column of " + name + " is being inspected after DDL");
            }
        }
    }

    private void onValuesChanged(TableName name, boolean mayChangeKeys) {
        if (mayChangeKeys) {
            loseTrack("DDL may have changed the keys of " + name);
        } else {
            subscription.clearEntries("DDL may have changed values in " + name);
        }
    }

    private void onMisread(TableName name) {
        String reason = "DDL moved columns of " + name + " while its rows had yet to be read";
        if (holdsKeys(name) || (isParent(name) && changesKeys())) {
            subscription.miss(reason);
        } else {
            subscription.clearEntries(reason);
        }
    }

    /**
     * Handles DDL that may have dropped a foreign key. If no inspection ever saw that key, its cascades went unnoticed.
     */
    private void onDroppedForeignKey(TableName name) {
        SchemaRefresh running = startRefresh();
        String reason = "DDL on " + name + " may have dropped a foreign key before it had been inspected";
        if (!isOwnTable(name) && !isParent(name)) {
            // Only a join leads to it, so no key can have changed.
            subscription.clearEntries(reason);
        } else if (isReplaying() || inspection == null || (running.hasNewLinks(name) && running.isUncertain())) {
            subscription.miss(reason);
        } else if (running.hasNewLinks(name)) {
            subscription.clearEntries(reason);
        }
    }

    private void onNewLinks(TableName name, boolean mayChangeKeys) {
        startRefresh().noteNewLinks(name);
        if (mayChangeKeys) {
            holdFences("the foreign keys of " + name + " are being inspected");
        }
    }

    private boolean changesKeys() {
        return inspection != null && inspection.foreignKeys().mayChangeKeys();
    }

    /** Holds back all fences until a refresh has ended. */
    public void holdFences(String reason) {
        startRefresh().noteUncertain();
        subscription.beUncertain(reason);
    }
}
