package io.bloomgate.lab.simulation;

import io.bloomgate.daemon.publish.Fences;
import io.bloomgate.daemon.publish.Generation;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Shape;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * The real {@link Publisher} and {@link Fences} for one term of leadership. The stream and the scan, which block on
 * sockets in the daemon, are modelled: they make the same calls in the same order.
 */
final class ModelTerm {
    private static final Duration STEP = World.SETTLE_WINDOW.dividedBy(6);

    private record Waiter(int position, CompletableFuture<Void> passed) {}

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final Publisher publisher;
    private final Fences fences = new Fences(this::catchUp, (asks, vouched, nanos) -> {});
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private int position;
    private boolean connected;
    private boolean reading;
    private boolean ended;

    ModelTerm(
            World world,
            Node node,
            ModelDatabase database,
            RedisPort redis,
            Supplier<CompletableFuture<?>> confirmLease) {
        this.world = world;
        this.node = node;
        this.database = database;
        world.trace(() -> node + " leads");
        publisher = new Publisher(
                World.FILTER, redis, confirmLease, World.SETTLE_WINDOW, world.random.nextLong(), World.PARTITIONS);
        publisher.useEncoding(KeyEncoding.INTEGER);
        redis.listen(World.FILTER.asks(), message -> {
            if (message instanceof Message.Ask ask && !ended) {
                fences.ask(publisher, ask);
                later(world.between(0.05, 5), fences::answerWaitingAsks);
            }
        });
        database.onLogged(this::readSoon);
        takeOver();
    }

    void check() {
        publisher.check();
    }

    void end() {
        ended = true;
        publisher.stop();
        disconnect();
    }

    /** Whether it vouches for the filter, and Redis has all of the binlog. */
    boolean isCurrent() {
        return connected
                && position == database.binlog.size()
                && publisher.vouchesForAll()
                && publisher.acknowledged().isDone();
    }

    void rebuild() {
        if (!connected) {
            return;
        }
        // So small that false positives happen.
        Shape shape = new Shape(world.random.nextInt(1, 3), Long.SIZE, world.oneOf(List.of(1, 2, 2, 16)));
        Generation next = new Generation(publisher.newId(), World.KEYS.size(), shape);
        publisher.beginBuilding(next);
        scan(next, database::uncommitted, () -> scan(next, database::committed, () -> publisher.promote(next)));
    }

    void breakStream() {
        if (connected) {
            disconnect();
            later(world.between(10, 600), this::reconnect);
        }
    }

    private void takeOver() {
        publisher.observe().whenComplete((observed, failure) -> {
            if (failure != null) {
                later(100, this::takeOver);
                return;
            }
            publisher.start(observed, checkpoint -> !checkpoint.isEmpty());
            later(world.between(0.5, 100), () -> {
                position = observed.stream()
                        .map(Publisher.Observed::checkpoint)
                        .filter(checkpoint -> !checkpoint.isEmpty())
                        .mapToInt(Integer::parseInt)
                        .min()
                        .orElse(database.binlog.size());
                if (position < database.binlog.size()) {
                    world.seen.add(Seen.RESUME_FROM_CHECKPOINT);
                }
                reconnect();
                reportProgress();
            });
        });
    }

    private void reconnect() {
        if (world.strikes(Fault.PURGED_BINLOG, 0.5)) {
            position = database.binlog.size();
            publisher.withdrawTrust();
        }
        connected = true;
        if (publisher.serving().isEmpty()) {
            rebuild();
        }
        readSoon();
    }

    private void disconnect() {
        connected = false;
        while (!waiters.isEmpty()) {
            waiters.remove().passed().cancel(false);
        }
    }

    private void reportProgress() {
        later((double) STEP.toMillis(), () -> {
            if (connected) {
                publisher.setCheckpoint(Integer.toString(position));
                publisher.settle(database.holdsACommit() ? Duration.ZERO : STEP);
            }
            reportProgress();
        });
    }

    private void readSoon() {
        if (reading || !connected || position == database.binlog.size()) {
            return;
        }
        reading = true;
        boolean stalls = world.strikes(Fault.STALLED_STREAM, 0.2);
        later(stalls ? world.between(50, 800) : world.between(0.1, 40), () -> {
            reading = false;
            if (connected && position < database.binlog.size()) {
                hand(database.binlog.get(position));
                publisher.flush();
                position++;
                while (!waiters.isEmpty() && waiters.element().position() <= position) {
                    waiters.remove().passed().complete(null);
                }
                readSoon();
            }
        });
    }

    private void hand(ModelDatabase.Commit commit) {
        world.trace(() -> node + " streams #" + position);
        switch (commit.form()) {
            case ROWS ->
                commit.after()
                        .forEach((key, row) ->
                                publisher.touch(World.hash(key), row != null && row.born() == row.version()));
            case CASCADE -> publisher.voidEntries();
            case STATEMENT -> {
                publisher.withdrawTrust();
                rebuild();
            }
        }
    }

    private CompletableFuture<?> catchUp() {
        if (!connected) {
            return CompletableFuture.failedFuture(new IllegalStateException("The stream is not connected."));
        }
        if (position == database.binlog.size()) {
            return CompletableFuture.completedFuture(null);
        }
        Waiter waiter = new Waiter(database.binlog.size(), new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.passed();
    }

    private void scan(Generation into, LongFunction<ModelDatabase.Row> read, Runnable then) {
        later(world.between(0.5, 60), () -> {
            for (long key : World.KEYS) {
                if (read.apply(key) != null) {
                    into.add(World.hash(key));
                }
            }
            later(world.between(0.5, 60), then);
        });
    }

    private void later(double millis, Runnable action) {
        node.after(millis, () -> {
            if (!ended) {
                action.run();
            }
        });
    }
}
