package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Horizon;
import io.bloomgate.daemon.source.server.Gtids;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.CommitPositions;
import io.bloomgate.daemon.source.visibility.CommitStatus;
import io.bloomgate.daemon.source.visibility.PrimaryPoller;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.daemon.source.visibility.ReplicaProgress;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Asks the model servers for the real {@link PrimaryPoller}, during one binlog connection. */
final class ModelSettling {
    private static final String PRIMARY = "primary";
    private static final String REPLICA = "replica";

    private final World world;
    private final Node node;
    private final ModelDatabase database;
    private final Mutation mutation;
    private final ChangeClock clock;
    private final ReplicaVisibility replicas;
    private final PrimaryPoller settling;
    private boolean ended;

    ModelSettling(
            World world,
            Node node,
            ModelDatabase database,
            Mutation mutation,
            ChangeClock clock,
            CommitPositions landmarks,
            Consumer<Horizon> listener) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.mutation = mutation;
        this.clock = clock;
        replicas = new ReplicaVisibility(clock, world.hasReplica ? List.of(REPLICA) : List.of());
        settling = new PrimaryPoller(new PrimaryVisibility(clock, World.SETTLE_WINDOW), landmarks, replicas, listener);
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
                    REPLICA,
                    new ReplicaProgress(false, Gtids.NONE, Gtids.NONE, Map.of(PRIMARY, ModelStream.place(applied))));
        } else {
            replicas.failed(REPLICA, "It cannot be asked.");
        }
        PrimaryVisibility.End end = new PrimaryVisibility.End(clock.now(), ModelStream.place(database.binlog.size()));
        later(world.between(0.1, 10), () -> {
            settling.note(end, commits());
            later(world.between(30, 150), this::look);
        });
    }

    private CommitStatus commits() {
        int underWay = mutation == Mutation.NO_WORD_ON_WHAT_IS_VISIBLE ? 0 : database.commitsUnderWay();
        BinlogPosition snapshot = world.isMariaDb ? ModelStream.place(database.binlog.size() - underWay) : null;
        return new CommitStatus(snapshot, world.isMariaDb ? 0 : underWay, true, PRIMARY, null, "");
    }

    private void later(double millis, Runnable action) {
        node.after(millis, () -> {
            if (!ended) {
                action.run();
            }
        });
    }
}
