package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Leftovers;
import io.lettuce.core.KeyScanArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.api.sync.RedisCommands;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Servers that the user started. The run keeps to a new schema and key prefix there, and removes them at its end or on
 * Ctrl-C.
 */
final class GivenServers implements Servers {
    private static final int KEYS_PER_CALL = 1_000;

    private final String name =
            "bench_" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    private final Addresses addresses;
    private final RedisClient client = RedisClient.create();
    private final RedisCommands<String, String> commands;
    private @Nullable PostTable table;

    private GivenServers(Addresses addresses) {
        this.addresses = addresses;
        commands = client.connect(redis().uri()).sync();
        // Fails if the name is taken, so that only the run's own schema is ever dropped.
        execute("CREATE DATABASE " + name);
        System.out.printf("Using the schema and key prefix %s on %s.%n", name, addresses);
    }

    static GivenServers seeded(Addresses addresses, long rows) throws SQLException {
        GivenServers servers = Leftovers.track(() -> new GivenServers(addresses));
        servers.table = new PostTable(rows, addresses, servers.name);
        return servers;
    }

    @Override
    public PostTable table() {
        return requireNonNull(table);
    }

    @Override
    public RedisPlace redis() {
        return new RedisPlace(addresses.redisUrlWithPassword(), name);
    }

    @Override
    public List<RedisCommands<String, String>> redisNodes() {
        return List.of(commands);
    }

    @Override
    public DaemonProcess.Builder daemon() {
        return DaemonProcess.builder()
                .set("quarkus.datasource.jdbc.url", addresses.jdbcUrlOf(name))
                .set("quarkus.datasource.username", addresses.user())
                .environment("QUARKUS_DATASOURCE_PASSWORD", addresses.databasePassword())
                .set("quarkus.redis.hosts", addresses.redisUrl())
                .environment("QUARKUS_REDIS_PASSWORD", addresses.redisPassword())
                .set("bloomgate.key-prefix", name);
    }

    @Override
    public void close() {
        Leftovers.forget(this);
        if (table != null) {
            table.close();
        }
        try (client) {
            try {
                execute("DROP DATABASE IF EXISTS " + name);
            } finally {
                removeKeys();
            }
        }
    }

    private void removeKeys() {
        // Not only at the start: Redisson puts a filter's name in braces to name its settings.
        var keys = ScanIterator.scan(
                commands, KeyScanArgs.Builder.matches("*" + name + ":*").limit(KEYS_PER_CALL));
        Iterators.partition(keys, KEYS_PER_CALL).forEachRemaining(some -> commands.unlink(some.toArray(String[]::new)));
    }

    private void execute(String sql) {
        try (Connection connection = DriverManager.getConnection(
                        addresses.jdbcUrlOf(""), addresses.user(), addresses.databasePassword());
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql + " failed: " + e.getMessage(), e);
        }
    }
}
