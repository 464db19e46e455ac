package io.bloomgate.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisFlavour;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The oldest and the newest servers that can be installed work, and older ones are refused. */
class VersionsIT {
    @ParameterizedTest
    @CsvSource({"MYSQL_8_0, REDIS_6_0", "MYSQL_9, REDIS_8", "MARIADB_10_5, REDIS_6_0", "MARIADB_11_8, VALKEY_9"})
    void rejectsEvictsRebuildsAndPassesTheCheck(Flavour flavour, RedisFlavour redisFlavour) throws SQLException {
        try (Setup setup = new Setup(flavour, redisFlavour);
                DaemonProcess daemon = setup.daemon().start()) {
            daemon.process().await("it is ready or complains", () -> daemon.isReady() || hasWarned(daemon));
            assertThat(daemon.log()).doesNotContain("WARN");
            setup.job.assertWorks(setup.redis.url());
            daemon.forceRebuild();
            setup.job.assertWorks(setup.redis.url());

            List<String> streams = binlogConnections(setup.database);
            assertThat(daemon.command("check").awaitSuccess())
                    .containsPattern("ok +binlog login")
                    .containsPattern("(ok|note) +replicas")
                    .doesNotContain("not all could be checked");
            assertThat(binlogConnections(setup.database)).containsAll(streams);
            assertThat(daemon.log()).doesNotContain("WARN");
        }
    }

    @Test
    void olderServersAndOneThatLacksAStatementAreRefusedAndNotRetried() throws SQLException, IOException {
        try (Setup setup = new Setup(Flavour.MARIADB_10_5, RedisFlavour.REDIS_6_0)) {
            assertThat(refusalOfDatabaseThatSays(setup, "10.5.", "10.4.")).contains("10.4.", "MariaDB 10.5 or later");
            // It is then taken for MySQL, and asked in MySQL's words.
            assertThat(refusalOfDatabaseThatSays(setup, "-MariaDB", "-Generic")).contains("does not know a statement");
            // The answer is that for default_storage_engine.
            assertThat(refusalOfDatabaseThatSays(setup, "'binlog_storage_engine'", "'default_storage_engi%'"))
                    .contains("binlog_storage_engine is InnoDB");

            try (RewritingProxy older =
                    new RewritingProxy(setup.redis.port(), "redis_version:6.0.", "redis_version:5.0.")) {
                assertThat(setup.refusalOf(setup.daemon().set("quarkus.redis.hosts", "redis://" + older.address())))
                        .contains("5.0.", "Redis 6.0 or later");
            }
        }
    }

    private static String refusalOfDatabaseThatSays(Setup setup, String truth, String claim) throws IOException {
        try (RewritingProxy proxy = new RewritingProxy(setup.database.port(), truth, claim)) {
            return setup.refusalOf(
                    setup.daemon().set("quarkus.datasource.jdbc.url", "jdbc:mysql://" + proxy.address() + "/blog"));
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
