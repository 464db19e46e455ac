package io.bloomgate.simulation;

import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.lead.Handover;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.concurrent.CompletableFuture;

/**
 * A daemon process. Its stream feeds the real {@link FilterState} for as long as it lives. It contends for the leader's
 * lease, runs a {@link ModelTerm} while it believes that it leads, and otherwise copies the leader's bits.
 */
final class ModelDaemon {
    private static final double TICK_MILLIS = 400;
    private static final long LEASE_MILLIS = 700;

    final Node node;
    final ModelStream stream;
    private final World world;
    private final ModelDatabase database;
    private final RedisPort redis;
    private final Storage storage;
    private final FilterState state = new FilterState(1);
    private ModelTerm term;

    ModelDaemon(String name, World world, ModelDatabase database, Network network, Mutation mutation) {
        this.world = world;
        this.database = database;
        this.node = new Node(name, world.clock);
        this.redis = mutation.wrapDaemon(network.connect(node));
        String settings = mutation == Mutation.NO_CHECK_OF_THE_SETTINGS ? "same" : "tables" + database.tables();
        this.storage = new Storage(redis, World.FILTER, settings, World.PARTITIONS);
        this.stream = new ModelStream(world, node, database, state.source(0), mutation);
        node.after(world.between(0.1, 50), this::contend);
    }

    /** Null while it stands by. */
    ModelTerm term() {
        return term;
    }

    private void contend() {
        lead().whenComplete((leads, redisFailed) -> {
            if (redisFailed == null && leads && term == null) {
                term = new ModelTerm(world, node, database, state, stream, storage, this::confirmLease);
            } else if (redisFailed == null && !leads && term != null) {
                term.end();
                term = null;
            } else if (term != null) {
                term.check();
            } else if (redisFailed == null) {
                copyBits();
            }
            node.after(TICK_MILLIS, this::contend);
        });
    }

    private void copyBits() {
        Handover.read(storage, state, shape -> true).thenAccept(handover -> {
            if (handover.bringsBits()) {
                stream.restart(canReplay -> {
                    if (term == null) {
                        handover.takeBits(canReplay);
                    }
                });
            }
        });
    }

    private CompletableFuture<?> confirmLease() {
        return lead().thenCompose(leads -> leads
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.failedFuture(new IllegalStateException("another daemon leads")));
    }

    private CompletableFuture<Boolean> lead() {
        return redis.run(new ScriptCall(Script.LEAD)
                        .key(World.FILTER.leader())
                        .key(World.FILTER.owner())
                        .arg(node.toString())
                        .arg(LEASE_MILLIS)
                        .arg(true)
                        .arg("address")
                        .arg("server")
                        .arg("source")
                        .arg("schema")
                        .arg("")
                        .arg(""))
                .thenApply(reply -> reply.outcome().equals("mine"));
    }
}
