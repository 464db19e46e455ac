package io.bloomgate.benchmark;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisDeployment;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;

/** Servers that the benchmark started, and so may also strain and reconfigure. */
final class ThrowawayServers implements Servers {
    final RedisDeployment deployment;
    private final Rig rig;
    private final PostTable table;

    ThrowawayServers(long rows) {
        this(rows, RedisServer.start());
    }

    ThrowawayServers(long rows, RedisDeployment deployment) {
        this.deployment = deployment;
        rig = Rig.on(Flavour.MARIADB)
                .databaseOptions(PostTable.serverOptions(rows))
                .redis(deployment)
                .start();
        table = rig.own(new PostTable(rows, rig.database));
    }

    PostTable addReplica() {
        long rows = table.keys.rows();
        Database replica = rig.addDatabase(PostTable.serverOptions(rows));
        replica.replicateFrom(rig.database);
        return rig.own(new PostTable(rows, replica, false));
    }

    @Override
    public PostTable table() {
        return table;
    }

    @Override
    public RedisPlace redis() {
        return new RedisPlace(deployment.url(), Layout.DEFAULT_PREFIX);
    }

    @Override
    public List<RedisCommands<String, String>> redisNodes() {
        return deployment.primaries().stream().map(RedisServer::commands).toList();
    }

    @Override
    public DaemonProcess.Builder daemon() {
        return rig.daemonWithDefaults();
    }

    @Override
    public void close() {
        rig.close();
    }
}
