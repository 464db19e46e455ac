package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.source.inspect.Applied;
import io.bloomgate.daemon.source.inspect.Commits;
import io.bloomgate.daemon.source.inspect.Gtids;
import io.bloomgate.daemon.source.settle.Landmarks;
import io.bloomgate.daemon.source.settle.Replicas;
import io.bloomgate.daemon.source.settle.SettleClock;
import io.bloomgate.daemon.source.settle.Settling;
import io.bloomgate.daemon.source.settle.Visibility;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Asks the model servers for the real {@link Settling}, during one binlog connection. */
final class ModelSettling {
    private static final String PRIMARY = "primary";
    private static final String REPLICA = "replica";

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final Mutation mutation;
    private final SettleClock clock;
    private final Replicas replicas;
    private final Settling settling;
    private boolean ended;

    ModelSettling(
            World world,
            Node node,
            ModelDatabase database,
            Mutation mutation,
            SettleClock clock,
            Landmarks landmarks,
            Consumer<Horizon> listener) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.mutation = mutation;
        this.clock = clock;
        replicas = new Replicas(clock, world.hasReplica ? List.of(REPLICA) : List.of());
        settling = new Settling(new Visibility(clock, World.SETTLE_WINDOW), landmarks, replicas, listener);
        look();
    }

    void end() {
        ended = true;
    }

    private void look() {
        if (database.replica.isReachable) {
            int applied =
                    mutation == Mutation.NO_WORD_FROM_THE_REPLICA ? database.binlog.size() : database.replica.applied();
            replicas.heard(
                    REPLICA, new Applied(false, Gtids.NONE, Gtids.NONE, Map.of(PRIMARY, ModelStream.place(applied))));
        } else {
            replicas.failed(REPLICA, "It cannot be asked.");
        }
        Visibility.End end = new Visibility.End(clock.now(), ModelStream.place(database.binlog.size()));
        later(world.between(0.1, 10), () -> {
            settling.note(end, commits());
            later(world.between(30, 150), this::look);
        });
    }

    private Commits commits() {
        int underWay = mutation == Mutation.NO_WORD_ON_WHAT_IS_VISIBLE ? 0 : database.commitsUnderWay();
        BinlogPosition snapshot = world.isMariaDb ? ModelStream.place(database.binlog.size() - underWay) : null;
        return new Commits(snapshot, world.isMariaDb ? 0 : underWay, true, PRIMARY, null, "");
    }

    private void later(double millis, Runnable action) {
        node.after(millis, () -> {
            if (!ended) {
                action.run();
            }
        });
    }
}
