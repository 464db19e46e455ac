package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.dispatch.EventDispatcher;
import io.bloomgate.daemon.source.dispatch.Subscriber;
import io.bloomgate.daemon.source.server.Gtids;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.CommitStatus;
import io.bloomgate.daemon.source.visibility.PrimaryPoller;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.daemon.source.visibility.ReplicaProgress;
import io.bloomgate.daemon.source.visibility.ReplicaVisibility;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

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

    ModelSettling(
            World world,
            Node node,
            ModelDatabase database,
            Mutation mutation,
            EventDispatcher dispatcher,
            List<Subscriber> subscribers) {
        this.world = world;
        this.node = node;
        this.database = database;
        this.mutation = mutation;
        clock = dispatcher.visibility().clock();
        replicas = new ReplicaVisibility(clock, world.hasReplica ? List.of(REPLICA) : List.of());
        settling = new PrimaryPoller(
                dispatcher.visibility(),
                dispatcher.commitPositions(),
                replicas,
                horizon -> subscribers.forEach(subscriber -> subscriber.onVisible(horizon)));
    }

    /** Looks now, and again and again until the node is killed. */
    void look() {
        if (database.replica.isReachable) {
            BinlogPosition applied =
                    mutation == Mutation.NO_WORD_FROM_THE_REPLICA ? database.binlog.end() : database.replica.applied();
            replicas.onReport(REPLICA, new ReplicaProgress(false, Gtids.NONE, Gtids.NONE, Map.of(PRIMARY, applied)));
        } else {
            replicas.failed(REPLICA, "It cannot be asked.");
        }
        PrimaryVisibility.End end = new PrimaryVisibility.End(clock.now(), database.binlog.end());
        node.after(world.between(0.1, 10), () -> {
            settling.onPoll(end, commits());
            node.after(world.between(30, 150), this::look);
        });
    }

    /** Passes a fence that polls too. */
    CompletableFuture<Void> passingAndPolling(EventDispatcher dispatcher, BinlogPosition end) {
        PrimaryVisibility.End read = new PrimaryVisibility.End(clock.now(), end);
        CommitStatus commits = commits();
        return dispatcher.passing(commits.orLater(end)).thenRun(() -> settling.onPollOfFence(read, commits));
    }

    private CommitStatus commits() {
        boolean lies = mutation == Mutation.NO_WORD_ON_WHAT_IS_VISIBLE;
        BinlogPosition snapshot = lies ? database.binlog.end() : database.finishedUpTo();
        return world.isMariaDb
                ? new CommitStatus(snapshot, 0, true, PRIMARY, null, "")
                : new CommitStatus(null, lies ? 0 : database.commitsUnderWay(), true, PRIMARY, null, "");
    }
}
