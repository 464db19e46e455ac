package io.bloomgate.benchmark;

import io.bloomgate.testkit.DaemonProcess;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.Closeable;
import java.util.List;

/** The database and the Redis that a testbed runs on. Closing leaves nothing of the run behind. */
interface Servers extends Closeable {
    PostTable table();

    RedisPlace redis();

    /** A connection to each Redis that takes writes. */
    List<RedisCommands<String, String>> redisNodes();

    /** Settings that lead a daemon to both servers. */
    DaemonProcess.Builder daemon();

    @Override
    void close();
}
