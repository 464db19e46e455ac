package io.bloomgate.format;

import static java.util.Collections.frequency;
import static java.util.Objects.requireNonNull;

import com.google.common.net.HostAndPort;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Keeps asking Redis's Sentinels where the primary is. After a failover the old one can go on as a primary for about 10
 * s, so a connection to it shows nothing wrong. The event {@code +switch-master} would not do: it comes only when all
 * replicas have been moved, and a client that was not listening never learns of it.
 *
 * <p>Each Sentinel is asked by itself, so one that hangs delays no other. A Sentinel that changes its answer is
 * followed at once. One that repeats itself is not, since it may only be lagging. A first answer is followed if more
 * Sentinels give it than name the present primary. A Sentinel that does not answer has no say.
 */
public final class SentinelWatch {
    /** The pause between two questions to one Sentinel. */
    public static final Duration PAUSE = Duration.ofMillis(150);

    /** One Sentinel. */
    public interface Sentinel {
        /** Must not block, and must end within a time limit. */
        CompletableFuture<HostAndPort> askForPrimary();
    }

    private final List<? extends Sentinel> sentinels;
    private final Executor afterPause;
    private final Runnable onSwitch;
    private final CompletableFuture<Void> firstOutcome = new CompletableFuture<>();
    private final Map<Sentinel, HostAndPort> answers = new HashMap<>();
    private final Set<Sentinel> failedOnce = new HashSet<>();
    private @Nullable HostAndPort primary;
    private @Nullable HostAndPort inUse;
    private @Nullable Throwable lastFailure;
    private volatile boolean stopped;

    /** {@code onSwitch} runs after each answer for as long as the address that was last given out is the wrong one. */
    public SentinelWatch(List<? extends Sentinel> sentinels, Executor afterPause, Runnable onSwitch) {
        this.sentinels = sentinels;
        this.afterPause = afterPause;
        this.onSwitch = onSwitch;
        sentinels.forEach(this::ask);
    }

    /** Where to connect, at the start or once a connection is lost. Fails if no Sentinel has ever answered. */
    public CompletableFuture<HostAndPort> nextAddress() {
        return firstOutcome.thenCompose(unused -> giveOut());
    }

    public void stop() {
        stopped = true;
    }

    private void ask(Sentinel sentinel) {
        if (!stopped) {
            sentinel.askForPrimary().whenComplete((named, failure) -> {
                afterPause.execute(() -> ask(sentinel));
                if (failure == null) {
                    boolean switched = noteAnswer(sentinel, named);
                    firstOutcome.complete(null);
                    if (switched) {
                        onSwitch.run();
                    }
                } else if (noteFailure(sentinel, failure) == sentinels.size()) {
                    firstOutcome.complete(null);
                }
            });
        }
    }

    /** Returns whether the address in use is the wrong one. */
    private synchronized boolean noteAnswer(Sentinel sentinel, HostAndPort named) {
        HostAndPort before = answers.put(sentinel, named);
        if (before == null ? votesFor(named) > votesFor(primary) : !named.equals(before)) {
            primary = named;
        }
        return inUse != null && !inUse.equals(primary);
    }

    /** Returns how many Sentinels have ever failed. */
    private synchronized int noteFailure(Sentinel sentinel, Throwable failure) {
        answers.remove(sentinel);
        lastFailure = failure;
        failedOnce.add(sentinel);
        return failedOnce.size();
    }

    private synchronized CompletableFuture<HostAndPort> giveOut() {
        HostAndPort present = primary;
        if (present == null) {
            return CompletableFuture.failedFuture(requireNonNull(lastFailure));
        }
        if (present.equals(inUse)) {
            // That address has failed. It may have come from a Sentinel that lags, so another gets its turn.
            primary = answers.values().stream()
                    .filter(other -> !other.equals(present) && votesFor(other) >= votesFor(present))
                    .findFirst()
                    .orElse(present);
        }
        inUse = primary;
        return CompletableFuture.completedFuture(requireNonNull(inUse));
    }

    private int votesFor(@Nullable HostAndPort address) {
        return address == null ? 0 : frequency(answers.values(), address);
    }
}
