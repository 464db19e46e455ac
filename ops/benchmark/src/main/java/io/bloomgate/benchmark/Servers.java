package io.bloomgate.benchmark;

import io.bloomgate.testkit.DaemonProcess;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.Closeable;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** The database and the Redis that a testbed runs on. Closing leaves nothing of the run behind. */
interface Servers extends Closeable {
    PostTable table();

    RedisPlace redis();

    /** A connection to each Redis that takes writes. */
    List<RedisCommands<String, String>> redisNodes();

    /** Any field of INFO, summed, from one reply of each primary. A reply adds to the bytes that Redis has sent. */
    default ToDoubleFunction<String> redisInfo() {
        List<String> lines =
                redisNodes().stream().flatMap(node -> node.info().lines()).toList();
        return field -> lines.stream()
                .filter(line -> line.startsWith(field + ":"))
                .mapToDouble(line -> Double.parseDouble(line.substring(field.length() + 1)))
                .sum();
    }

    /** Settings that lead a daemon to both servers. */
    DaemonProcess.Builder daemon();

    @Override
    void close();
}
