package io.bloomgate.daemon.rebuild;

import com.google.common.base.Ticker;
import com.google.common.collect.Comparators;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.rebuild.History.Attempt;
import io.bloomgate.daemon.rebuild.History.Finished;
import io.bloomgate.daemon.rebuild.History.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one filter's next rebuild may begin, and which callers it serves. At most one runs and one waits. It
 * does no I/O, and runs under the {@link Rebuilder}'s lock.
 */
final class RebuildQueue {
    static final Duration FIRST_PAUSE = Duration.ofMillis(500);
    static final Duration LONGEST_PAUSE_UNTRUSTED = Duration.ofSeconds(30);
    static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

    /** Causes that do not mean a fault in the filter. A cancelled rebuild with such a cause is not repeated. */
    private static final Set<String> ROUTINE = Set.of("forced", "schedule");

    /** All calls that one attempt serves. */
    static final class Request {
        private final CompletableFuture<Finished> served = new CompletableFuture<>();
        private String cause;
        private boolean skipsPause;
        private volatile boolean cancelled;

        private Request(String cause) {
            this.cause = cause;
        }

        boolean isCancelled() {
            return cancelled;
        }
    }

    private final String name;
    private final Ticker ticker;
    private final InstantSource clock;
    private final BooleanSupplier isServing;
    private final Executor completions;
    private final LossBackOff backOff;

    private History history = History.EMPTY;
    private @Nullable Request waiting;
    private @Nullable Request running;
    private @Nullable String failure;
    private @Nullable Instant heldUntil;
    private long notBefore;
    private Duration pause = FIRST_PAUSE;
    private boolean stopped;
    private boolean awaitsBuild = true;
    private @Nullable Duration backOffDelay;

    /** @param completions completes the futures that this returns, so that no caller's code runs under the lock */
    RebuildQueue(String name, Ticker ticker, InstantSource clock, BooleanSupplier isServing, Executor completions) {
        this.name = name;
        this.ticker = ticker;
        this.clock = clock;
        this.isServing = isServing;
        this.completions = completions;
        this.notBefore = ticker.read();
        this.backOff = new LossBackOff(ticker);
    }

    CompletableFuture<Finished> request(String cause) {
        return stopped ? CompletableFuture.failedFuture(stoppedLeading()) : enqueue(cause).served;
    }

    /** Like {@link #request}, but skips any delay, since the operator may have fixed its cause. */
    CompletableFuture<Finished> requestNow(String cause) {
        backOff.reset();
        backOffFor(Duration.ZERO);
        enqueue(cause).skipsPause = true;
        return request(cause);
    }

    /** Replaces any earlier delay by the back-off's, since a filter that is out of service must not wait longer. */
    void requestAfterLoss(String cause) {
        Request next = enqueue(cause);
        awaitsBuild = true;
        backOff.trustLost();
        // A running scan is wasted too, but the back-off counts that when it ends.
        backOffFor(running != null || next.skipsPause ? Duration.ZERO : backOff.delayAfterLostScan(Duration.ZERO));
    }

    private void backOffFor(Duration time) {
        notBefore = ticker.read() + time.toNanos();
        heldUntil = null;
        backOffDelay = time.isZero() ? null : time;
    }

    private Request enqueue(String cause) {
        if (waiting == null) {
            waiting = new Request(cause);
        } else if (ROUTINE.contains(waiting.cause) && !ROUTINE.contains(cause)) {
            waiting.cause = cause;
        }
        return waiting;
    }

    boolean isWaiting() {
        return waiting != null;
    }

    boolean isRunning() {
        return running != null;
    }

    /** How long until the waiting request may begin; empty if none waits. */
    Optional<Duration> dueIn() {
        return waiting == null
                ? Optional.empty()
                : Optional.of(Duration.ofNanos(Math.max(0, notBefore - ticker.read())));
    }

    /** Call this once the waiting request is due. */
    Request begin() {
        Request request = Optional.ofNullable(waiting).orElseThrow();
        waiting = null;
        heldUntil = null;
        backOffDelay = null;
        running = request;
        awaitsBuild |= !isServing.getAsBoolean();
        return request;
    }

    /** Cancels the waiting and the running request. If there was either, delays automatic rebuilds by the hold. */
    void cancel(Duration hold) {
        Request dropped = waiting;
        if (dropped == null && running == null) {
            return;
        }
        notBefore = ticker.read() + hold.toNanos();
        heldUntil = clock.instant().plus(hold).truncatedTo(ChronoUnit.SECONDS);
        failure = null;
        waiting = null;
        if (running != null) {
            running.cancelled = true;
        }
        if (dropped != null) {
            giveUp(dropped);
        }
    }

