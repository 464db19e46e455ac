package io.bloomgate.e2e.visibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import org.junit.jupiter.api.Test;

class SightOnMariaDbIT extends Sight {
    private static final int MORE_THAN_A_RANGE = 60_000;

    @Override
    Flavour flavour() {
        return Flavour.MARIADB;
    }

    @Test
    void aGrantThatShrinksWhileTheDaemonRunsIsAskedForAgain() {
        createPosts("live_1", "live_2");
        try (DaemonProcess daemon = account("shrinking", "SELECT ON `live%`.*")
                .filter("posts", "live_*.posts", "id")
                .start()) {
            daemon.awaitReady();
            database.execute(
                    "GRANT SELECT ON live_1.* TO shrinking",
                    "REVOKE SELECT ON `live%`.* FROM shrinking",
                    "TRUNCATE live_1.posts");
            daemon.process()
                    .await(
                            "the tables are inspected again",
                            () -> reason(daemon).contains("GRANT") || scannedRows(daemon, "posts") != 4);
            String refusal = reason(daemon);
            assertThat(refusal).contains("GRANT SELECT ON `live\\_%`.*");
            assertThat(daemon.isReady()).isFalse();

            database.execute(refusal.substring(refusal.indexOf("GRANT")));
            daemon.awaitReady();
            assertThat(scannedRows(daemon, "posts")).isEqualTo(2);
        }
    }

    @Test
    void aScanPassesALimitOnRowsAndSortsByWholeKeys() {
        database.execute(
                "CREATE TABLE urls (id INT PRIMARY KEY, url VARBINARY(200), UNIQUE (url) IGNORED)",
                "INSERT INTO urls SELECT seq, CONCAT(REPEAT('x', 100), MD5(seq)) FROM seq_1_to_" + MORE_THAN_A_RANGE,
                "SET GLOBAL init_connect = 'SET max_sort_length = 64, max_join_size = 1000'");
        try (DaemonProcess daemon =
                rig.daemonWithDefaults().filter("urls", "urls", "url").start()) {
            daemon.awaitReady();
            // Only a later rebuild reads each range once, and so depends on its order.
            daemon.forceRebuild("urls");
            assertThat(scannedRows(daemon, "urls")).isEqualTo(MORE_THAN_A_RANGE);
        } finally {
            database.execute("SET GLOBAL init_connect = ''");
        }
    }

    private static String reason(DaemonProcess daemon) {
        return daemon.status("posts").path("reason").asText();
    }
}
