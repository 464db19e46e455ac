package io.bloomgate.e2e.filters;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * DDL amid the scan of a table that has no index on its key. Under the cap, the bulk of the rows would take 25 minutes
 * to read, and no socket has room for them. So the DDL gets through only if the scan gives way.
 */
class LongScanIT {
    private static final int LASTING_ROWS = 3;
    private static final int BULK_ROWS = 12_000;

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void aScanGivesWayToDdlAndThenFindsEveryRowOnce(Flavour flavour) throws SQLException {
        assumeTrue(flavour.getsAllScenarios());
        try (Rig rig = new Rig(flavour)) {
            rig.database.execute(
                    "CREATE TABLE files (id INT PRIMARY KEY, path VARBINARY(1000)) PARTITION BY RANGE (id)"
                            + " (PARTITION lasting VALUES LESS THAN (0), PARTITION bulk VALUES LESS THAN MAXVALUE)",
                    "INSERT INTO files VALUES (-1, 'a'), (-2, 'b'), (-3, 'c')");
            DaemonProcess daemon = rig.start(
                    rig.daemonFor().filter("files", "files", "path").set("bloomgate.rebuild-rows-per-second", "8"));

            alterAmidTheCommittedRead(rig);
            if (flavour == Flavour.MARIADB) {
                // It meets the server in the same way, so one kind will do.
                truncateAmidTheUncommittedReadOfVerify(rig);
            }

            assertThat(daemon.status("files").path("rebuilds").asLong()).isEqualTo(2);
            assertThat(daemon.log()).doesNotContain("Cannot watch", "failed");
        }
    }

    /** Only the committed read sees rows whose delete is still open, and it goes on seeing them after the commit. */
    private static void alterAmidTheCommittedRead(Rig rig) throws SQLException {
        DaemonProcess daemon = rig.daemon();
        addBulk(rig);
        ChildProcess rebuild;
        try (Connection deleter = rig.database.connect();
                Statement delete = deleter.createStatement()) {
            deleter.setAutoCommit(false);
            delete.execute("DELETE FROM files WHERE id > 0");
            rebuild = daemon.command("rebuild", "files");
            await("the scan has come to the bulk")
                    .until(() -> daemon.status("files").at("/scan/scanned").asLong() > LASTING_ROWS);
            deleter.commit();
        }
        assertThat(daemon.isReady()).as("the old generation serves").isTrue();

        alter(rig, "ADD size INT");

        assertThat(rebuild.awaitSuccess()).contains(" " + LASTING_ROWS + " rows");
    }

    private static void truncateAmidTheUncommittedReadOfVerify(Rig rig) {
        addBulk(rig);
        ChildProcess verify = rig.daemon().command("verify", "files", "--json");
        await("the scan is under way")
                .until(() -> rig.database.queryLong("SELECT COUNT(*) FROM information_schema.PROCESSLIST"
                                + " WHERE INFO LIKE '%`path` IS NOT NULL%' AND STATE LIKE '% to %'"
                                + " AND ID <> CONNECTION_ID()")
                        > 0);

        alter(rig, "TRUNCATE PARTITION bulk");

        assertThat(verify.awaitSuccess().replace(" ", "")).contains("\"rows\":" + LASTING_ROWS + ",", "\"missing\":0");
    }

    private static void addBulk(Rig rig) {
        rig.database.seed(
                "files (id, path)", LongStream.rangeClosed(1, BULK_ROWS), id -> id + ", RPAD(" + id + ", 1000, '/')");
    }

    private static void alter(Rig rig, String clause) {
        rig.database.execute("SET lock_wait_timeout = 30", "ALTER TABLE files " + clause);
    }
}
