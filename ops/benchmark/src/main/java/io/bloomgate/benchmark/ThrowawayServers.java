package io.bloomgate.benchmark;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.RedisDeployment;
import io.bloomgate.testkit.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;

/** Servers that the benchmark started, and so may also strain and reconfigure. */
record ThrowawayServers(PostTable table, RedisDeployment deployment) implements Servers {
    ThrowawayServers(long rows) {
        this(new PostTable(rows), RedisServer.start());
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
        return DaemonProcess.builder(table.database(), deployment);
    }

    @Override
    public void close() {
        deployment.close();
        table.close();
    }
}
