package io.bloomgate.sdk.internal.announce;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import io.bloomgate.format.Round;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The writer's side of announcements. It raises the mark, and then waits until no reader can be going by an earlier
 * one: until a daemon says that all readers with a lease have confirmed, or else until those leases have lapsed.
 */
public final class Announcer {
    /** Leaves room for a late timer within the promised second. */
    public static final Duration LONGEST_WAIT = Duration.ofMillis(950);

    private static final Duration RETRY_PAUSE = Duration.ofMillis(50);

    /** A round makes the daemon write at once what it would gather, so a loop of writes must not cause many. */
    private static final Duration BACKGROUND_DELAY = Duration.ofMillis(250);

    private final Marks marks;
    private final Timers timers;
    private final AtomicBoolean hasUnannouncedWrite = new AtomicBoolean();

    /** By mark, the end of each wait for readers. */
    @GuardedBy("this")
    private final NavigableMap<Long, CompletableFuture<Void>> waits = new TreeMap<>();

    @GuardedBy("this")
    private long finishedMark;

    public Announcer(Marks marks, Timers timers) {
        this.marks = marks;
        this.timers = timers;
    }

    /** Completes when every read shows the commits from before this call, or after {@link #LONGEST_WAIT}. */
    public CompletableFuture<Void> announce() {
        hasUnannouncedWrite.set(false);
        CompletableFuture<Void> done = new CompletableFuture<>();
        completeAt(timers.nanos() + LONGEST_WAIT.toNanos(), done);
        attempt(done);
        return done;
    }

    /** Has the commits from before this call announced in the background, unless a writer does so first. */
    public void announceSoon() {
        if (!hasUnannouncedWrite.get() && hasUnannouncedWrite.compareAndSet(false, true)) {
            timers.after(BACKGROUND_DELAY, this::announceWhatIsLeft);
        }
    }

    private CompletableFuture<?> announceWhatIsLeft() {
        return hasUnannouncedWrite.getAndSet(false) ? marks.announce(0) : CompletableFuture.completedFuture(null);
    }

    /** Announces what is left, and gives the lease back. */
    public CompletableFuture<?> leave() {
        return CompletableFuture.allOf(marks.stopReading(), announceWhatIsLeft());
    }

    private void attempt(CompletableFuture<Void> done) {
        marks.announce(1).whenComplete((written, failure) -> {
            if (failure == null) {
                // A failover during the wait may have lost the leases that it began with.
                awaitReaders(written).thenRun(() -> completeAt(marks.breakEnds(), done));
            } else if (marks.hasLongFailed()) {
                done.complete(null);
            } else if (!done.isDone()) {
                timers.after(RETRY_PAUSE, () -> attempt(done));
            }
        });
        if (!done.isDone() && marks.hasLongFailed()) {
            // Redis may be back. If it still hangs, each writer must not wait for its timeout.
            timers.after(RETRY_PAUSE, () -> {
                if (marks.hasLongFailed()) {
                    done.complete(null);
                }
            });
        }
    }

    private synchronized CompletableFuture<Void> awaitReaders(Marks.Written written) {
        CompletableFuture<Void> wait = waits.get(written.mark());
        if (wait == null) {
            wait = new CompletableFuture<>();
            waits.put(written.mark(), wait);
            wait.thenRun(() -> forget(written.mark()));
            // The daemon's word can overtake the script's reply.
            completeAt(written.mark() <= finishedMark ? timers.nanos() : written.leasesEnd(), wait);
        }
        return wait;
    }

    private synchronized void forget(long mark) {
        waits.remove(mark);
    }

    private void completeAt(long time, CompletableFuture<Void> future) {
        if (time - timers.nanos() <= 0) {
            future.complete(null);
        } else {
            timers.unlessDone(future, time, () -> future.complete(null));
        }
    }

    /** Takes the messages of the rounds' channel. */
    public void onMessage(Message message) {
        if (message instanceof Round round) {
            marks.onRound(round);
        } else if (message instanceof Message.Finished finished && marks.isOwn(finished.marksId())) {
            waitsUpTo(finished.mark()).forEach(wait -> wait.complete(null));
        } else if (message instanceof Message.Forget) {
            marks.onBreak();
        }
    }

    private synchronized List<CompletableFuture<Void>> waitsUpTo(long mark) {
        finishedMark = mark;
        return List.copyOf(waits.headMap(mark, true).values());
    }
}
