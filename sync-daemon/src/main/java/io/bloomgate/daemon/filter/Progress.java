package io.bloomgate.daemon.filter;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A position that advances through one server's binlog, with futures that complete when it passes theirs. */
public final class Progress {
    private static final int MAX_WAITERS = 1024;

    private record Waiter(BinlogPosition position, CompletableFuture<Void> passed) {}

    @GuardedBy("this")
    private final Deque<Waiter> waiters = new ArrayDeque<>();

    @GuardedBy("this")
    private Checkpoint reached;

    @GuardedBy("this")
    private boolean ended;

    public Progress(Checkpoint start) {
        reached = start;
    }

    public synchronized Checkpoint reached() {
        return reached;
    }

    public void reach(Checkpoint checkpoint) {
        List<Waiter> passed = new ArrayList<>();
        synchronized (this) {
            if (ended || checkpoint.position().isBefore(reached.position())) {
                return;
            }
            reached = checkpoint;
            while (!waiters.isEmpty()
                    && !reached.position().isBefore(waiters.element().position())) {
                passed.add(waiters.remove());
            }
        }
        passed.forEach(waiter -> waiter.passed().complete(null));
    }

    public synchronized CompletableFuture<Void> passing(BinlogPosition position) {
        if (!ended && !reached.position().isBefore(position)) {
            return CompletableFuture.completedFuture(null);
        }
        if (ended || waiters.size() == MAX_WAITERS) {
            return CompletableFuture.failedFuture(new IllegalStateException("The stream has ended or is far behind."));
        }
        Waiter waiter = new Waiter(position, new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.passed();
    }

    public void end() {
        List<Waiter> abandoned;
        synchronized (this) {
            ended = true;
            abandoned = List.copyOf(waiters);
            waiters.clear();
        }
        abandoned.forEach(waiter -> waiter.passed().cancel(false));
    }
}
