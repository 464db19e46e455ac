package io.bloomgate.e2e.compatibility;

import static io.bloomgate.e2e.compatibility.Refusals.refusalOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import org.junit.jupiter.api.Test;

/** A MariaDB that is dressed as Amazon RDS: it has that service's directory, and its table of settings. */
class AmazonRdsIT {
    private static final String SET_RETENTION = "CALL mysql.rds_set_configuration('binlog retention hours', 24)";

    @Test
    void theFixesAreThoseThatTheServiceAllows() {
        try (Rig rig = Rig.on(Flavour.MARIADB)
                .databaseOptions("--basedir=/rdsdbbin/mariadb-10.11.R1", "--binlog-format=MIXED")
                .start()) {
            rig.createTable("posts", 1);
            Database database = rig.database;
            database.execute(
                    "CREATE TABLE mysql.rds_configuration (name VARCHAR(100), value VARCHAR(100))",
                    "INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL)");
            assertThat(refusalOf(rig, rig.daemonFor("posts")))
                    .contains("binlog_format", "DB parameter group")
                    .doesNotContain("SET GLOBAL");

            database.execute("SET GLOBAL binlog_format = 'ROW'");
            try (DaemonProcess daemon = rig.daemonFor("posts").start()) {
                assertThat(retention(daemon)).startsWith("advice").contains("is not set", SET_RETENTION);

                database.execute("UPDATE mysql.rds_configuration SET value = '48'");
                assertThat(retention(daemon)).startsWith("ok").endsWith("48 hours");

                database.execute(
                        "REVOKE SELECT ON *.* FROM " + Database.USER, "GRANT SELECT ON blog.* TO " + Database.USER);
                assertThat(retention(daemon)).startsWith("note").contains("may not read", SET_RETENTION);
            }
        }
    }

    private static String retention(DaemonProcess daemon) {
        return daemon.command("check")
                .awaitSuccess()
                .lines()
                .filter(line -> line.contains("binlog retention:"))
                .findFirst()
                .orElseThrow();
    }
}
