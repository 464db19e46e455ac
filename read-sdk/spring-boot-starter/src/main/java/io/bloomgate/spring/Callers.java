package io.bloomgate.spring;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.Route;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What the current thread is in: a web request, a transaction or a session. That decides whether a call may use the
 * cache, and whether what it loads may be stored. {@link RequestWatch} and {@link TransactionWatch} tell it of
 * beginnings and of writes.
 */
final class Callers {
    private static final Duration UNKNOWN_AGE = Duration.ofDays(1);

    @SuppressWarnings("ThreadLocalUsage") // One for each application, which announces to its own Redis.
    private final ThreadLocal<@Nullable Work> current = new ThreadLocal<>();

    private final Bloomgate gate;
    private final Orm orm;
    private final boolean readsOwnWrites;

    /** A request, or a transaction outside any. No snapshot or entity that the thread has is older than it. */
    private static final class Work {
        final Object owner;
        final long began = System.nanoTime();
        boolean hasCheckedForWrites;
        boolean hasUnannouncedWrite;

        Work(Object owner) {
            this.owner = owner;
        }
    }

    Callers(Bloomgate gate, Orm orm, boolean readsOwnWrites) {
        this.gate = gate;
        this.orm = orm;
        this.readsOwnWrites = readsOwnWrites;
    }

    /** Does nothing within other work, or if the thread has a session of unknown age. */
    void begin(Object owner) {
        if (current.get() == null && !isInTransactionScope() && resources().isEmpty()) {
            current.set(new Work(owner));
        }
    }

    @SuppressWarnings("ReferenceEquality")
    void end(Object owner) {
        Work work = current.get();
        if (work != null && work.owner == owner) {
            try {
                announceWrites();
            } finally {
                current.remove();
            }
        }
    }

    /** All writes of a request share one announcement, which must go out before its response. */
    void noteWrite() {
        Work work = current.get();
        if (work != null) {
            work.hasUnannouncedWrite = true;
        } else if (readsOwnWrites) {
            gate.announceWrite();
        }
    }

    void announceWrites() {
        Work work = current.get();
        if (readsOwnWrites && work != null && work.hasUnannouncedWrite) {
            work.hasUnannouncedWrite = false;
            gate.announceWrite();
        }
    }

    /** Makes the next read show this thread's writes, and those that any instance announced before its work began. */
    void catchUp() {
        announceWrites();
        Work work = current.get();
        if (readsOwnWrites && (work == null || !work.hasCheckedForWrites)) {
            gate.checkForWrites();
        }
        if (work != null) {
            work.hasCheckedForWrites = true;
        }
    }

    /** Neither the filter nor the cache knows of rows that are not committed. */
    boolean maySeeUncommittedRows() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && (!TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                        || Objects.equals(
                                TransactionSynchronizationManager.getCurrentTransactionIsolationLevel(),
                                TransactionDefinition.ISOLATION_READ_UNCOMMITTED));
    }

    /** How old the thread's view of the database may be. Empty if a query would begin a new one. */
    Optional<Duration> snapshotAge() {
        if (!isInTransactionScope() && resources().stream().allMatch(orm::isUnusedSession)) {
            return Optional.empty();
        }
        Work work = current.get();
        // Within a load from a replica, the connection at hand is the replica's.
        return Optional.of(
                work == null || Route.current() == Route.REPLICA
                        ? UNKNOWN_AGE
                        : Duration.ofNanos(System.nanoTime() - work.began));
    }

    /** An open session would keep a replica's connection for the rest of the request. */
    boolean canChooseItsServer() {
        return !isInTransactionScope() && resources().isEmpty();
    }

    boolean hasUnsavedChanges() {
        return resources().stream().anyMatch(orm::hasUnsavedChanges);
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
