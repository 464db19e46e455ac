package io.bloomgate.daemon.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.Message;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import io.vertx.redis.client.impl.RedisURI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A {@link ServerRoute} to each primary of a Cluster, so that trouble with a node or a slot stays with its partitions.
 *
 * <p>Vert.x's own Cluster client cannot do that. It connects only while every node answers, replicas too, and it sits
 * on a command for a slot that is migrating. Here such a command fails at once, and its partition tries again later.
 */
final class ClusterRoute implements Route {
    private static final long REFRESH_MILLIS = 500;

    private final Vertx vertx;
    private final RedisOptions options;
    private final String pulse;
    private final Runnable onConnected;
    private final RedisURI firstSeed;
    private final List<String> seeds;
    private final Map<String, ServerRoute> nodes = new LinkedHashMap<>();
    private final Map<String, Consumer<Message>> listeners = new HashMap<>();

    /** The node on which each channel is subscribed. */
    private final Map<String, ServerRoute> listening = new HashMap<>();

    private SlotMap slots = SlotMap.EMPTY;
    private Throwable lastFailure = new IllegalStateException("no node of the Cluster serves the slot");

    private int refreshes;
    private boolean closed;

    /** {@code onConnected} also runs when another node has become a primary. */
    ClusterRoute(Vertx vertx, RedisOptions options, String pulse, Runnable onConnected) {
        this.onConnected = onConnected;
        this.pulse = pulse;
        this.vertx = vertx;
        this.options = options;
        this.firstSeed = new RedisURI(options.getEndpoint());
        this.seeds = options.getEndpoints().stream()
                .map(seed -> new RedisURI(seed).socketAddress())
                .map(seed -> SlotMap.address(seed.host(), seed.port()))
                .toList();
    }

    @Override
    public Future<?> open() {
        return connectTo(seeds).transform(attempted -> refreshSlots()).otherwiseEmpty();
    }

    @Override
    public Future<Response> send(byte[] key, Request request) {
        ServerRoute holder = nodes.get(slots.holderOf(key));
        return holder == null ? Future.failedFuture(lastFailure) : holder.send(request);
    }

    @Override
    public Future<List<Holder>> holders() {
        SlotMap known = slots;
        if (!known.isComplete()) {
            return Future.failedFuture(lastFailure);
        }
        return Future.succeededFuture(known.primaries().stream()
                .map(address -> new Holder(
                        "The Redis shard " + address, key -> address.equals(known.holderOf(key)), node(address)))
                .toList());
    }

    @Override
    public void publish(String channel, Message message) {
        nodeFor(channel).ifPresent(node -> node.publish(channel, message));
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        listeners.put(channel, listener);
        moveListener(channel);
    }

    /** Asks the next node which primary holds which slot, and schedules the next refresh. */
    private Future<?> refreshSlots() {
        if (closed) {
            return Future.succeededFuture();
        }
        List<String> asked = new ArrayList<>(nodes.keySet());
        if (nodes.values().stream().anyMatch(ServerRoute::isConnected)) {
            asked.removeIf(address -> !node(address).isConnected());
        }
        String address = asked.get(Math.floorMod(refreshes++, asked.size()));
        return node(address)
                .send(Request.cmd(Command.CLUSTER).arg("SLOTS"))
                .map(answer -> SlotMap.parse(answer, address))
                .onFailure(failure -> lastFailure = failure)
                .compose(this::adopt)
                .onComplete(done -> {
                    listeners.keySet().forEach(this::moveListener);
                    vertx.setTimer(REFRESH_MILLIS, timer -> refreshSlots());
                });
    }

    /** Completes when each new primary has been tried. */
    private Future<?> adopt(SlotMap found) {
        if (closed) {
            return Future.succeededFuture();
        }
        if (!found.primaries().equals(slots.primaries())) {
            onConnected.run();
        }
        slots = found;
        List<String> primaries = found.primaries();
        for (String address : List.copyOf(nodes.keySet())) {
            if (!primaries.contains(address) && !seeds.contains(address)) {
                node(address).close();
                nodes.remove(address);
            }
        }
        return connectTo(primaries);
    }

    private Future<?> connectTo(List<String> addresses) {
        List<Future<?>> attempts = new ArrayList<>();
        for (String address : addresses) {
            if (!nodes.containsKey(address)) {
                RedisOptions single = OneServer.options(options, firstSeed, address);
                nodes.put(address, new ServerRoute(vertx, single, pulse, onConnected));
                attempts.add(node(address).open());
            }
        }
        return Future.join(attempts);
    }

    /**
     * Every node hears every message, but one that crosses to another node can be held up for 40 ms. So the daemon and
     * readers meet on the node that holds the channel's slot. Failing that any primary will do, but no replica, which
     * may be cut off unnoticed.
     */
    private Optional<ServerRoute> nodeFor(String channel) {
        return Optional.ofNullable(nodes.get(slots.holderOf(channel.getBytes(UTF_8))))
                .filter(ServerRoute::isConnected)
                .or(() -> slots.primaries().stream()
                        .map(this::node)
                        .filter(ServerRoute::isConnected)
                        .findFirst());
    }

    private void moveListener(String channel) {
        ServerRoute left = listening.get(channel);
        ServerRoute next = nodeFor(channel).orElse(left);
        if (left != null) {
            left.listen(channel, message -> {});
        }
        if (next != null) {
            listening.put(channel, next);
            next.listen(channel, Objects.requireNonNull(listeners.get(channel)));
        }
    }

    private ServerRoute node(String address) {
        return Objects.requireNonNull(nodes.get(address));
    }

    @Override
    public void close() {
        closed = true;
        nodes.values().forEach(ServerRoute::close);
    }
}
