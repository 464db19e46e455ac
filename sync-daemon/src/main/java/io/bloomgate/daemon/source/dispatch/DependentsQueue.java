package io.bloomgate.daemon.source.dispatch;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.dependents.CheckpointHolds;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.LinkGraph;
import io.bloomgate.daemon.source.dependents.LinkedRow;
import io.bloomgate.daemon.source.dependents.RecentRows;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.format.KeyHash;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One filter's changes whose keys have yet to be found, because they lie beyond a join or a cascade.
 *
 * <p>The stream adds changed rows to a {@link DependentSearch}. Another thread takes that search, asks the database,
 * and gives it back. The filter's checkpoint stays before those changes meanwhile, so its values count as unconfirmed.
 * A search that meets a locked table or a full server returns to the queue. The entries are not cleared then, since
 * that would send every read to the table that cannot be read.
 */
public final class DependentsQueue {
    /** The memory for waiting changes. The filters that look anything up have equal shares, so none starves another. */
    static final class Budget {
        private final long bytes;
        private final Set<DependentsQueue> users = new HashSet<>();

        Budget(long bytes) {
            this.bytes = bytes;
        }

        private long share() {
            return bytes / Math.max(1, users.size());
        }
    }

    private final Subscription subscription;
    private final boolean isOnlyServer;
    private final Budget budget;
    private final RecentRows recent;
    private final CheckpointHolds holds = new CheckpointHolds();

    /** Null while the filter's tables are not known. */
    private @Nullable LinkGraph graph;

    private int longestJoin;
    private @Nullable DependentSearch waiting;
    private @Nullable DependentSearch taken;
    private boolean isBlocked;

    DependentsQueue(Subscription subscription, Subscription.ConnectionContext shared) {
        this.subscription = subscription;
        this.isOnlyServer = shared.isOnlyServer();
        this.budget = shared.waitingChanges();
        this.recent = new RecentRows(shared.recentRows());
    }

    /** Takes up a new inspection of the tables. Null if there is none for now. */
    void use(@Nullable FilterSchema schema) {
        LinkGraph next = schema == null ? null : new LinkGraph(schema, isOnlyServer);
        if (graph == null || next == null || !graph.hasSameLinksAs(next)) {
            if (waiting != null || taken != null) {
                giveUp("its joins or foreign keys have changed while changes waited to be looked up");
            }
            recent.forget();
        }
        graph = next;
        longestJoin = Math.max(longestJoin, schema == null ? 0 : schema.joins().lookUps());
        if (next != null && (next.looksUp(Link.Kind.JOIN) || next.looksUp(Link.Kind.CASCADE))) {
            budget.users.add(this);
        }
    }

    /** The names that a look-up uses may now stand for other columns or tables, so no search can be believed. */
    void onLinkRenamed(String reason) {
        if (!isIdle()) {
            giveUp(reason);
        }
        recent.forget();
    }

    @Nullable
    LinkGraph graph() {
        return graph;
    }

    public RecentRows recentRows() {
        return recent;
    }

    /** Whether a change could need this kind of look-up. A standby evicts nothing, and so looks nothing up. */
    boolean looksUp(Link.Kind kind) {
        return graph != null && graph.looksUp(kind) && subscription.changes().evicts();
    }

    /**
     * Follows these links from a changed row. Where the row itself names the key, that is evicted at once.
     *
     * @param readBy the graph by which the row was read. An XA transaction's rows come again at its commit.
     */
    void follow(LinkedRow row, List<Link> links, LinkGraph readBy) throws InterruptedException {
        if (graph == null || !graph.hasSameLinksAs(readBy)) {
            giveUp("DDL changed " + row.table() + " just after one of its rows");
            return;
        }
        for (Link link : links) {
            if (link.needsLookUp()) {
                waiting = waiting == null ? new DependentSearch(readBy, row.table(), subscription.passed()) : waiting;
                waiting.add(link, row, subscription.passed());
                waiting.limitTo(budget.share());
            } else {
                evict(readBy.keyNamedBy(row, link).stream().toList());
            }
        }
    }

    private void evict(List<KeyHash> keys) throws InterruptedException {
        for (KeyHash key : keys) {
            subscription.changes().touched(ChangedKey.known(key));
        }
    }

    /** Clearing the entries covers every change so far, so no search is needed any more. */
    private void giveUp(String reason) {
        waiting = null;
        taken = null;
        isBlocked = false;
        holds.clear();
        subscription.changes().rowsChanged(reason);
    }

    /** Whether a search should be run without delay. One that is blocked is retried at intervals. */
    boolean hasUrgentSearch() {
        return waiting != null && !isBlocked;
    }

    /** Returns the search that waits, if one does. It must come back through {@link #finish} or {@link #putBack}. */
    @Nullable
    DependentSearch take() {
        taken = waiting;
        waiting = null;
        return taken;
    }

    /** Evicts what a search that is over has found. {@code end}: of the binlog, read after its last look-up. */
    public void finish(DependentSearch search, BinlogPosition end) throws InterruptedException {
        if (search.equals(taken)) {
            taken = null;
            isBlocked = false;
            holds.add(search, end);
            search.failure().ifPresent(this::giveUp);
            evict(search.takeKeys());
        }
    }

    /**
     * Evicts what a search has found so far, and keeps it for another try.
     *
     * @param wasBlocked true if a table was locked, or the server could not be asked
     */
    public void putBack(DependentSearch search, boolean wasBlocked) throws InterruptedException {
        if (search.equals(taken)) {
            if (waiting != null) {
                search.addAll(waiting);
                search.limitTo(budget.share());
            }
            waiting = search;
            taken = null;
            isBlocked = wasBlocked;
            evict(search.takeKeys());
        }
    }

    private boolean isIdle() {
        return waiting == null && taken == null && holds.isEmpty();
    }

    /** The place up to which every change has been followed to its keys. */
    Checkpoint doneUpTo(Checkpoint streamed) {
        return isIdle()
                ? streamed
                : holds.doneUpTo(
                        streamed,
                        Stream.of(taken, waiting).filter(Objects::nonNull).toList(),
                        longestJoin);
    }
}
