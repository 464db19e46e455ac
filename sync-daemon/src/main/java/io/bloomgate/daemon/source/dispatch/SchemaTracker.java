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
 * What the stream knows of one filter's tables at the place that it has come to. Table names are
 * {@linkplain ServerInfo#fold folded}.
 *
 * <p>A row event names no column, so it is read by an inspection. But an inspection shows the tables as they are now,
 * and the stream may be elsewhere:
 *
 * <ul>
 *   <li><b>Ahead of it,</b> after DDL. A {@link SchemaRefresh} then runs until a new inspection fits the stream. Rows
 *       are read meanwhile. If columns may have moved, each cell that could be the key is taken for one, which costs
 *       only a few needless bits and evictions.
 *   <li><b>Behind it,</b> in a replay. Rows are read as if no DDL had come since. If some then does, and the definition
 *       before it mattered, the worst is assumed.
 * </ul>
 */
public final class SchemaTracker {
    /** How a row event's columns stand to the inspected ones. */
    enum Fit {
        IN_PLACE,
        /** DDL may have moved them. */
        MOVED,
        /** They differ, and no DDL explains it. */
        MISFIT
    }

    private final Subscription subscription;
    private final ServerInfo server;

    /** The tables whose rows a replay has read by a later definition. */
    private final Set<TableName> readEarly = new HashSet<>();

    /** Before the first of those rows. A stream that resumed beyond it would not know that they may be misread. */
    private @Nullable Checkpoint beforeReadEarly;

    /** Null until there is one, while the tables are refused, and once one of them has been replaced. */
    private @Nullable FilterSchema inspection;

    private @Nullable BinlogPosition inspectedAt;
    private @Nullable SchemaRefresh refresh;

    /** Whether a spell with no inspection has cost the filter its trust, and may have hidden cascades. */
    private boolean lostTrack;

    SchemaTracker(Subscription subscription, ServerInfo server) {
        this.subscription = subscription;
        this.server = server;
    }

    /** Takes this as it is. Within a connection, only a {@link SchemaRefresh} can tell when that is safe. */
    public void adopt(InspectionResult tables) {
        inspection = tables.inspection();
        inspectedAt = tables.ended();
        lostTrack = inspection == null;
        readEarly.clear();
        beforeReadEarly = null;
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

    /** And no inspection is under way. */
    boolean isRefused() {
        return lostTrack && refresh == null;
    }

    boolean isUncertain() {
        return refresh != null && refresh.isUncertain();
    }

    @Nullable
    Checkpoint heldAt() {
        return Subscription.earlier(refresh == null ? null : refresh.heldAt(), isReplaying() ? beforeReadEarly : null);
    }

    /** Has the tables inspected again, unless that is under way. */
    public SchemaRefresh startRefresh() {
        if (refresh == null) {
            refresh = new SchemaRefresh(subscription.passed());
        }
        return refresh;
    }

    /** A refusal may have been mended by a grant or a setting, which no event shows. */
    void retryIfRefused() {
        if (isRefused() && subscription.changes().isLive()) {
            startRefresh();
        }
    }

    void endRefreshIfDue() {
        SchemaRefresh ending = refresh;
        InspectionResult found = ending == null
                ? null
                : ending.takeIfFitting(
                        subscription.passed().position(), name -> holdsKeysOrMay(name) || isJoined(name));
        if (ending == null || found == null) {
            return;
        }
        FilterSchema next = found.inspection();
        if (next != null && lostTrack) {
            subscription.voidEntries("its tables have not been followed for a while");
        } else if (next != null) {
            ending.judge(inspection, next, subscription);
        }
        adopt(found);
    }

    /** Whether the filter's settings name it, whether or not it has the key column. */
    boolean holdsKeysOrMay(TableName name) {
        return subscription.spec().covers(name, server.foldsNames());
    }

    boolean holdsKeys(TableName name) {
        return holdsKeysOrMay(name)
                && (inspection == null || !inspection.keyless().contains(name));
    }

    boolean isParent(TableName name) {
        return inspection != null && inspection.foreignKeys().parents().contains(name);
    }

    /** True if the next inspection may show that tables which are not known as parents cascade into the filter's. */
    boolean mayHaveUnknownParents() {
        return inspection == null || (refresh != null && refresh.hasAnyNewLinks());
    }

    /** Whether a change to the table can reach the filter's rows, at once or by a cascade, or its values by a join. */
    boolean dependsOn(TableName name) {
        return holdsKeysOrMay(name) || isParent(name) || isJoined(name);
    }

    boolean isJoined(TableName name) {
        return subscription.spec().joins(name, server.foldsNames());
    }

    boolean hasParentThat(Predicate<TableName> test) {
        return inspection != null && inspection.foreignKeys().parents().stream().anyMatch(test);
    }

    /** A table that was created since the inspection is taken to be like the others, until the refresh shows that. */
    Optional<TableSchema> tableLike(TableName name) {
        if (inspection != null && refresh != null && refresh.isNew(name)) {
            return inspection.tables().stream().findFirst();
        }
        return inspection == null ? Optional.empty() : inspection.table(name);
    }

    Fit fit(TableName name, int loggedColumns, int inspectedColumns) {
        if (refresh != null && refresh.mayHaveMovedColumnsOf(name)) {
            return Fit.MOVED;
        }
        if (isReplaying()) {
            if (loggedColumns != inspectedColumns) {
                return Fit.MOVED;
            }
            readEarly.add(name);
            beforeReadEarly = beforeReadEarly == null ? subscription.passed() : beforeReadEarly;
        }
        if (loggedColumns == inspectedColumns || (refresh != null && refresh.hasSeenDdlOn(name))) {
            return Fit.IN_PLACE;
        }
        startRefresh();
        return Fit.MISFIT;
    }

    /** The same for a table's links. Guessing at those helps nobody, so a replay takes them to be in place. */
    Fit fitOfLinks(TableName name, int loggedColumns, int inspectedColumns) {
        return fit(name, isReplaying() && isParent(name) ? inspectedColumns : loggedColumns, inspectedColumns);
    }

    /** Whether the inspected names of linked tables and columns may stand for others by now. */
    boolean isRelinking() {
        return refresh != null && refresh.isRelinking();
    }

    /** An update of a parent has changed this place, and only the next inspection can tell which column that is. */
    void onChangeAmidMove(TableName parent, int place, boolean mayChangeKeys) {
        startRefresh().noteChangedPlace(parent, place);
        subscription.voidEntriesAtXaCommit("an XA transaction updated " + parent + " amid DDL");
        if (mayChangeKeys && !isUncertain()) {
            beUncertain(parent + " is being inspected after DDL");
        }
    }

    private void onMove(TableName name) {
        if (startRefresh().noteMoved(name) || (isReplaying() && readEarly.contains(name))) {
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

    /** Its rows cannot be read until the refresh ends, and any of them may have come or gone. */
    private void onJoinedTableReplaced(TableName name) {
        if (isJoined(name)) {
            subscription.voidEntries("DDL changed the joined table " + name);
            onMove(name);
            onRelinked(name);
            startRefresh().noteNewLinks(name);
        }
    }

    void onCreate(TableName name) {
        onJoinedTableReplaced(name);
        if (holdsKeysOrMay(name) && refresh != null && refresh.wasDropped(name)) {
            onReplace(name);
        } else if (holdsKeys(name)
                && (inspection == null || inspection.table(name).isEmpty())) {
            // It is empty, and its rows will come as events, so it joins with no scan.
            subscription.changes().tableSeen(name);
            startRefresh().noteNew(name);
            startRefresh().noteNewLinks(name);
            beUncertain("the new table " + name + " is being inspected");
        } else if (holdsKeysOrMay(name) && !holdsKeys(name)) {
            startRefresh();
        }
        if (isParent(name)) {
            onMove(name);
            onNewLinks(name, changesKeys());
        }
    }

    /** A shard that a pattern matches takes its keys with it, and adds none. */
    void onDrop(TableName name) {
        onJoinedTableReplaced(name);
        if (holdsKeysOrMay(name)) {
            if (holdsKeys(name)) {
                subscription.voidEntries("the table " + name + " was dropped");
            }
            startRefresh().noteDropped(name);
        }
        if (isParent(name)) {
            onRelinked(name);
            onLostLinks(name);
        }
    }

    /** Any rows and columns may now stand under this name. */
    void onReplace(TableName name) {
        onJoinedTableReplaced(name);
        if (holdsKeysOrMay(name)) {
            subscription.changes().tableSeen(name);
            loseTrack("DDL changed " + name);
        } else if (isParent(name)) {
            onMove(name);
            onRelinked(name);
            onLostLinks(name);
            onNewLinks(name, changesKeys());
        }
    }

    void loseTrack(String reason) {
        inspection = null;
        lostTrack = true;
        startRefresh();
        subscription.dependents().use(null);
        subscription.changes().redefined(reason);
        subscription.voidEntriesAtXaCommit(reason);
    }

    void onAlter(TableName name, Alteration alteration) {
        if (!dependsOn(name)) {
            return;
        }
        SchemaRefresh open = startRefresh();
        if (alteration.movesColumns()) {
            onMove(name);
        }
        if (alteration.namesNewOrGone(column -> isLinkedBy(name, column))) {
            onRelinked(name);
        }
        if (alteration.dropsConstraint()) {
            onLostLinks(name);
        }
        if (alteration.addsCascade()) {
            onNewLinks(name, alteration.cascadesUpdates());
        }
        if (isJoined(name) && (alteration.deletesRows() || alteration.mayChangeValues())) {
            subscription.voidEntries("DDL may have changed values in the joined table " + name);
        }
        if (!subscription.spec().joins().isEmpty()
                && alteration.restatedColumns().stream().anyMatch(column -> isLinkedBy(name, column))) {
            onRelinked(name);
        }
        if (holdsKeysOrMay(name)) {
            alterOwn(name, alteration, open);
        }
    }

    private void alterOwn(TableName name, Alteration alteration, SchemaRefresh open) {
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
            subscription.voidEntries("DDL removed rows of " + name);
        }
        if (!alteration.removedColumns().isEmpty()) {
            onValuesChanged(name, isKeyGenerated);
        }
        for (String column : alteration.restatedColumns()) {
            boolean touchesKeys = isKey.test(column) || isKeyGenerated;
            // The schemaTracker before and after can be compared only if this is the one change between them.
            if (isReplaying() || open.isNew(name) || !open.noteRestated(name, column, touchesKeys)) {
                onValuesChanged(name, touchesKeys);
            } else if (touchesKeys) {
                beUncertain("the key column of " + name + " is being inspected after DDL");
            }
        }
    }

    private void onValuesChanged(TableName name, boolean keysToo) {
        if (keysToo) {
            loseTrack("DDL may have changed the keys of " + name);
        } else {
            subscription.voidEntries("DDL may have changed values in " + name);
        }
    }

    private void onMisread(TableName name) {
        String reason = "DDL moved columns of " + name + " while its rows had yet to be read";
        if (holdsKeys(name) || (isParent(name) && changesKeys())) {
            subscription.miss(reason);
        } else {
            subscription.voidEntries(reason);
        }
    }

    /** No inspection shows a foreign key that has gone, though it may have cascaded until now. */
    private void onLostLinks(TableName name) {
        SchemaRefresh open = startRefresh();
        String reason = "DDL on " + name + " may have dropped a foreign key before it had been inspected";
        if (!holdsKeysOrMay(name) && !isParent(name)) {
            // Only a join leads to it, so no key can have changed.
            subscription.voidEntries(reason);
        } else if (isReplaying() || inspection == null || (open.hasNewLinks(name) && open.isUncertain())) {
            subscription.miss(reason);
        } else if (open.hasNewLinks(name)) {
            subscription.voidEntries(reason);
        }
    }

    private void onNewLinks(TableName name, boolean mayChangeKeys) {
        startRefresh().noteNewLinks(name);
        if (mayChangeKeys) {
            beUncertain("the foreign keys of " + name + " are being inspected");
        }
    }

    private boolean changesKeys() {
        return inspection != null && inspection.foreignKeys().mayChangeKeys();
    }

    /** No fence passes until a refresh has ended. */
    public void beUncertain(String reason) {
        startRefresh().noteUncertain();
        subscription.beUncertain(reason);
    }
}
