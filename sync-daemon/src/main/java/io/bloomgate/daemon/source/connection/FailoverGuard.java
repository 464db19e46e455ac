package io.bloomgate.daemon.source.connection;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the database's address still leads to the streamed server. A fence passes only if a successful probe
 * began at most {@link #VALIDITY} before it. So from that long after a failover no fence passes, however slow or stuck
 * the probes are. A fence that no probe covers yet waits for one.
 */
final class FailoverGuard {
    static final Duration VALIDITY = Duration.ofSeconds(1);
    /** A shorter time without a successful probe delays some fences, but leaves the daemon ready. */
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private record Waiter(long askedAt, CompletableFuture<Void> covered) {}

    private final LongSupplier nanoTime;

    @GuardedBy("this")
    private final Deque<Waiter> waiters = new ArrayDeque<>();

    @GuardedBy("this")
    private long validUntil;

    @GuardedBy("this")
    private long lastValidAt;

    @GuardedBy("this")
    private @Nullable String failure;

    FailoverGuard(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        lastValidAt = nanoTime.getAsLong();
        validUntil = lastValidAt;
    }

    /** Completes once a probe covers this moment, and fails if the probes do. */
    synchronized CompletableFuture<Void> coverNow() {
        long now = nanoTime.getAsLong();
        if (now - validUntil < 0) {
            return CompletableFuture.completedFuture(null);
        }
        if (failure != null) {
            return CompletableFuture.failedFuture(new IllegalStateException(failure));
        }
        Waiter waiter = new Waiter(now, new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.covered();
    }

    /** Records that a probe which began at this time reached the same server. Probes may end in any order. */
    void confirmed(long beganAt) {
        List<Waiter> covered = new ArrayList<>();
        synchronized (this) {
            failure = null;
            long until = beganAt + VALIDITY.toNanos();
            if (until - validUntil > 0) {
                validUntil = until;
                if (nanoTime.getAsLong() - until < 0) {
                    lastValidAt = until;
                }
            }
            while (!waiters.isEmpty() && waiters.element().askedAt() - validUntil < 0) {
                covered.add(waiters.remove());
            }
        }
        covered.forEach(waiter -> waiter.covered().complete(null));
    }

    /** Records a failed probe. Earlier successful ones stay valid. */
    void failed(String reason) {
        List<Waiter> abandoned;
        synchronized (this) {
            failure = reason;
            abandoned = List.copyOf(waiters);
            waiters.clear();
        }
        abandoned.forEach(waiter -> waiter.covered().completeExceptionally(new IllegalStateException(reason)));
    }

    /** Why fences fail or are late, once they have been for a while. */
    synchronized Optional<String> obstacle() {
        if (nanoTime.getAsLong() - lastValidAt < PATIENCE.toNanos()) {
            return Optional.empty();
        }
        return Optional.of("A failover cannot be ruled out, since "
                + (failure == null
                        ? "a new connection to the database takes over a second."
                        : "no new connection can be made. " + failure));
    }
}
