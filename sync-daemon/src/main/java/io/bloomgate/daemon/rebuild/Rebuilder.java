package io.bloomgate.daemon.rebuild;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.Build;
import io.bloomgate.daemon.filter.Generation;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.rebuild.History.Finished;
import io.bloomgate.daemon.rebuild.RebuildQueue.Request;
import io.bloomgate.daemon.threads.Workers;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one filter's rebuilds when its {@link RebuildQueue} says so, on threads that all filters share. */
public final class Rebuilder {
    private static final Logger LOG = LoggerFactory.getLogger(Rebuilder.class);
    private static final Duration INSTALL_POLL = Duration.ofMillis(10);
    private static final Duration REDIS_FAILURE_LIMIT = Duration.ofSeconds(10);

    /**
     * What a cancel did.
     *
     * @param cancelled false if nothing ran or waited, or the switch had been made
     * @param serving whether the filter has a trusted generation
     * @param heldUntil no automatic rebuild begins before this
     * @param resumesAt when the daemon starts again, if the filter needs the rebuild
     */
    public record Cancellation(
            String filter,
            boolean cancelled,
            boolean serving,
            @Nullable Instant heldUntil,
            @Nullable Instant resumesAt) {}

    /**
     * What the status shows.
     *
     * @param failure why the last attempt failed, or why a rebuild that is needed is held back
     */
    public record Report(
            @Nullable Rebuild running,
            @Nullable String failure,
            History history,
            boolean isBuilt,
            @Nullable Instant heldUntil) {}

    private final String name;
    private final Rebuildable filter;
    private final Executor scans;
    private volatile boolean isStopped;

    @GuardedBy("this")
    private final RebuildQueue queue;

    @GuardedBy("this")
    private @Nullable Rebuild scanning;

    /** The scheduled check of the queue; null once that has begun. */
    @GuardedBy("this")
    private @Nullable ScheduledFuture<?> planned;

    /** Completes when the running attempt ends, with true if it was cancelled before its switch. */
    @GuardedBy("this")
    private CompletableFuture<Boolean> attemptEnded = CompletableFuture.completedFuture(false);

    /**
     * @param scans has a thread for each filter that may scan at once
     * @param completions completes the futures of requests
     */
    public Rebuilder(String name, Rebuildable filter, Executor scans, Executor completions) {
        this.name = name;
        this.filter = filter;
        this.scans = scans;
        this.queue =
                new RebuildQueue(name, Ticker.systemTicker(), InstantSource.system(), this::isServing, completions);
    }

    /** Completes when Redis serves a generation whose scan began after this call, or fails with the reason. */
    public synchronized CompletableFuture<Finished> request(String cause) {
        CompletableFuture<Finished> served = queue.request(cause);
        wake();
        return served;
    }

    /** Like {@link #request}, but skips any delay, and scans every server. */
    public synchronized CompletableFuture<Finished> requestNow(String cause) {
        filter.state().requireFullRebuild();
        CompletableFuture<Finished> served = queue.requestNow(cause);
        wake();
        return served;
    }

    /** Requests a rebuild of a filter that has just lost trust. It begins at once, unless that keeps happening. */
    public synchronized void requestAfterLoss(String cause) {
        queue.requestAfterLoss(cause);
        logBackOff();
        wake();
    }

    @GuardedBy("this")
    private void logBackOff() {
        queue.backOffNotice().ifPresent(notice -> LOG.warn("Filter '{}' is not trusted. {}", name, notice));
    }

    public synchronized void requestIfIdle(String cause) {
        if (!queue.isWaiting() && !queue.isRunning()) {
            request(cause);
        }
    }

    /** Records the build of a generation that was taken over from an earlier leader. */
    public synchronized void inherited(Build build) {
        queue.inherited(new Finished("an earlier leader's", build.finishedAt(), build.millis(), build.keys(), 0));
    }

    /** Schedules a check of the queue for when its request is due. Call this after an inspection too. */
    public synchronized void wake() {
        Duration dueIn = queue.dueIn().orElse(null);
        if (dueIn == null || queue.isRunning()) {
            return;
        }
        // A check that is already due keeps its place in the line for a thread.
        if (planned != null && planned.getDelay(NANOSECONDS) > dueIn.toNanos() && planned.cancel(false)) {
            planned = null;
        }
        if (planned == null) {
            planned = Workers.after(dueIn, () -> scans.execute(this::runIfDue));
        }
    }

    /**
     * Ends the running and the waiting rebuild, and begins no automatic one for {@code hold}. One that the filter needs
     * is begun again then. Completes when the scan has stopped.
     */
    public CompletableFuture<Cancellation> cancel(Duration hold) {
        boolean droppedOne;
        CompletableFuture<Boolean> stoppedOne;
        synchronized (this) {
            droppedOne = queue.isWaiting();
            stoppedOne = queue.isRunning() ? attemptEnded : CompletableFuture.completedFuture(false);
            queue.cancel(hold);
            if (scanning != null) {
                scanning.cancel();
            }
            wake();
        }
        return stoppedOne.thenApply(inTime -> cancellation(inTime || droppedOne));
    }

