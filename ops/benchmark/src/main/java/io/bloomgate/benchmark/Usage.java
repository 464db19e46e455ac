package io.bloomgate.benchmark;

import java.sql.SQLException;

/** Processor time in nanoseconds, and the servers' own counts. Redis's includes the commands inside scripts. */
record Usage(double client, double redis, double database, double daemon, double commands, double statements) {
    /** The step in which the operating system reports processor time. */
    static final double TICK_NANOS = 1e7;

    static Usage soFar(Testbed testbed, PostTable table) throws SQLException {
        return new Usage(
                (double) ProcessHandle.current()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .toNanos(),
                1e9 * (testbed.redisInfo("used_cpu_sys") + testbed.redisInfo("used_cpu_user")),
                table.cpuNanos(),
                (double) testbed.daemon.process().cpuTime().toNanos(),
                testbed.redisInfo("total_commands_processed"),
                (double) table.statements());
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
