package io.bloomgate.e2e.compatibility;

import static io.bloomgate.e2e.compatibility.Refusals.refusalOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.bloomgate.e2e.deployment.MainJob;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisFlavour;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The oldest and the newest servers that can be installed work, and older ones are refused. */
class VersionsIT {
    /** An emulated MySQL 9 takes over two minutes to start. */
    static Stream<Arguments> versions() {
        return Stream.of(
                arguments(Flavour.MYSQL_8_0, RedisFlavour.REDIS_6_0),
                arguments(Flavour.MYSQL_9.getsAllScenarios() ? Flavour.MYSQL_9 : Flavour.MARIADB, RedisFlavour.REDIS_8),
                arguments(Flavour.MARIADB_10_5, RedisFlavour.REDIS_6_0),
                arguments(Flavour.MARIADB_11_8, RedisFlavour.VALKEY_9));
    }

    @ParameterizedTest
    @MethodSource("versions")
    void rejectsEvictsRebuildsAndPassesTheCheck(Flavour flavour, RedisFlavour redisFlavour) throws SQLException {
        try (Rig rig = Rig.on(flavour).redis(redisFlavour).start();
                MainJob job = new MainJob(rig.database);
                DaemonProcess daemon = rig.daemonFor("posts").start()) {
            daemon.process().await("it is ready or complains", () -> daemon.isReady() || hasWarned(daemon));
            assertThat(daemon.log()).doesNotContain("WARN");
            job.assertWorks(rig.redis().url());
            daemon.forceRebuild();
            job.assertWorks(rig.redis().url());

            List<String> streams = binlogConnections(rig.database);
            assertThat(daemon.command("check").awaitSuccess())
                    .containsPattern("ok +binlog login")
                    .containsPattern("(ok|note) +replicas")
                    .doesNotContain("not all could be checked");
            assertThat(binlogConnections(rig.database)).containsAll(streams);
            assertThat(daemon.log()).doesNotContain("WARN");
        }
    }

    @Test
    void olderServersAndOneThatLacksAStatementAreRefusedAndNotRetried() throws IOException {
        try (Rig rig =
                Rig.on(Flavour.MARIADB_10_5).redis(RedisFlavour.REDIS_6_0).start()) {
            rig.createTable("posts", 1);
            assertThat(refusalOfDatabaseThatSays(rig, "10.5.", "10.4.")).contains("10.4.", "MariaDB 10.5 or later");
            // It is then taken for MySQL, and asked in MySQL's words.
            assertThat(refusalOfDatabaseThatSays(rig, "-MariaDB", "-Generic")).contains("does not know a statement");
            // The answer is that for default_storage_engine.
            assertThat(refusalOfDatabaseThatSays(rig, "'binlog_storage_engine'", "'default_storage_engi%'"))
                    .contains("binlog_storage_engine is InnoDB");

            try (RewritingProxy older =
                    new RewritingProxy(rig.redis().port(), "redis_version:6.0.", "redis_version:5.0.")) {
                assertThat(refusalOf(
                                rig, rig.daemonFor("posts").set("quarkus.redis.hosts", "redis://" + older.address())))
                        .contains("5.0.", "Redis 6.0 or later");
            }
        }
    }

    private static String refusalOfDatabaseThatSays(Rig rig, String truth, String claim) throws IOException {
        try (RewritingProxy proxy = new RewritingProxy(rig.database.port(), truth, claim)) {
            return refusalOf(
                    rig,
                    rig.daemonFor("posts")
                            .set("quarkus.datasource.jdbc.url", "jdbc:mysql://" + proxy.address() + "/blog"));
        }
    }

    private static boolean hasWarned(DaemonProcess daemon) {
        return daemon.log().contains("WARN");
    }

    private static List<String> binlogConnections(Database database) {
        List<String> ids = database.query("SHOW PROCESSLIST").stream()
                .filter(row -> "Binlog Dump".equals(row.get("Command")))
                .map(row -> row.get("Id"))
                .toList();
        assertThat(ids).isNotEmpty();
        return ids;
    }
}
