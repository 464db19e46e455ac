package io.bloomgate.benchmark;

import java.sql.SQLException;

/** Processor time in nanoseconds, and the servers' own counts. Redis's includes the commands inside scripts. */
record Usage(long client, long redis, long database, long daemon, long commands, long statements) {
    /** The step in which the operating system reports processor time. */
    static final long TICK_NANOS = 10_000_000;

    static Usage soFar(Rig rig, PostTable table) throws SQLException {
        return new Usage(
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos(),
                rig.redis.primaries().stream()
                        .mapToLong(server -> server.process().cpuTime().toNanos())
                        .sum(),
                table.database.process().cpuTime().toNanos(),
                rig.daemon.process().cpuTime().toNanos(),
                rig.redisInfo("total_commands_processed"),
                table.statements());
    }

    Usage since(Usage earlier) {
        return new Usage(
                client - earlier.client,
                redis - earlier.redis,
                database - earlier.database,
                daemon - earlier.daemon,
                commands - earlier.commands,
                // Less the statement that asked.
                statements - earlier.statements - 1);
    }
}
