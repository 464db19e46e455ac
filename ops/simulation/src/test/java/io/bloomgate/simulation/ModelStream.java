package io.bloomgate.simulation;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.CommitPositions;
import io.bloomgate.format.KeyEncoding;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Feeds a daemon's real {@link FilterState} from the {@link ModelDatabase}. The daemon's own stream blocks on a socket,
 * so it is modelled: this makes the same calls in the same order.
 */
final class ModelStream {
    /** What a leader does about the stream. */
    interface Leader {
        Leader NONE = new Leader() {};

        default void connected() {}

        default void trustWithdrawn() {}

        default void settle(Horizon horizon) {}
    }

    private record Waiter(int position, CompletableFuture<Void> passed) {}

    final ChangeClock clock;

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final FilterState.Source source;
    private final Mutation mutation;
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private final List<Consumer<Predicate<Checkpoints>>> betweenConnections = new ArrayList<>();
    private Leader leader = Leader.NONE;
    /** Null while it is not connected. */
    private FilterState.Input input;

    private ModelSettling settling;
    private CommitPositions landmarks;

    /** The places of the cascades whose rows are being looked up. The checkpoint stays before the first. */
    private final Deque<Integer> searches = new ArrayDeque<>();

    private int position;
    private boolean connecting;
    private boolean reading;

    ModelStream(World world, Node node, ModelDatabase database, FilterState.Source source, Mutation mutation) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.source = source;
        this.mutation = mutation;
        clock = new ChangeClock(new Ticker() {
            @Override
            public long read() {
                return node.nanos();
            }
        });
        database.onLogged(this::readSoon);
    }

    void setLeader(Leader next) {
        leader = next;
    }

    boolean isConnected() {
        return input != null;
    }

    boolean isAtEnd() {
        return isConnected() && position == database.binlog.size();
    }

    boolean isSearching() {
        return !searches.isEmpty();
    }

    void restart(Consumer<Predicate<Checkpoints>> step) {
        betweenConnections.add(step);
        reconnectAfter(world.between(0.5, 100));
    }

    void reconnectAfter(double millis) {
        input = null;
        source.closeInput();
        searches.clear();
        if (settling != null) {
            settling.end();
        }
        while (!waiters.isEmpty()) {
            waiters.remove().passed().cancel(false);
        }
        if (!connecting) {
            connecting = true;
            node.after(millis, this::connect);
        }
    }

    CompletableFuture<BinlogPosition> catchUp() {
        if (!isConnected()) {
            return CompletableFuture.failedFuture(new IllegalStateException("The stream is not connected."));
        }
        if (isAtEnd()) {
            return CompletableFuture.completedFuture(place(position));
        }
        Waiter waiter = new Waiter(database.binlog.size(), new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.passed().thenApply(passed -> place(waiter.position()));
    }

    private void connect() {
        connecting = false;
        if (world.strikes(Fault.PURGED_BINLOG, 0.3)) {
            database.purge();
        }
        if (source.checkpoint().filter(Predicate.not(this::canReplay)).isPresent()) {
            source.loseCheckpoint();
        }
        betweenConnections.forEach(
                step -> step.accept(from -> from.byServer().stream().allMatch(this::canReplay)));
        betweenConnections.clear();

        Checkpoint end = checkpoint(database.binlog.size());
        position = (int) source.checkpoint().orElse(end).position().offset();
        world.trace(() -> node + " streams from #" + position);
        if (position < database.binlog.size()) {
            world.seen.add(Seen.RESUME_FROM_CHECKPOINT);
        }
        input = source.openInput(end);
        source.accept(KeyEncoding.INTEGER);
        leader.connected();
        landmarks = new CommitPositions(place(position), () -> place(position));
        settling =
                new ModelSettling(world, node, database, mutation, clock, landmarks, horizon -> leader.settle(horizon));
        input.reach(checkpoint(position));
        readSoon();
    }

    private boolean canReplay(Checkpoint from) {
        return mutation == Mutation.NO_CHECK_FOR_A_PURGED_BINLOG
                || !database.isPurged((int) from.position().offset());
    }

    static BinlogPosition place(int position) {
        return new BinlogPosition("binlog", position);
    }

    private static Checkpoint checkpoint(int position) {
        return new Checkpoint("server", place(position), 1);
    }

    private void readSoon() {
        if (reading || !isConnected() || isAtEnd()) {
            return;
        }
        reading = true;
        boolean stalls = world.strikes(Fault.STALLED_STREAM, 0.2);
        node.after(stalls ? world.between(50, 800) : world.between(0.1, 40), () -> {
            reading = false;
            if (isConnected() && !isAtEnd()) {
                // A connection that is open keeps the files that it has yet to read, unless they were gone before.
                if (mutation != Mutation.NO_CHECK_FOR_A_PURGED_BINLOG || !database.isPurged(position)) {
                    hand(database.binlog.get(position));
                }
                landmarks.noteTransaction(place(position++));
                report();
                while (!waiters.isEmpty() && waiters.element().position() <= position) {
                    waiters.remove().passed().complete(null);
                }
                readSoon();
            }
        });
    }

    private void report() {
        input.reach(checkpoint(searches.isEmpty() ? position : searches.element()));
    }

    private void search(ModelDatabase.Commit cascade) {
        FilterState.Input searching = input;
        Integer at = position;
        searches.add(at);
        node.after(world.between(5, 400), () -> {
            if (searching.equals(input)) {
                world.seen.add(Seen.SEARCHED_CASCADE);
                cascade.after().keySet().forEach(key -> input.touch(World.hash(key), false));
                searches.remove(at);
                report();
            }
        });
    }

    private void hand(ModelDatabase.Commit commit) {
        world.trace(() -> node + " streams #" + position);
        switch (commit.form()) {
            case ROWS ->
                commit.after()
                        .forEach(
                                (key, row) -> input.touch(World.hash(key), row != null && row.born() == row.version()));
            case CASCADE -> {
                if (world.chance(0.3)) {
                    input.voidEntries();
                } else {
                    search(commit);
                }
            }
            case STATEMENT -> {
                source.withdrawTrust();
                leader.trustWithdrawn();
            }
        }
    }
}
