package io.bloomgate.e2e.commands;

import static io.bloomgate.e2e.commands.Operator.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.Scratch;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The command line where no daemon runs. */
class NoDaemonIT {
    @AutoClose
    private final Scratch files = Scratch.create("commands");

    private final Map<String, String> environment =
            new HashMap<>(Map.of("QUARKUS_HTTP_PORT", String.valueOf(Loopback.freePort())));
    private int commands;

    @Test
    void everyCommandHasHelpAndAVersion() {
        assertThat(bloomgate("verify", "--version").awaitSuccess()).matches("bloomgate \\d+\\.\\d+\\S+\\s");
        assertThat(bloomgate("purge", "--help").awaitSuccess())
                .contains("Usage: bloomgate purge", "--json", "Exit codes");
    }

    @Test
    void aMistakeAndAMissingDaemonHaveCodesOfTheirOwnAndAreJsonToo() {
        ChildProcess mistake = bloomgate("cancel", "--hold", "soon", "--json");
        assertThat(mistake.awaitExit()).isEqualTo(2);
        assertThat(json(mistake.log()).at("/error/kind").asText()).isEqualTo("usage");

        ChildProcess alone = bloomgate("--json", "verify", "posts", "--detailed-exit-codes");
        assertThat(alone.awaitExit()).isEqualTo(4);
        assertThat(json(alone.log()).at("/error/kind").asText()).isEqualTo("no-daemon");
    }

    @ParameterizedTest
    @ValueSource(strings = {"run", "check", "status", "purge posts"})
    void aSettingThatIsGivenTwiceStopsEachKindOfCommand(String command) throws IOException {
        Path config = Files.writeString(files.resolve("twice.properties"), """
                bloomgate.filters.posts.joins=comments.post_id = posts.id
                bloomgate.filters.posts.joins=users.id = posts.author_id
                """);
        List<String> arguments = new ArrayList<>(List.of(command.split(" ", -1)));
        arguments.addAll(List.of("--config", config.toString()));

        ChildProcess refused = bloomgate(arguments.toArray(String[]::new));
        assertThat(refused.awaitExit()).isOne();
        assertThat(refused.log())
                .contains("bloomgate.filters.posts.joins is given twice, on lines 1 and 2.")
                .hasLineCount(1);
    }

    @Test
    void purgeRemovesARetiredFilterFromAClusterAndNothingElse() {
        Layout retired = new Layout("shop", "old");
        List<Layout> others = List.of(new Layout("shop", "old2"), new Layout("shop:eu", "old"), new Layout("old"));
        try (RedisCluster cluster = RedisCluster.start();
                RedisClusterClient client =
                        RedisClusterClient.create(cluster.primaries().get(0).url());
                StatefulRedisClusterConnection<String, String> redis = client.connect()) {
            List<String> kept =
                    others.stream().flatMap(other -> keys(other, 10).stream()).toList();
            Stream.concat(kept.stream(), keys(retired, 5_000).stream())
                    .forEach(key -> redis.sync().set(key, ""));
            cluster.daemonSettings()
                    .forEach((key, value) ->
                            environment.put(key.toUpperCase(Locale.ROOT).replaceAll("\\W", "_"), value));
            environment.put("BLOOMGATE_KEY_PREFIX", "shop");
            environment.put("QUARKUS_DATASOURCE_JDBC_URL", "jdbc:mysql://127.0.0.1:" + Loopback.freePort() + "/down");
            environment.put("QUARKUS_DATASOURCE_USERNAME", "nobody");
            redis.sync().set(retired.leader(), "a daemon elsewhere");

            ChildProcess refused = bloomgate("purge", "old");
            assertThat(refused.awaitExit()).isOne();
            assertThat(refused.log()).contains("Another daemon keeps the filter 'old'");

            redis.sync().set(retired.leader(), "resigned");
            assertThat(json(bloomgate("purge", "old", "--json").awaitSuccess())
                            .path("keysRemoved")
                            .asInt())
                    .isEqualTo(keys(retired, 5_000).size() + 1);
            assertThat(redis.sync().keys("*")).containsExactlyInAnyOrderElementsOf(kept);
        }
    }

    private static List<String> keys(Layout layout, int rows) {
        List<String> keys = new ArrayList<>(List.of(layout.owner(), layout.weights(0)));
        for (int partition = 0; partition < Layout.PARTITIONS; partition++) {
            keys.addAll(List.of(layout.state(partition), layout.segment(partition, 0)));
        }
        for (int row = 0; row < rows; row++) {
            keys.add(layout.row(KeyHash.of(IntegerKey.encode(row))));
        }
        return keys;
    }

    private ChildProcess bloomgate(String... arguments) {
        List<String> command = Stream.concat(
                        Stream.of(Programs.inCheckout("ops/bloomgate").toString()), Stream.of(arguments))
                .toList();
        return ChildProcess.start(command, environment, files.resolve(commands++ + ".log"));
    }
}
