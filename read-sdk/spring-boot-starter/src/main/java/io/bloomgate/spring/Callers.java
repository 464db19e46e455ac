package io.bloomgate.spring;

import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.Route;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What the current thread is in: a web request, a transaction or a session. That decides whether a call may use the
 * cache, and whether what it loads may be stored. {@link RequestWatch} and {@link TransactionWatch} tell it of
 * beginnings and of writes.
 */
final class Callers {
    private static final long UNKNOWN_AGE_NANOS = Duration.ofDays(1).toNanos();

    @SuppressWarnings("ThreadLocalUsage") // One for each application.
    private final ThreadLocal<@Nullable Work> current = new ThreadLocal<>();

    private final WritingRequests writingRequests;
    private final Statements statements;
    private final Orm orm;

    enum Kind {
        READING_REQUEST,
        WRITING_REQUEST,
        TRANSACTION
    }

    /** A request, or a transaction outside any. */
    private static final class Work {
        final Object owner;
        final Kind kind;
        final @Nullable Work outer;

        /** No snapshot or entity that the thread has is older than this. */
        final long began;

        /** Null unless this is a request that may write. */
        final @Nullable FreshScope freshReads;

        Work(Object owner, Kind kind, @Nullable Work outer, long began, @Nullable FreshScope freshReads) {
            this.owner = owner;
            this.kind = kind;
            this.outer = outer;
            this.began = began;
            this.freshReads = freshReads;
        }
    }

    Callers(WritingRequests writingRequests, Statements statements, Orm orm) {
        this.statements = statements;
        this.writingRequests = writingRequests;
        this.orm = orm;
    }

    /** Begins a {@link Work}. Inside another, or in an open session, only a request that may write gets its own. */
    void begin(Object owner, Kind kind) {
        boolean mayWrite = kind == Kind.WRITING_REQUEST;
        Work outer = current.get();
        boolean isFirst = outer == null && canChooseItsServer();
        if (isFirst || mayWrite) {
            long began = isFirst ? System.nanoTime() : beganOf(outer);
            current.set(new Work(owner, kind, outer, began, mayWrite ? writingRequests.scopeOfRequest() : null));
        }
    }

    private static long beganOf(@Nullable Work work) {
        return work == null ? System.nanoTime() - UNKNOWN_AGE_NANOS : work.began;
    }

    @SuppressWarnings("ReferenceEquality")
    void end(Object owner) {
        Work work = current.get();
        if (work != null && work.owner == owner) {
            current.set(work.outer);
            if (work.freshReads != null) {
                work.freshReads.close();
            }
        }
    }

    /** Whether the thread is in a request that may write, whose reads must be fresh. */
    boolean mayWrite() {
        Work work = current.get();
        return work != null && work.freshReads != null;
    }

    /** True in a servlet's request, a transaction or a load. Such a thread is no event loop, and its state counts. */
    boolean mayBlock() {
        return current.get() != null || !canChooseItsServer() || Orm.isLoading();
    }

    /** The scope that one read must be made in, if the thread is in no request. Otherwise null. */
    @Nullable
    FreshScope scopeOfRead() {
        Work work = current.get();
        return work == null || work.kind == Kind.TRANSACTION ? writingRequests.scopeOfUnknownThread() : null;
    }

    /** False only if {@link #mayWrite} is, and {@link #scopeOfRead} would be null. */
    boolean needsFreshReads() {
        Work work = current.get();
        return (work == null || work.kind == Kind.TRANSACTION)
                ? writingRequests.areUnderWay()
                : work.freshReads != null;
    }

    void noteWrite() {
        writingRequests.noteWrite();
    }

    /** True if this thread's queries may give other rows than other callers get, so that it cannot use the cache. */
    boolean seesOwnRows() {
        return maySeeUncommittedRows() || orm.filtersRows();
    }

    private boolean maySeeUncommittedRows() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                        || statements.transactionHasWritten()
                        || Objects.equals(
                                TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
                                TransactionDefinition.ISOLATION_READ_UNCOMMITTED));
    }

    /**
     * A {@link System#nanoTime} from before the thread's view of the database. Empty if a query would begin a new one.
     */
    OptionalLong snapshotBegan() {
        Collection<Object> resources = resources();
        if (!isInTransactionScope()
                && (resources.isEmpty() || resources.stream().allMatch(orm::isUnusedSession))) {
            return OptionalLong.empty();
        }
        // Within a load from a replica, the connection at hand is the replica's.
        return OptionalLong.of(beganOf(Route.current() == Route.REPLICA ? null : current.get()));
    }

    /** False in a transaction or session, which would keep a replica's connection for the rest of the request. */
    boolean canChooseItsServer() {
        return !isInTransactionScope() && resources().isEmpty();
    }

    /** {@code SUPPORTS} and {@code NOT_SUPPORTED} have no transaction, but can hold a connection all the same. */
    private static boolean isInTransactionScope() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isSynchronizationActive();
    }

    private static Collection<Object> resources() {
        return TransactionSynchronizationManager.getResourceMap().values();
    }
}
