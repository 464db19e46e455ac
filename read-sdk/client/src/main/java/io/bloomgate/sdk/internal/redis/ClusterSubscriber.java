package io.bloomgate.sdk.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisException;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.pubsub.RedisClusterPubSubAdapter;
import io.lettuce.core.cluster.pubsub.StatefulRedisClusterPubSubConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The subscriptions on a Cluster. Every node hears every message, but one that crosses to another node can be held up
 * for 40 ms. So readers and the daemon meet on the node that holds the channel's slot, as long as that answers.
 */
final class ClusterSubscriber implements Subscriber {
    private final StatefulRedisClusterPubSubConnection<byte[], byte[]> cluster;
    private final Duration timeout;

    private record Node(String id, StatefulRedisPubSubConnection<byte[], byte[]> connection) {}

    /** The node that each channel is read from. An earlier one may go on sending, and is ignored. */
    private final Map<String, Node> nodes = new ConcurrentHashMap<>();

    ClusterSubscriber(
            StatefulRedisClusterPubSubConnection<byte[], byte[]> cluster, Duration timeout, Listener listener) {
        this.cluster = cluster;
        this.timeout = timeout;
        cluster.setNodeMessagePropagation(true);
        cluster.addListener(new RedisClusterPubSubAdapter<>() {
            @Override
            public void message(@Nullable RedisClusterNode node, byte[] channel, byte[] message) {
                if (isChosen(node, channel)) {
                    listener.hear(channel, message);
                }
            }

            @Override
            public void subscribed(@Nullable RedisClusterNode node, byte[] channel, long count) {
                if (isChosen(node, channel)) {
                    listener.subscribed(channel);
                }
            }
        });
    }

    /** Lettuce gives null for a node that has left the Cluster. */
    private boolean isChosen(@Nullable RedisClusterNode node, byte[] channel) {
        Node chosen = nodes.get(new String(channel, UTF_8));
        return node != null && chosen != null && chosen.id().equals(node.getNodeId());
    }

    @Override
    public void check(Set<String> channels) {
        Map<String, Optional<Node>> tried = new HashMap<>();
        for (String channel : channels) {
            moveTo(nodeFor(channel, tried), channel);
        }
    }

    private Node nodeFor(String channel, Map<String, Optional<Node>> tried) {
        int slot = SlotHash.getSlot(channel);
        List<RedisClusterNode> primaries = new ArrayList<>(cluster.getPartitions());
        primaries.removeIf(RedisClusterNode::hasNoSlots);
        primaries.sort(Comparator.comparing(primary -> !primary.hasSlot(slot)));
        for (RedisClusterNode primary : primaries) {
            Optional<Node> node = tried.computeIfAbsent(primary.getNodeId(), this::ifAnswering);
            if (node.isPresent()) {
                return node.get();
            }
        }
        throw new RedisException("No primary of the Cluster answers.");
    }

    private Optional<Node> ifAnswering(String id) {
        try {
            return Optional.of(RedisWait.await(
                    cluster.getConnectionAsync(id)
                            .thenCompose(open -> open.async().ping().thenApply(pong -> new Node(id, open))),
                    timeout));
        } catch (RuntimeException silent) {
            return Optional.empty();
        }
    }

    private void moveTo(Node node, String channel) {
        byte[] name = channel.getBytes(UTF_8);
        Node left = nodes.put(channel, node);
        if (node.equals(left)) {
            return;
        }
        RedisWait.await(node.connection().async().subscribe(name), timeout);
        if (left != null && left.connection().isOpen()) {
            left.connection().async().unsubscribe(name);
        }
    }

    @Override
    public CompletableFuture<?> close() {
        return cluster.closeAsync();
    }
}
