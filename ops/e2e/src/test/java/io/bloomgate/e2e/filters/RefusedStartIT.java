package io.bloomgate.e2e.filters;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.net.ServerSocket;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A daemon that cannot start says why in one line, and leaves the filter of an earlier daemon as it was. */
class RefusedStartIT {
    private static final String WRONG_PASSWORD = "n0t-the-passw0rd";

    @AutoClose
    private static Rig rig;

    @BeforeAll
    static void start() throws SQLException {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 100);
        rig.start(rig.daemonFor("posts"));
        rig.daemon().process().terminate();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bloomgate.filters.posts.table               | pots   | blog.pots does not exist
            bloomgate.filters.posts.column              | uid    | name one of: id, title
            bloomgate.filters.posts.false-positive-rate | 0      | must be between
            bloomgate.filters.posts.false-positive-rate | 1      | must be between
            bloomgate.filters.posts.false-positive-rate | -0.01  | must be between
            bloomgate.filters.posts.false-positive-rate | 1%     | must be a number
            bloomgate.filters.posts.capacity            | 0      | must be between
            bloomgate.filters.posts.capasity            | 1000   | is not a setting
            bloomgate.rebuild-corn                      | 0 3 *  | is not a setting
            bloomgate.rebuild-cron                      | daily  | is not a cron expression
            quarkus.datasource.password                 | n0t-the-passw0rd | refused the login
            quarkus.datasource.password                 | n0t-the-passw0rd${x} | Write $ as $$
            quarkus.datasource.jdbc.url                 | n0t-the-passw0rd | is not a MySQL URL
            quarkus.http.host                           | 0.0.0.0 | bloomgate.admin-token
            quarkus.redis.hosts                         | n0t-the-passw0rd | must be a Redis URL
            """)
    void aWrongSettingIsNamed(String key, String value, String explanation) {
        assertThat(refusalOf(rig.daemonFor("posts").set(key, value))).contains(key, explanation);
    }

    @Test
    void aWrongRedisPasswordIsNamed() {
        rig.redis().commands().configSet("requirepass", Database.PASSWORD);
        try {
            assertThat(refusalOf(rig.daemonFor("posts").set("quarkus.redis.password", WRONG_PASSWORD)))
                    .contains("quarkus.redis.password");
        } finally {
            rig.redis().commands().configSet("requirepass", "");
        }
    }

    @Test
    void aRedisUrlThatItsPasswordBreaksIsNotRepeated() {
        String url = rig.redis().url().replace("//", "//:" + WRONG_PASSWORD + "^@");
        assertThat(refusalOf(rig.daemonFor("posts").set("quarkus.redis.hosts", url)))
                .contains("Percent-encode");
    }

    @Test
    void aPortThatIsTakenIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket()) {
            taken.bind(Loopback.address(Loopback.freePort()));
            String port = String.valueOf(taken.getLocalPort());

            assertThat(refusalOf(rig.daemonFor("posts").environment("QUARKUS_HTTP_PORT", port)))
                    .contains(port, "quarkus.http.port");
        }
    }

    @Test
    void aWrongBinlogFormatComesWithItsFix() {
        rig.database.execute("SET GLOBAL binlog_format = 'MIXED'");
        try {
            assertThat(refusalOf(rig.daemonFor("posts"))).contains("SET GLOBAL binlog_format = 'ROW'");
        } finally {
            rig.database.execute("SET GLOBAL binlog_format = 'ROW'");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SELECT, GRANT SELECT",
        "REPLICATION SLAVE, lacks REPLICATION SLAVE",
        "REPLICATION CLIENT, lacks REPLICATION CLIENT"
    })
    void aMissingGrantIsNamed(String grant, String explanation) {
        rig.database.execute("REVOKE " + grant + " ON *.* FROM " + Database.USER);
        try {
            assertThat(refusalOf(rig.daemonFor("posts"))).contains(explanation, "GRANT");
        } finally {
            rig.database.execute("GRANT " + grant + " ON *.* TO " + Database.USER);
        }
    }

    private static String refusalOf(DaemonProcess.Builder settings) {
        String writesBefore = redisWrites();
        try (DaemonProcess daemon = settings.start()) {
            Patient.await("it ends or starts")
                    .until(() -> !daemon.process().isAlive() || daemon.log().contains("Leading"));
            String output = daemon.log();

            assertThat(output)
                    .hasLineCount(1)
                    .startsWith("bloomgate: ")
                    .doesNotContain("Exception", Database.PASSWORD, WRONG_PASSWORD);
            assertThat(daemon.process().awaitExit()).isEqualTo(1);
            assertThat(redisWrites()).isEqualTo(writesBefore);
            return output;
        }
    }

    private static String redisWrites() {
        return rig.redis()
                .commands()
                .info("persistence")
                .lines()
                .filter(line -> line.startsWith("rdb_changes_since_last_save:"))
                .findFirst()
                .orElseThrow();
    }
}
