package io.bloomgate.sdk.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.format.SentinelWatch;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.SslOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens connections with Lettuce, to one Redis, a Sentinel's primary, or a Cluster. An application's own client keeps
 * its options and is never shut down.
 */
public final class RedisConnector {
    private static final Duration TOPOLOGY_REFRESH = Duration.ofSeconds(5);
    /** Added to the timeout when connecting, which also loads classes and may try several servers in turn. */
    private static final Duration CONNECT_ALLOWANCE = Duration.ofSeconds(10);

    private static final Pattern CLUSTER_ERROR = Pattern.compile("(CROSSSLOT|CLUSTERDOWN|MOVED) ");

    private static final Duration SHUTDOWN_STEP = Duration.ofSeconds(3);
    private static final Logger LOG = LoggerFactory.getLogger(RedisConnector.class);
    private static final ByteArrayCodec BYTES = ByteArrayCodec.INSTANCE;

    record Connections(
            StatefulConnection<byte[], byte[]> connection,
            RedisClusterAsyncCommands<byte[], byte[]> commands,
            Subscriber subscriber) {}

    private final List<RedisURI> uris;
    private final Duration timeout;
    private final @Nullable RedisClient client;
    private final Deque<Supplier<Future<?>>> shutdowns = new ConcurrentLinkedDeque<>();
    private volatile @Nullable RedisClusterClient cluster;
    /** Only the backend's maintenance thread uses it. */
    private int attempts;

    private volatile @Nullable SentinelWatch sentinels;

    private RedisConnector(@Nullable RedisClient client, List<RedisURI> uris, Duration timeout) {
        this.client = client;
        this.uris =
                uris.stream().map(uri -> RedisUris.withTimeout(uri, timeout)).toList();
        this.timeout = timeout;
    }

    public static RedisConnector withOwnClient(List<RedisURI> uris, SslOptions tls, Duration timeout) {
        ClientResources resources =
                ClientResources.builder().nettyCustomizer(new SharedWrites()).build();
        RedisClient client = RedisClient.create(resources);
        client.setOptions(ClientOptions.builder()
                .autoReconnect(false)
                .sslOptions(tls)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                // The session times its commands itself.
                .timeoutOptions(TimeoutOptions.create())
                .socketOptions(SocketOptions.builder().connectTimeout(timeout).build())
                .build());
        RedisConnector connector = new RedisConnector(client, uris, timeout);
        connector.shutdowns.push(() -> resources.shutdown(0, 2, SECONDS));
        connector.shutdowns.push(client::shutdownAsync);
        return connector;
    }

    public static RedisConnector borrowing(RedisClient client, RedisURI uri, Duration timeout) {
        return new RedisConnector(client, List.of(uri), timeout);
    }

    public static RedisConnector borrowing(RedisClusterClient client, Duration timeout) {
        RedisConnector connector = new RedisConnector(null, List.of(), timeout);
        connector.cluster = client;
        return connector;
    }

    /** Under Sentinel, {@code onSwitch} runs when the last connection leads to a primary that has been replaced. */
    void watchSentinels(Timers timers, Runnable onSwitch) {
        List<SentinelConnection> each = uris.stream()
                .flatMap(uri -> uri.getSentinels().stream()
                        .map(sentinel ->
                                new SentinelConnection(requireNonNull(client), sentinel, uri.getSentinelMasterId())))
                .toList();
        if (!each.isEmpty()) {
            each.forEach(sentinel -> shutdowns.push(sentinel::close));
            sentinels = new SentinelWatch(each, task -> timers.after(SentinelWatch.PAUSE, task), onSwitch);
        }
    }

    /** Blocks until it has connected. Each call tries the next URL. */
    Connections connect(String keyPrefix, Subscriber.Listener listener) {
        RedisClusterClient known = cluster;
        return known == null
                ? connectNext(requireNonNull(client), keyPrefix, listener)
                : connectCluster(known, listener);
    }

    private Connections connectNext(RedisClient single, String keyPrefix, Subscriber.Listener listener) {
        RedisURI uri = nextServer();
        StatefulRedisConnection<byte[], byte[]> connection = open(single.connectAsync(BYTES, uri));
        if (closingOnFailure(connection, () -> isClusterNode(connection, keyPrefix))) {
            connection.close();
            cluster = clusterClient(single);
            return connect(keyPrefix, listener);
        }
        return closingOnFailure(
                connection,
                () -> new Connections(
                        connection,
                        connection.async(),
                        new ServerSubscriber(open(single.connectPubSubAsync(BYTES, uri)), timeout, listener)));
    }