    private synchronized Cancellation cancellation(boolean cancelled) {
        if (cancelled) {
            LOG.warn(
                    "The rebuild of filter '{}' was cancelled. {}",
                    name,
                    queue.holdNotice().orElse("The old generation serves on."));
        }
        return new Cancellation(
                name, cancelled, isServing(), queue.heldUntil(), queue.isWaiting() ? queue.heldUntil() : null);
    }

    public synchronized Report report() {
        return new Report(
                scanning,
                queue.holdNotice().or(queue::backOffNotice).orElse(queue.failure()),
                queue.history(),
                queue.isBuilt(),
                queue.heldUntil());
    }

    /** Ends a running scan too, since its thread may go on to serve other filters. */
    public synchronized void stop() {
        isStopped = true;
        queue.stop();
        if (scanning != null) {
            scanning.cancel();
        }
    }

    private void runIfDue() {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        Request request = beginIfDue(ended);
        if (request == null) {
            return;
        }
        try {
            ended.complete(attempt(request));
            wake();
        } catch (InterruptedException leadLost) {
            ended.completeExceptionally(RebuildQueue.stoppedLeading());
        }
    }

    private synchronized @Nullable Request beginIfDue(CompletableFuture<Boolean> ended) {
        planned = null;
        if (isStopped || queue.isRunning() || filter.shards().isEmpty()) {
            return null;
        }
        if (queue.dueIn().filter(Duration::isZero).isEmpty()) {
            wake();
            return null;
        }
        attemptEnded = ended;
        return queue.begin();
    }

    /** Returns whether it was cancelled before its switch. */
    private boolean attempt(Request request) throws InterruptedException {
        Stopwatch time = Stopwatch.createStarted();
        Rebuild rebuild = null;
        try {
            Generation next;
            try {
                rebuild = begin(request);
                next = rebuild.run();
            } finally {
                endScan();
            }
            built(request, rebuild.result(), awaitInstalled(next), time);
            return false;
        } catch (RuntimeException e) {
            return notBuilt(request, e, time.elapsed(), rebuild == null ? 0 : rebuild.scanned());
        }
    }

    private synchronized Rebuild begin(Request request) {
        if (isStopped || request.isCancelled()) {
            throw new CancellationException();
        }
        scanning = new Rebuild(filter, filter.shards().orElseThrow(CancellationException::new));
        return scanning;
    }

    private void endScan() {
        synchronized (this) {
            scanning = null;
        }
        filter.memory().release(filter);
    }

    /** Waits until Redis has the generation. If Redis keeps failing, returns the reason instead. */
    private Optional<String> awaitInstalled(Generation generation) throws InterruptedException {
        Publisher publisher = filter.publisher();
        Stopwatch time = Stopwatch.createStarted();
        while (!publisher.isInstalled(generation)) {
            if (isStopped || !filter.state().serving().equals(Optional.of(generation))) {
                throw new CancellationException();
            }
            if (time.elapsed().compareTo(REDIS_FAILURE_LIMIT) > 0
                    && publisher.failure().isPresent()) {
                return publisher.failure();
            }
            Thread.sleep(INSTALL_POLL.toMillis());
        }
        return Optional.empty();
    }

    private synchronized void built(
            Request request, Rebuild.Result result, Optional<String> refusedByRedis, Stopwatch time) {
        Finished finished = queue.built(request, time.elapsed(), result, refusedByRedis);
        if (!filter.spec().gate()) {
            LOG.info("Filter '{}' is in service ({}). It only evicts, and needs no scan.", name, finished.cause());
            return;
        }
        LOG.info(
                "Filter '{}' was built from {} rows in {} ms ({}).",
                name,
                finished.rows(),
                finished.millis(),
                finished.cause());
        if (finished.drift() > 0) {
            LOG.warn("Filter '{}' had lacked {} keys.", name, finished.drift());
        }
    }

    private synchronized boolean notBuilt(Request request, Exception thrown, Duration took, long rows) {
        if (request.isCancelled() || thrown instanceof CancellationException) {
            queue.interrupted(request, took, rows);
            logBackOff();
            return request.isCancelled();
        }
        String reason = String.valueOf(thrown.getMessage());
        if (queue.failed(request, took, rows, reason, thrown instanceof MemoryAdmission.TooLarge)) {
            LOG.warn("The rebuild of filter '{}' failed, and will be tried again. {}", name, reason);
        }
        LOG.debug("The failure in full:", thrown);
        return false;
    }

    private boolean isServing() {
        return filter.state().serving().isPresent();
    }
}
