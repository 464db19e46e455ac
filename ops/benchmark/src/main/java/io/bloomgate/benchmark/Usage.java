package io.bloomgate.benchmark;

import java.sql.SQLException;
import java.util.function.ToDoubleFunction;

/** Processor time in nanoseconds, and the servers' own counts. Redis's includes the commands inside scripts. */
record Usage(
        double client,
        double redis,
        double database,
        double daemon,
        double commands,
        double redisBytesSent,
        double statements) {
    /** The step in which the operating system reports processor time. */
    static final double TICK_NANOS = 1e7;

    static Usage soFar(Testbed testbed, PostTable table) throws SQLException {
        return soFar(testbed.servers, table, testbed.daemonCpuNanos());
    }

    static Usage soFar(Servers servers, PostTable table, double daemonNanos) throws SQLException {
        ToDoubleFunction<String> redis = servers.redisInfo();
        return new Usage(
                (double) ProcessHandle.current()
                        .info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .toNanos(),
                1e9 * (redis.applyAsDouble("used_cpu_sys") + redis.applyAsDouble("used_cpu_user")),
                table.cpuNanos(),
                daemonNanos,
                redis.applyAsDouble("total_commands_processed"),
                redis.applyAsDouble("total_net_output_bytes"),
                (double) table.statements());
    }

    /** Of all four processes. */
    double processors() {
        return client + redis + database + daemon;
    }

    Usage plusClient(double nanos) {
        return new Usage(client + nanos, redis, database, daemon, commands, redisBytesSent, statements);
    }

    Usage since(Usage earlier) {
        return new Usage(
                client - earlier.client,
                redis - earlier.redis,
                database - earlier.database,
                daemon - earlier.daemon,
                commands - earlier.commands,
                redisBytesSent - earlier.redisBytesSent,
                // Less the statement that asked.
                statements - earlier.statements - 1);
    }
}
