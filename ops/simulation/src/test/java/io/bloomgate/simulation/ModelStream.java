package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.lead.FollowedFilter;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Opens one {@link ModelSession} after another for a daemon's filters, as its {@code ServerStream} does. */
final class ModelStream {
    final ChangeClock clock;

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final Map<Filter, FollowedFilter> filters;
    private final Mutation mutation;
    private final List<Consumer<Predicate<Checkpoints>>> betweenConnections = new ArrayList<>();

    /** Null while it is not connected. */
    private ModelSession session;

    private boolean connecting;
    private boolean hasFailed;

    ModelStream(
            World world, Node node, ModelDatabase database, Map<Filter, FollowedFilter> filters, Mutation mutation) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.filters = filters;
        this.mutation = mutation;
        clock = new ChangeClock(node.ticker());
        database.onLogged(() -> {
            if (session != null) {
                session.readSoon();
            }
        });
    }

    /** Whether every filter has been given all of the binlog, and all that it evicts. */
    boolean isAtEnd() {
        return session != null
                && filters.values().stream()
                        .allMatch(filter -> filter.on(0)
                                .checkpoint()
                                .filter(at -> at.position().equals(database.binlog.end()))
                                .isPresent());
    }

    void restart(Consumer<Predicate<Checkpoints>> step) {
        betweenConnections.add(step);
        reconnectAfter(world.between(0.5, 100));
    }

    void fail() {
        hasFailed = true;
        reconnectAfter(world.between(10, 600));
    }

    CompletableFuture<BinlogPosition> catchUp() {
        return session == null
                ? CompletableFuture.failedFuture(new IllegalStateException("The stream is not connected."))
                : session.catchUp();
    }

    private void reconnectAfter(double millis) {
        if (session != null) {
            session.end();
            session = null;
        }
        if (!connecting) {
            connecting = true;
            node.after(millis, this::connect);
        }
    }

    private void connect() {
        connecting = false;
        if (world.strikes(Fault.PURGED_BINLOG, 0.3)) {
            database.purge();
        }
        for (FollowedFilter filter : filters.values()) {
            FilterState.Source source = filter.state().source(0);
            if (source.checkpoint().filter(Predicate.not(this::canReplay)).isPresent()) {
                filter.forgetInspections();
                source.loseCheckpoint();
            }
        }
        betweenConnections.forEach(
                step -> step.accept(from -> from.byServer().stream().allMatch(this::canReplay)));
        betweenConnections.clear();
        session = new ModelSession(world, node.part(), database, mutation, clock, filters, !hasFailed, this::fail);
        hasFailed = false;
    }

    private boolean canReplay(Checkpoint from) {
        return mutation == Mutation.NO_CHECK_FOR_A_PURGED_BINLOG
                || !database.binlog.isPurged(from.position().offset());
    }
}
