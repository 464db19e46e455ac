package io.bloomgate.sdk.internal.jdbc;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.sdk.internal.runtime.Timers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The commits that each thread has made and not yet waited for, and the rule of when it waits.
 *
 * <p>Every commit is announced in the background. Its thread also waits for an announcement, once for all its commits,
 * at a point where it should hold no connection: at the end of its outermost {@link Scope}, or, if it is in none, when
 * it has closed a connection and has no other in a transaction. Connections that are merely open do not count, since a
 * pool around a watched data source keeps its own open for ever.
 *
 * <p>A thread that reads a cache before then begins the announcement early. Its later wait shares that one, unless it
 * has committed again.
 */
public final class PendingWrites {
    /** How a write was committed, which decides whether its thread waits. */
    public enum Commit {
        AUTOCOMMIT,
        TRANSACTION,
        /** A connection was closed with a write in its transaction, which a JTA manager may yet commit. */
        PERHAPS_LATER
    }

    private static final class OfThread {
        final AtomicInteger transactions = new AtomicInteger();
        final WaitBudget autocommitWaits;

        /** The open connections whose transactions have ended within the present scope. */
        final List<Object> aboutToClose = new ArrayList<>();

        int scopes;
        int outerCalls;
        volatile boolean owesWait;
        boolean owesWaitForTransaction;
        boolean mayCommitLater;
        boolean needsAnnouncement;

        /** The last one that this thread began, until it is seen to have ended. */
        @Nullable
        CompletableFuture<?> announcement;

        OfThread(Timers timers) {
            autocommitWaits = new WaitBudget(timers.nanos());
        }
    }

    @SuppressWarnings("ThreadLocalUsage") // One for each Bloomgate, which announces to its own Redis.
    private final ThreadLocal<@Nullable OfThread> threads = new ThreadLocal<>();

    private final Announcements announcements;
    private final Timers timers;

    /** Counts the commits, of all threads, for which no scope waits. */
    private final AtomicLong unscoped = new AtomicLong();

    /** How many of those an announcement that has ended is known to cover. */
    private final AtomicLong unscopedAnnounced = new AtomicLong();

    public PendingWrites(Announcements announcements, Timers timers) {
        this.announcements = announcements;
        this.timers = timers;
    }

    private OfThread own() {
        OfThread own = threads.get();
        if (own == null) {
            own = new OfThread(timers);
            threads.set(own);
        }
        return own;
    }

    public void noteCommit(Commit commit) {
        OfThread own = own();
        own.needsAnnouncement = true;
        own.owesWait = true;
        own.owesWaitForTransaction |= commit == Commit.TRANSACTION;
        own.mayCommitLater |= commit == Commit.PERHAPS_LATER;
        if (own.scopes == 0) {
            unscoped.incrementAndGet();
        }
        announcements.soon();
    }

    /** What a read on this thread must wait for, to show the thread's own commits. Null if there is nothing. */
    public @Nullable CompletableFuture<?> announceOwn() {
        OfThread own = threads.get();
        return own == null ? null : announce(own);
    }

    private @Nullable CompletableFuture<?> announce(OfThread own) {
        if (own.needsAnnouncement) {
            own.needsAnnouncement = false;
            own.announcement = announceNow();
        }
        if (own.announcement != null && own.announcement.isDone()) {
            own.announcement = null;
        }
        return own.announcement;
    }

    private CompletableFuture<?> announceNow() {
        long covered = unscoped.get();
        return announcements.now().thenRun(() -> unscopedAnnounced.accumulateAndGet(covered, Math::max));
    }

    /** Keeps this thread from waiting at a close until the result is run, which any thread may do, once. */
    Runnable beginTransaction() {
        AtomicInteger transactions = own().transactions;
        transactions.incrementAndGet();
        return transactions::decrementAndGet;
    }

    void noteEndOfTransaction(Object connection) {
        OfThread own = own();
        if (own.scopes > 0 && own.outerCalls == 0 && !own.aboutToClose.contains(connection)) {
            own.aboutToClose.add(connection);
        }
    }

    /** Until {@link #leaveCall}, the connections that this thread uses lie within another. */
    void enterCall() {
        own().outerCalls++;
    }

    void leaveCall() {
        own().outerCalls--;
    }

    void afterClose(Object connection) {
        OfThread own = own();
        own.aboutToClose.remove(connection);
        if (!own.owesWait || own.scopes > 0 || own.outerCalls > 0 || own.transactions.get() > 0) {
            return;
        }
        // A JTA commit comes after this close, so the thread's next read needs an announcement of its own.
        boolean mayCommitLater = own.mayCommitLater;
        long now = timers.nanos();
        if (own.owesWaitForTransaction) {
            await(own);
        } else if (own.autocommitWaits.allowsWait(now)) {
            await(own);
            own.autocommitWaits.charge(now, timers.nanos());
        } else {
            settle(own);
        }
        own.needsAnnouncement |= mayCommitLater;
    }

    private void await(OfThread own) {
        own.needsAnnouncement |= own.mayCommitLater;
        CompletableFuture<?> announcement = announce(own);
        if (announcement != null) {
            announcements.await(announcement);
        }
        settle(own);
    }

    private static void settle(OfThread own) {
        own.owesWait = false;
        own.owesWaitForTransaction = false;
        own.mayCommitLater = false;
    }

    public Scope openScope() {
        return new Scope();
    }

    /** The working of a {@code WriteScope}, which says what each method promises. */
    public final class Scope {
        private final Thread thread = Thread.currentThread();
        private final OfThread owner = own();
        private final int outerScopes = owner.scopes;
        private final long unscopedBefore = unscoped.get();
        private volatile boolean includesOtherThreads;
        private volatile boolean isClosed;

        private Scope() {
            owner.scopes++;
        }

        public void includeOtherThreads() {
            includesOtherThreads = true;
        }

        public boolean isPending() {
            return (!isClosed && owner.owesWait) || isPendingElsewhere();
        }

        private boolean isPendingElsewhere() {
            return includesOtherThreads && unscoped.get() > Math.max(unscopedBefore, unscopedAnnounced.get());
        }

        public void await() {
            if (!isPending()) {
                return;
            }
            boolean isForOthers = isPendingElsewhere();
            if (isClosed || !thread.equals(Thread.currentThread())) {
                announcements.await(announceNow());
            } else {
                owner.needsAnnouncement |= isForOthers;
                PendingWrites.this.await(owner);
            }
            // Once, or a thread that keeps writing would make each part of a response wait.
            if (isForOthers) {
                includesOtherThreads = false;
            }
        }

        /** With {@code leavesWaitToConnection}, a connection that is about to be closed takes the wait over. */
        public void close(boolean leavesWaitToConnection) {
            if (isClosed) {
                return;
            }
            checkState(
                    thread.equals(Thread.currentThread()), "A write scope must be closed by the thread that made it.");
            if (outerScopes == 0) {
                if (!leavesWaitToConnection || owner.aboutToClose.isEmpty()) {
                    await();
                } else if (owner.owesWait) {
                    owner.owesWaitForTransaction = true;
                    unscoped.incrementAndGet();
                }
                owner.aboutToClose.clear();
            }
            // Not a decrement, so that an inner scope that was never closed ends here too.
            owner.scopes = Math.min(owner.scopes, outerScopes);
            isClosed = true;
        }
    }
}
