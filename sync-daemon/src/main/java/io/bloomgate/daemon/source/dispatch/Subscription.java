package io.bloomgate.daemon.source.dispatch;

import static java.util.Objects.requireNonNullElse;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/**
 * One filter's part in one binlog connection. It runs under the {@link EventDispatcher}'s lock.
 *
 * <p>Some events need a question to the database: DDL an inspection, a parent's delete a look for its children, and a
 * change to a joined table a look for what it is joined to. The stream does not wait for the answer. Instead this
 * filter's checkpoint stays before the event, so that a daemon which takes over meets it again.
 */
public final class Subscription {
    private final FilterSpec spec;
    private final ChangeListener changes;
    private final XaTransactions xa;
    private final SchemaTracker schemaTracker;
    private final Cascading cascading;
    private final Joining joining;
    private final BinlogPosition endAtStart;

    /** The last place that the stream has passed. */
    private Checkpoint passed;

    /** An earlier connection may have left the filter uncertain. */
    private boolean mayBeUncertain = true;

    /** {@code start}: the filter's own checkpoint. */
    Subscription(FilterSpec spec, ChangeListener changes, Checkpoint start, Shared shared) {
        this.spec = spec;
        this.changes = changes;
        this.xa = shared.xa();
        this.endAtStart = shared.endAtStart();
        this.passed = start;
        this.schemaTracker = new SchemaTracker(this, shared.server());
        this.cascading = new Cascading(this, shared.recentRows());
        this.joining = new Joining(this, shared.isOnlyServer());
    }

    /** What all filters of a connection share. */
    record Shared(
            ServerInfo server,
            boolean isOnlyServer,
            BinlogPosition endAtStart,
            XaTransactions xa,
            RecentRows.Shared recentRows) {}

    public FilterSpec spec() {
        return spec;
    }

    public ChangeListener changes() {
        return changes;
    }

    public SchemaTracker schemaTracker() {
        return schemaTracker;
    }

    public Cascading cascading() {
        return cascading;
    }

    public Joining joining() {
        return joining;
    }

    XaTransactions xa() {
        return xa;
    }

    Checkpoint passed() {
        return passed;
    }

    void touch(KeyHash key, boolean mayBeNew) throws InterruptedException {
        changes.touched(key, mayBeNew);
        xa.repeatAtCommit(() -> changes.touched(key, false));
    }

    /** Rows have changed, and which is not known. No key is new. */
    void voidEntries(String reason) {
        changes.rowsChanged(reason);
        voidEntriesAtXaCommit(reason);
    }

    /** Keys may have been added unseen. */
    void miss(String reason) {
        changes.missed(reason);
        cascading.forgetRecentRows();
        voidEntriesAtXaCommit(reason);
    }

    /** An XA transaction's rows show only at its commit, so entries loaded until then are stale too. */
    void voidEntriesAtXaCommit(String reason) {
        xa.voidAtCommit(this, reason);
    }

    /**
     * This filter does not follow a change that may reach it, as before its checkpoint. That is harmless unless the
     * transaction is XA, and commits when the filter does follow.
     */
    void passOver() {
        voidEntriesAtXaCommit("an XA transaction committed that was prepared before the filter followed its tables");
    }

    /** An XA commit has shown rows that the stream cannot name, and some may have gained a parent. */
    void onUnknownRowsShown(String reason) {
        changes.rowsChanged(reason);
        cascading.forgetRecentRows();
    }

    void beUncertain(String reason) {
        mayBeUncertain = true;
        changes.uncertain(reason);
    }

    /** The stream has handed over all up to here. */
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
        changes.reached(
                requireNonNullElse(earlier(schemaTracker.heldAt(), joining.heldAt(cascading.heldAt())), passed));
    }

    static @Nullable Checkpoint earlier(@Nullable Checkpoint one, @Nullable Checkpoint other) {
        return one == null || (other != null && other.isBefore(one)) ? other : one;
    }
}