    private RedisURI nextServer() {
        RedisURI uri = uris.get(Math.floorMod(attempts++, uris.size()));
        SentinelWatch watch = sentinels;
        return watch == null
                ? uri
                : RedisUris.at(RedisWait.await(watch.nextAddress(), timeout.plus(CONNECT_ALLOWANCE)), uri);
    }

    /**
     * Only a Cluster refuses a command on keys of two slots, and any reader may send this one. A managed service's
     * ordinary user may not run {@code INFO}, nor, before Redis 7, any {@code CLUSTER} command.
     */
    private boolean isClusterNode(StatefulRedisConnection<byte[], byte[]> connection, String keyPrefix) {
        byte[] inOneSlot = (keyPrefix + ":{a}").getBytes(UTF_8);
        byte[] inAnother = (keyPrefix + ":{b}").getBytes(UTF_8);
        try {
            RedisWait.await(connection.async().exists(inOneSlot, inAnother), timeout);
            return false;
        } catch (RuntimeException refused) {
            String error = String.valueOf(Throwables.getRootCause(refused).getMessage());
            if (CLUSTER_ERROR.matcher(error).lookingAt()) {
                return true;
            }
            throw refused;
        }
    }

    private Connections connectCluster(RedisClusterClient known, Subscriber.Listener listener) {
        RedisWait.await(known.refreshPartitionsAsync(), timeout.plus(CONNECT_ALLOWANCE));
        StatefulRedisClusterConnection<byte[], byte[]> connection = open(known.connectAsync(BYTES));
        return closingOnFailure(
                connection,
                () -> new Connections(
                        connection,
                        connection.async(),
                        new ClusterSubscriber(open(known.connectPubSubAsync(BYTES)), timeout, listener)));
    }

    /** Valid once it has connected. */
    boolean isCluster() {
        return cluster != null;
    }

    /** Looks for a shard's new primary, which an application's own client may be set never to do. */
    void refreshTopology() {
        RedisClusterClient known = cluster;
        if (known != null) {
            known.refreshPartitionsAsync();
        }
    }

    private <C extends StatefulConnection<?, ?>> C open(CompletionStage<C> connecting) {
        try {
            return RedisWait.await(connecting, timeout.plus(CONNECT_ALLOWANCE));
        } catch (RuntimeException e) {
            connecting.thenAccept(StatefulConnection::closeAsync);
            throw e;
        }
    }

    private static <T> T closingOnFailure(StatefulConnection<?, ?> connection, Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            connection.closeAsync();
            throw e;
        }
    }

    private RedisClusterClient clusterClient(RedisClient single) {
        RedisClusterClient created = RedisClusterClient.create(single.getResources(), uris);
        shutdowns.push(created::shutdownAsync);
        created.setOptions(ClusterClientOptions.builder(single.getOptions())
                // A session outlives the failure of one shard.
                .autoReconnect(true)
                .topologyRefreshOptions(ClusterTopologyRefreshOptions.builder()
                        .enablePeriodicRefresh(TOPOLOGY_REFRESH)
                        .enableAllAdaptiveRefreshTriggers()
                        .adaptiveRefreshTriggersTimeout(Duration.ofSeconds(1))
                        .build())
                .build());
        return created;
    }

    /** Lets commands that are sent at about the same time leave in one system call. */
    private static final class SharedWrites implements NettyCustomizer {
        /** Few enough that Redis works on some while the next are written. */
        private static final int MOST_COMMANDS = 32;

        @Override
        public void afterChannelInitialized(Channel channel) {
            channel.pipeline().addFirst(new FlushConsolidationHandler(MOST_COMMANDS, true));
        }
    }

    void close() {
        SentinelWatch watch = sentinels;
        if (watch != null) {
            watch.stop();
        }
        shutDown(shutdowns, SHUTDOWN_STEP);
    }

    /** Gives each step a time limit, since a client with a stuck thread never ends its shutdown. */
    static void shutDown(Deque<Supplier<Future<?>>> steps, Duration limit) {
        for (var step = steps.poll(); step != null; step = steps.poll()) {
            try {
                Uninterruptibles.getUninterruptibly(step.get(), limit);
            } catch (ExecutionException | TimeoutException e) {
                LOG.debug("Going on to close the connections to Redis.", e);
            }
        }
    }
}