    /** @param refusedByRedis why the upload keeps failing, if it does. It is tried again with no second scan. */
    Finished built(Request request, Duration took, Rebuild.Result result, Optional<String> refusedByRedis) {
        Finished finished =
                new Finished(request.cause, clock.instant(), took.toMillis(), result.rows(), result.drift());
        history = history.with(finished);
        awaitsBuild = false;
        backOff.scanBuilt(took);
        failure = null;
        pause = FIRST_PAUSE;
        running = null;
        refusedByRedis.ifPresentOrElse(
                reason -> refuse(request, new Refusal("Redis does not take the new generation yet: " + reason)),
                () -> request.served.completeAsync(() -> finished, completions));
        return finished;
    }

    /** Ends an attempt that was cancelled or lost trust. In the second case, the next attempt serves its callers. */
    void interrupted(Request request, Duration took, long rows) {
        record(request, request.cancelled ? Outcome.CANCELLED : Outcome.RESTARTED, took, rows, null);
        if (request.cancelled) {
            giveUp(request);
            return;
        }
        if (waiting == null || !waiting.skipsPause) {
            backOffFor(backOff.delayAfterLostScan(took));
        }
        request(request.cause)
                .whenComplete((finished, error) -> completions.execute(() -> {
                    if (error == null) {
                        request.served.complete(finished);
                    } else {
                        request.served.completeExceptionally(error);
                    }
                }));
    }

    /**
     * Ends a failed attempt, and queues another after a pause. Returns true if the reason is a new one.
     *
     * @param isLasting true if only the operator can fix it, so that frequent retries would be wasted
     */
    boolean failed(Request request, Duration took, long rows, String reason, boolean isLasting) {
        record(request, Outcome.FAILED, took, rows, reason);
        pause(isLasting || isServing.getAsBoolean() ? LONGEST_PAUSE : LONGEST_PAUSE_UNTRUSTED);
        boolean isNew = !reason.equals(failure);
        failure = reason;
        request(request.cause);
        refuse(request, new Refusal(reason));
        return isNew;
    }

    private void record(Request request, Outcome outcome, Duration took, long rows, @Nullable String reason) {
        history = history.withUnfinished(
                new Attempt(request.cause, outcome, clock.instant(), took.toMillis(), rows, 0, reason));
        running = null;
    }

    private void giveUp(Request request) {
        refuse(request, new Refusal("The rebuild of '" + name + "' was cancelled by an operator."));
        if (!ROUTINE.contains(request.cause) || !isServing.getAsBoolean()) {
            request(request.cause);
        }
    }

    private void pause(Duration longest) {
        pause = Comparators.min(pause, longest);
        if (waiting == null || !waiting.skipsPause) {
            notBefore = ticker.read() + pause.toNanos();
        }
        pause = pause.multipliedBy(2);
    }

    void stop() {
        stopped = true;
        if (waiting != null) {
            refuse(waiting, stoppedLeading());
        }
        if (running != null) {
            refuse(running, stoppedLeading());
        }
    }

    static Refusal stoppedLeading() {
        return new Refusal("This daemon has stopped leading, or a reload has changed the filter.");
    }

    private void refuse(Request request, Refusal reason) {
        completions.execute(() -> request.served.completeExceptionally(reason));
    }

    void inherited(Finished finished) {
        history = history.withInherited(finished);
        awaitsBuild = false;
    }

    /**
     * Whether the filter is trusted, and the history has the rebuild that made it so. New bits serve a moment before
     * their rebuild has ended, and a status that called the filter ready then would show the figures of an earlier one.
     */
    boolean isBuilt() {
        awaitsBuild |= !isServing.getAsBoolean();
        return !awaitsBuild;
    }

    History history() {
        return history;
    }

    @Nullable
    Instant heldUntil() {
        return heldUntil;
    }

    Optional<String> holdNotice() {
        return waiting == null || heldUntil == null
                ? Optional.empty()
                : Optional.of("Since a cancel, a rebuild (" + waiting.cause + ") is held back until " + heldUntil
                        + (isServing.getAsBoolean() ? "" : ", and the filter is not trusted")
                        + ". force-rebuild starts it now.");
    }

    Optional<String> backOffNotice() {
        return waiting == null || backOffDelay == null
                ? Optional.empty()
                : Optional.of(String.format(
                        Locale.ROOT,
                        "It keeps losing its trust, so its next scan waits %.1f s. The cause: %s. Once that is mended,"
                                + " force-rebuild starts the scan at once.",
                        backOffDelay.toMillis() / 1000.0,
                        waiting.cause));
    }

    @Nullable
    String failure() {
        return failure;
    }
}
