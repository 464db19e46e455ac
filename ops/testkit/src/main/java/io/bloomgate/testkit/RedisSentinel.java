package io.bloomgate.testkit;

import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A throwaway primary and replica, watched by one Sentinel. */
public final class RedisSentinel implements RedisDeployment {
    private static final String NAME = "testkit";

    private final ReplicatedRedis servers =
            new ReplicatedRedis(() -> RedisServer.start("--repl-diskless-sync-delay", "0"));
    private final int port = Loopback.freePort();
    private final Scratch files = Scratch.create("sentinel");
    private final RedisClient client = RedisClient.create();
    private final ChildProcess process;

    private RedisSentinel() {
        follow();
        Path config = files.resolve("sentinel.conf");
        try {
            Files.write(
                    config,
                    List.of(
                            "bind " + Loopback.HOST,
                            "port " + port,
                            "sentinel monitor %s %s %d 1"
                                    .formatted(
                                            NAME,
                                            Loopback.HOST,
                                            servers.primary().port()),
                            "sentinel down-after-milliseconds " + NAME + " 2000",
                            "sentinel failover-timeout " + NAME + " 4000"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        process = ChildProcess.start(
                List.of(Programs.require("redis-server"), config.toString(), "--sentinel"),
                files.resolve("sentinel.log"));
    }

    /** Waits until a failover is possible. */
    public static RedisSentinel start() {
        RedisSentinel sentinel = new RedisSentinel();
        sentinel.awaitReplicaKnown();
        return sentinel;
    }

    public int port() {
        return port;
    }

    @Override
    public String url() {
        return "redis-sentinel://" + Loopback.HOST + ":" + port + "#" + NAME;
    }

    @Override
    public Map<String, String> daemonSettings() {
        return Map.of(
                "quarkus.redis.hosts",
                "redis://" + Loopback.HOST + ":" + port,
                "quarkus.redis.client-type",
                "sentinel",
                "quarkus.redis.master-name",
                NAME);
    }

    @Override
    public List<RedisServer> primaries() {
        return List.of(servers.primary());
    }

    /** The two servers, to stall the replica and to fail over. */
    public ReplicatedRedis servers() {
        return servers;
    }

    /** Has Sentinel promote the replica while the primary lives on, and waits until that one has been demoted. */
    public void switchOver() {
        RedisServer former = servers.primary();
        await("Sentinel begins a failover", sentinel -> sentinel.failover(NAME).equals("OK"));
        process.await("the old primary is demoted", () -> former.info("role").equals("slave"));
    }

    /**
     * Has Sentinel promote the replica, and returns that. The old primary stays one until {@link #demoteFormerPrimary},
     * where it would otherwise be demoted after about 10 s.
     */
    public RedisServer promoteReplica() {
        RedisServer successor = servers.replica();
        servers.primary().commands().aclSetuser("default", new AclSetuserArgs().removeCommand(CommandType.SLAVEOF));
        await("Sentinel begins a failover", sentinel -> sentinel.failover(NAME).equals("OK"));
        await(
                "Sentinel names the new primary",
                sentinel -> ((InetSocketAddress) sentinel.getMasterAddrByName(NAME)).getPort() == successor.port());
        return successor;
    }

    /** Ends what {@link #promoteReplica} began, and waits until another failover is possible. */
    public void demoteFormerPrimary() {
        RedisServer former = servers.primary();
        int successor = servers.replica().port();
        former.commands().aclSetuser("default", new AclSetuserArgs().allCommands());
        former.commands().replicaof(Loopback.HOST, successor);
        awaitReplicaKnown();
    }

    /** Brings the killed primary back as a replica, and waits until another failover is possible. */
    public void rejoin() {
        RedisServer killed = servers.replica();
        RedisServer primary = servers.primary();
        killed.restartEmpty();
        killed.commands().replicaof(Loopback.HOST, primary.port());
        awaitReplicaKnown();
    }

    @Override
    public void close() {
        client.shutdown();
        process.kill();
        servers.close();
        files.close();
    }

    private void follow() {
        servers.replica().commands().replicaof(Loopback.HOST, servers.primary().port());
        servers.awaitReplicated();
    }

    private void awaitReplicaKnown() {
        servers.awaitReplicated();
        await(
                "Sentinel knows the replica",
                sentinel -> sentinel.replicas(NAME).stream()
                        .anyMatch(replica -> "slave".equals(replica.get("flags"))
                                && "ok".equals(replica.get("master-link-status"))));
    }

    private void await(String description, Predicate<RedisSentinelCommands<String, String>> condition) {
        process.await(description, () -> {
            try (StatefulRedisSentinelConnection<String, String> connection =
                    client.connectSentinel(RedisURI.create(Loopback.HOST, port))) {
                return condition.test(connection.sync());
            }
        });
    }
}
