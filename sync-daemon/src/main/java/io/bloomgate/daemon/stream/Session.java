package io.bloomgate.daemon.stream;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.bloomgate.daemon.inspect.BinlogPosition;
import io.bloomgate.daemon.inspect.Database;
import io.bloomgate.daemon.inspect.Primary;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** One binlog connection and one status connection, to the same server, for as long as both can be believed. */
final class Session {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    /** An idle server sends a heartbeat each second. */
    private static final Duration SILENCE_LIMIT = Duration.ofSeconds(5);

    private static final Duration ADDRESS_CHECK_INTERVAL = Duration.ofSeconds(5);

    private final Database database;
    private final Primary primary;
    private final Tap tap;
    private final List<? extends Follower> followers;
    private final SettleClock settleClock = new SettleClock();
    private volatile long probeSentAt = System.nanoTime();
    private volatile CompletableFuture<Duration> probe = CompletableFuture.completedFuture(Duration.ZERO);
    private volatile boolean hasCaughtUp;

    Session(Database database, Primary primary, Tap tap, List<? extends Follower> followers) {
        this.database = database;
        this.primary = primary;
        this.tap = tap;
        this.followers = followers;
    }

    /** The binlog connection was opened between two others to one server, so it leads there too. */
    void awaitStart() throws SQLException, InterruptedException, ExecutionException, TimeoutException {
        CompletableFuture.anyOf(tap.started(), tap.ended()).get(START_LIMIT.toMillis(), MILLISECONDS);
        checkAddress();
    }

    /** Reads the binlog's end, and completes when the stream has passed it. */
    CompletableFuture<?> catchUp() {
        try {
            BinlogPosition streamed = tap.progress().reached().position();
            BinlogPosition end = primary.end();
            if (end.isBefore(streamed)) {
                throw new BrokenHistory("The binlog has been reset.");
            }
            return tap.progress().passing(end);
        } catch (SQLException | RuntimeException e) {
            tap.fail(e);
            return CompletableFuture.failedFuture(e);
        }
    }

    boolean hasCaughtUp() {
        return hasCaughtUp;
    }

    /** How long the stream took, or has taken so far, to reach the end that was last read. */
    Duration lag() {
        return probe.getNow(Duration.ofNanos(System.nanoTime() - probeSentAt));
    }

    /** Returns when the tables must be inspected again, and throws when the session has failed. */
    void monitor(Duration step) throws SQLException, InterruptedException, ExecutionException {
        Duration sinceAddressCheck = Duration.ZERO;
        probe();
        while (!endsWithin(step)) {
            if (tap.silence().compareTo(SILENCE_LIMIT) > 0) {
                throw new IllegalStateException("The binlog connection has gone silent.");
            }
            primary.checkNotReplica();
            probe();
            Duration settling = settleClock.runs(primary.semiSync()) ? step : Duration.ZERO;
            Checkpoint reached = tap.progress().reached();
            followers.forEach(follower -> follower.progressed(reached, settling));

            sinceAddressCheck = sinceAddressCheck.plus(step);
            if (sinceAddressCheck.compareTo(ADDRESS_CHECK_INTERVAL) >= 0) {
                sinceAddressCheck = Duration.ZERO;
                checkAddress();
                for (Follower follower : followers) {
                    if (follower.hasMended(primary)) {
                        return;
                    }
                }
            }
        }
    }

    private boolean endsWithin(Duration time) throws InterruptedException, ExecutionException {
        try {
            tap.ended().get(time.toMillis(), MILLISECONDS);
            return true;
        } catch (TimeoutException stillStreaming) {
            return false;
        }
    }

    private void probe() {
        if (probe.isDone()) {
            long sentAt = System.nanoTime();
            probeSentAt = sentAt;
            probe = catchUp().handle((passed, failure) -> {
                hasCaughtUp = hasCaughtUp || failure == null;
                return Duration.ofNanos(System.nanoTime() - sentAt);
            });
        }
    }

    /** A failover may move the address and leave old connections open. */
    private void checkAddress() throws SQLException {
        try (Primary fresh = database.connect()) {
            if (!fresh.server().equals(primary.server())) {
                throw new BrokenHistory(
                        "Another server now answers at " + database.url().address() + ".");
            }
        }
    }
}
