package io.bloomgate.simulation;

import io.bloomgate.daemon.lead.FollowedFilter;
import io.bloomgate.daemon.lead.Handover;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.daemon.redis.Replies;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A daemon process. Its stream feeds the real {@link FollowedFilter}s for as long as it lives. It contends for the
 * leader's lease, runs a {@link ModelTerm} while it believes that it leads, and otherwise copies the leader's bits.
 */
final class ModelDaemon {
    private static final double TICK_MILLIS = 400;
    private static final long LEASE_MILLIS = 700;

    final Node node;
    final ModelStream stream;
    final Map<Filter, FollowedFilter> filters = new EnumMap<>(Filter.class);

    /** With only the partitions that are simulated. */
    final Map<Filter, Storage> storages = new EnumMap<>(Filter.class);

    private final World world;
    private final ModelDatabase database;
    private final RedisPort redis;
    private ModelTerm term;

    ModelDaemon(String name, World world, ModelDatabase database, Network network, Mutation mutation) {
        this.world = world;
        this.database = database;
        this.node = new Node(name, world.clock);
        this.redis = network.connect(node);
        String settings = mutation == Mutation.NO_CHECK_OF_THE_SETTINGS ? "same" : "tables" + database.tables();
        for (Filter filter : world.filters) {
            RedisPort port = mutation.wrapDaemon(network.connect(node));
            // It uses its database only to inspect the tables, and to name the server in the log.
            filters.put(filter, new FollowedFilter(Schemas.spec(filter), Collections.singletonList(null), port));
            storages.put(filter, new Storage(port, filter.layout(), settings, filter.partitions));
        }
        this.stream = new ModelStream(world, node, database, filters, mutation);
        node.after(world.between(0.1, 50), this::contend);
    }

    /** Null while it stands by. */
    ModelTerm term() {
        return term;
    }

    private void contend() {
        lead().whenComplete((leads, redisFailed) -> {
            if (redisFailed == null && leads && term == null) {
                term = new ModelTerm(world, database, this);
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

    /** In the order of the filters. */
    CompletableFuture<List<Handover>> readHandovers() {
        return Replies.all(world.filters.stream()
                .map(filter ->
                        Handover.read(storages.get(filter), filters.get(filter).state(), shape -> true))
                .toList());
    }

    private void copyBits() {
        readHandovers().thenAccept(handovers -> {
            if (handovers.stream().anyMatch(Handover::bringsBits)) {
                stream.restart(canReplay -> {
                    if (term == null) {
                        handovers.forEach(handover -> handover.takeBits(canReplay));
                    }
                });
            }
        });
    }

    CompletableFuture<?> confirmLease() {
        return lead().thenCompose(leads -> leads
                ? CompletableFuture.completedFuture(null)
                : CompletableFuture.failedFuture(new IllegalStateException("another daemon leads")));
    }

    private CompletableFuture<Boolean> lead() {
        return redis.run(new ScriptCall(Script.LEAD)
                        .key(Filter.POSTS.layout().leader())
                        .key(Filter.POSTS.layout().owner())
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
