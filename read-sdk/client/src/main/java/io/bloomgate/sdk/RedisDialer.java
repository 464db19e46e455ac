package io.bloomgate.sdk;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Opens sessions with Lettuce, to whatever the URLs lead to: one Redis, a Sentinel's primary, or a Cluster. */
final class RedisDialer {
    private static final int MAX_COMMANDS_UNDER_WAY = 65_536;
    private static final Duration TOPOLOGY_REFRESH = Duration.ofSeconds(5);
    private static final ByteArrayCodec BYTES = ByteArrayCodec.INSTANCE;
    /** With a bare delimiter in the password, Lettuce takes a part of it for the host, looks that up and logs it. */
    private static final Pattern PASSWORD_PAST_THE_HOST = Pattern.compile("://.*[/?#@].*@");

    private final List<RedisURI> uris;
    private final ClientOptions options;
    private final ClientResources resources;
    private final RedisClient client;
    private volatile @Nullable RedisClusterClient cluster;
    private int attempts;

    RedisDialer(List<String> urls, Duration timeout) {
        uris = urls.stream().map(url -> parse(url, timeout)).toList();
        options = ClientOptions.builder()
                .autoReconnect(false)
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(MAX_COMMANDS_UNDER_WAY)
                .timeoutOptions(TimeoutOptions.enabled(timeout))
                .socketOptions(SocketOptions.builder().connectTimeout(timeout).build())
                .build();
        resources = ClientResources.create();
        client = RedisClient.create(resources);
        client.setOptions(options);
    }

    private static RedisURI parse(String url, Duration timeout) {
        RedisURI uri;
        try {
            checkArgument(!PASSWORD_PAST_THE_HOST.matcher(url).find());
            uri = RedisURI.create(url.strip());
        } catch (RuntimeException malformed) {
            // Lettuce's message repeats the URL, password and all.
            throw new IllegalArgumentException("The Redis URL is malformed. Write it as redis://[[user]:password@]host"
                    + "[:port][/database], and percent-encode special characters in the password.");
        }
        uri.setTimeout(timeout);
        uri.getSentinels().forEach(sentinel -> sentinel.setTimeout(timeout));
        return uri;
    }

    /** Blocks. Each call starts from the next URL. */
    RedisSession dial(BiConsumer<byte[], byte[]> onMessage) {
        RedisClusterClient known = cluster;
        if (known != null) {
            known.refreshPartitions();
            StatefulRedisClusterConnection<byte[], byte[]> connection = known.connect(BYTES);
            return closingOnFailure(
                    connection,
                    () -> new RedisSession(connection, connection.async(), known.connectPubSub(BYTES), onMessage));
        }
        RedisURI uri = uris.get(Math.floorMod(attempts++, uris.size()));
        StatefulRedisConnection<byte[], byte[]> connection = client.connect(BYTES, uri);
        if (closingOnFailure(connection, () -> connection.sync().info("cluster").contains("cluster_enabled:1"))) {
            connection.close();
            cluster = clusterClient();
            return dial(onMessage);
        }
        return closingOnFailure(
                connection,
                () -> new RedisSession(connection, connection.async(), client.connectPubSub(BYTES, uri), onMessage));
    }

    private static <T> T closingOnFailure(StatefulConnection<?, ?> connection, Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            connection.closeAsync();
            throw e;
        }
    }

    private RedisClusterClient clusterClient() {
        RedisClusterClient created = RedisClusterClient.create(resources, uris);
        created.setOptions(ClusterClientOptions.builder(options)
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

    void close() {
        RedisClusterClient known = cluster;
        if (known != null) {
            known.shutdown();
        }
        client.shutdown();
        resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
    }
}
