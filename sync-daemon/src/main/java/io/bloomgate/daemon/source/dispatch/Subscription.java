package io.bloomgate.daemon.source.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/**
 * One filter's share of one binlog connection. The {@link EventDispatcher}'s lock guards it.
 *
 * <p>Some events raise a question for the database: DDL needs an inspection, and a change beyond a join or a cascade
 * needs a look-up. The stream does not wait for the answer. Instead this filter's checkpoint stays before the event, so
 * that fresh reads wait for it, and a daemon that takes over meets the event again.
 */
public final class Subscription {
    private final FilterSpec spec;
    private final QueuedListener changes;
    private final XaTransactions xa;
    private final SchemaTracker schemaTracker;
    private final DependentsQueue dependents;
    private final BinlogPosition endAtStart;

    /** The last place that the stream has passed. */
    private Checkpoint passed;

    /** An earlier connection may have left the filter uncertain. */
    private boolean mayBeUncertain = true;

    /** {@code start}: the filter's own checkpoint. */
    Subscription(FilterSpec spec, QueuedListener changes, Checkpoint start, ConnectionContext shared) {
        this.spec = spec;
        this.changes = changes;
        this.xa = shared.xa();
        this.endAtStart = shared.endAtStart();
        this.passed = start;
        this.schemaTracker = new SchemaTracker(this, shared.server());
        this.dependents = new DependentsQueue(this, shared);
    }

    /** What all filters of a connection share. */
    record ConnectionContext(
            ServerInfo server,
            boolean isOnlyServer,
            BinlogPosition endAtStart,
            XaTransactions xa,
            RecentRows.Budget recentRows,
            DependentsQueue.Budget waitingChanges) {}

    public FilterSpec spec() {
        return spec;
    }

    public QueuedListener changes() {
        return changes;
    }

    public SchemaTracker schemaTracker() {
        return schemaTracker;
    }

    public DependentsQueue dependents() {
        return dependents;
    }

    XaTransactions xa() {
        return xa;
    }

    Checkpoint passed() {
        return passed;
    }

    void touch(ChangedKey key) {
        changes.touched(key);
        if (xa.keepsSteps()) {
            KeyHash hash = key.hash();
            xa.repeatAtCommit(() -> changes.touched(ChangedKey.known(hash)));
        }
    }

    /** Drops all of the filter's entries, since unknown rows have changed. No key is new, so the bits stay trusted. */
    void clearEntries(String reason) {
        changes.rowsChanged(reason);
        clearEntriesAtXaCommit(reason);
    }

    /** Withdraws trust in the filter's bits, since keys may have been added that the stream cannot name. */
    void miss(String reason) {
        changes.missed(reason);
        dependents.recentRows().forget();
        clearEntriesAtXaCommit(reason);
    }

    /** An XA transaction's rows show only at its commit, so entries loaded until then are stale too. */
    void clearEntriesAtXaCommit(String reason) {
        xa.clearAtCommit(this, reason);
    }

    /**
     * This filter does not follow a change that may reach it, as before its checkpoint. That is harmless unless the
     * transaction is XA, and commits when the filter does follow.
     */
    void passOver() {
        clearEntriesAtXaCommit("an XA transaction committed that was prepared before the filter followed its tables");
    }

    /** An XA commit has shown rows that the stream cannot name, and some may have gained a parent. */
    void onUnknownRowsShown(String reason) {
        changes.rowsChanged(reason);
        dependents.recentRows().forget();
    }

    void beUncertain(String reason) {
        mayBeUncertain = true;
        changes.uncertain(reason);
    }

    /** Notes that every event up to this place has been dispatched. */
    void pass(Checkpoint checkpoint) {
        if (!changes.isLive()) {
            changes.reached(checkpoint);
        }
        if (changes.isLive()) {
            passed = checkpoint;
            report();
        }
    }

    /** Tells the filter how far it has had every change. */
    void report() {
        if (!changes.isLive()) {
            return;
        }
        schemaTracker.endRefreshIfDue();
        if (mayBeUncertain && !schemaTracker.isUncertain() && !passed.position().isBefore(endAtStart)) {
            mayBeUncertain = false;
            changes.certain();
        }
        changes.reached(requireNonNullElse(earlier(schemaTracker.heldAt(), dependents.doneUpTo(passed)), passed));
    }

    static @Nullable Checkpoint earlier(@Nullable Checkpoint one, @Nullable Checkpoint other) {
        return one == null || (other != null && other.isBefore(one)) ? other : one;
    }
}
