package io.bloomgate.daemon.scan;

import com.google.common.base.Stopwatch;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.publish.Generation;
import io.bloomgate.daemon.publish.Publisher;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one filter's rebuilds, one at a time. All requests that wait are served by the next one to begin. */
public final class Rebuilder {
    private static final Logger LOG = LoggerFactory.getLogger(Rebuilder.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    private static final Duration INSTALL_POLL = Duration.ofMillis(10);
    private static final Duration REDIS_FAILURE_LIMIT = Duration.ofSeconds(10);

    /** A rebuild that has switched. */
    public record Finished(String cause, Instant finishedAt, long millis, long rows, long drift) {}

    private record Request(String cause, CompletableFuture<Finished> served) {}

    private final String name;
    private final Scanned filter;
    private final Semaphore scans;
    private @Nullable Request waiting;
    private boolean busy;
    private @Nullable Rebuild running;
    private @Nullable Finished last;
    private @Nullable String failure;
    private long count;
    private long drift;

    /** {@code scans} limits how many filters scan at once. */
    public Rebuilder(String name, Scanned filter, Semaphore scans) {
        this.name = name;
        this.filter = filter;
        this.scans = scans;
    }

    /** Completes when Redis serves a generation whose scan began after this call, or fails with the reason. */
    public synchronized CompletableFuture<Finished> request(String cause) {
        if (waiting == null || waiting.served().isDone()) {
            waiting = new Request(cause, new CompletableFuture<>());
        }
        notifyAll();
        return waiting.served();
    }

    /** Requests a rebuild unless one is waiting or running. */
    public synchronized void requestIfIdle(String cause) {
        if (waiting == null && !busy) {
            request(cause);
        }
    }

    /** Runs until the thread is interrupted. */
    public void serve() throws InterruptedException {
        Duration pause = FIRST_PAUSE;
        try {
            while (true) {
                if (attempt(next())) {
                    pause = FIRST_PAUSE;
                } else {
                    Thread.sleep(pause.toMillis());
                    pause = pause.multipliedBy(2).compareTo(LONGEST_PAUSE) < 0 ? pause.multipliedBy(2) : LONGEST_PAUSE;
                }
            }
        } finally {
            request("").completeExceptionally(stopped());
        }
    }

    private synchronized Request next() throws InterruptedException {
        busy = false;
        while (waiting == null || filter.shards().isEmpty()) {
            wait();
        }
        Request request = waiting;
        waiting = null;
        busy = true;
        return request;
    }

    /** The table can be scanned again. */
    public synchronized void wake() {
        notifyAll();
    }

    /** Returns false if it must be tried again. */
    private boolean attempt(Request request) throws InterruptedException {
        try {
            Stopwatch time = Stopwatch.createStarted();
            Rebuild.Result result = scan();
            Optional<String> refused = awaitInstalled(result.generation());
            Finished finished = new Finished(
                    request.cause(), Instant.now(), time.elapsed().toMillis(), result.rows(), result.drift());
            record(finished);
            // The upload is tried again from memory, with no second scan.
            refused.ifPresentOrElse(
                    reason -> request.served()
                            .completeExceptionally(
                                    new Refusal("Redis does not take the new generation yet: " + reason)),
                    () -> request.served().complete(finished));
            return true;
        } catch (CancellationException trustWithdrawn) {
            request(request.cause()).whenComplete((finished, error) -> {
                if (error == null) {
                    request.served().complete(finished);
                } else {
                    request.served().completeExceptionally(error);
                }
            });
        } catch (SQLException | RuntimeException e) {
            String reason = filter.database().explain(e);
            fail(reason);
            request.served().completeExceptionally(new Refusal(reason));
            request(request.cause());
        } catch (InterruptedException e) {
            request.served().completeExceptionally(stopped());
            throw e;
        }
        return false;
    }

    private static Refusal stopped() {
        return new Refusal("This daemon has stopped leading.");
    }

    private Rebuild.Result scan() throws SQLException, InterruptedException {
        scans.acquire();
        try {
            Rebuild rebuild = new Rebuild(filter, filter.shards().orElseThrow(CancellationException::new));
            setRunning(rebuild);
            return rebuild.run();
        } finally {
            setRunning(null);
            scans.release();
        }
    }

    /** Returns why Redis keeps failing, if it does. */
    private Optional<String> awaitInstalled(Generation generation) throws InterruptedException {
        Publisher publisher = filter.publisher();
        Stopwatch time = Stopwatch.createStarted();
        while (!publisher.isInstalled(generation)) {
            if (publisher.serving().isEmpty()) {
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

    private synchronized void setRunning(@Nullable Rebuild rebuild) {
        running = rebuild;
    }

    private synchronized void record(Finished finished) {
        last = finished;
        failure = null;
        count++;
        drift += finished.drift();
        LOG.info(
                "Filter '{}' was built from {} rows in {} ms ({}).",
                name,
                finished.rows(),
                finished.millis(),
                finished.cause());
        if (finished.drift() > 0) {
            LOG.warn(
                    "Filter '{}' had lacked {} keys. Does something write with sql_log_bin=0?", name, finished.drift());
        }
    }

    private synchronized void fail(String reason) {
        if (!reason.equals(failure)) {
            LOG.warn("The rebuild of filter '{}' failed, and will be tried again. {}", name, reason);
        }
        failure = reason;
    }

    /** What the status shows. */
    public record Report(
            @Nullable Rebuild running,
            @Nullable Finished last,
            @Nullable String failure,
            long count,
            long drift) {}

    public synchronized Report report() {
        return new Report(running, last, failure, count, drift);
    }
}
