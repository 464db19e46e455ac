package io.bloomgate.e2e.compatibility;

import static io.bloomgate.e2e.compatibility.Refusals.refusalOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.e2e.deployment.MainJob;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** An account that the daemon cannot log in with is refused by {@code run} and {@code check}, with a fix that works. */
class LoginIT {
    private static final String IDENTIFY = "ALTER USER " + Database.USER + " IDENTIFIED ";

    @Test
    void sha256PasswordAndCachingSha2WithoutTls() throws SQLException {
        try (Rig rig = Rig.on(Flavour.MYSQL_8_4).start();
                MainJob job = new MainJob(rig.database)) {
            rig.database.execute(IDENTIFY + "WITH sha256_password BY '" + Database.PASSWORD + "'");
            String refusal = refusalOf(rig, rig.daemonFor("posts"));
            assertThat(refusal).contains("sha256_password");
            rig.database.execute(fixIn(refusal));

            // The server has not seen the password since then, so it asks for all of it.
            String plain = rig.database.jdbcUrl() + "?sslMode=DISABLED";
            assertThat(refusalOf(rig, rig.daemonFor("posts").set("quarkus.datasource.jdbc.url", plain)))
                    .contains("TLS", "allowPublicKeyRetrieval=true");
            assertWorks(
                    rig,
                    job,
                    rig.daemonFor("posts").set("quarkus.datasource.jdbc.url", plain + "&allowPublicKeyRetrieval=true"));
        }
    }

    @Test
    void ed25519AndAccountsThatAreLockedOrExpired() throws SQLException {
        try (Rig rig = Rig.on(Flavour.MARIADB_11_8)
                        .databaseOptions("--plugin-load-add=auth_ed25519")
                        .start();
                MainJob job = new MainJob(rig.database)) {
            rig.database.execute("ALTER USER " + Database.USER + " ACCOUNT LOCK");
            assertThat(refusalOf(rig, rig.daemonFor("posts"))).contains("ACCOUNT UNLOCK");
            rig.database.execute("ALTER USER " + Database.USER + " ACCOUNT UNLOCK PASSWORD EXPIRE");
            assertThat(refusalOf(rig, rig.daemonFor("posts"))).contains("has expired");

            rig.database.execute(IDENTIFY + "VIA ed25519 USING PASSWORD('" + Database.PASSWORD + "')");
            String refusal = refusalOf(rig, rig.daemonFor("posts"));
            assertThat(refusal).contains("ed25519");
            rig.database.execute(fixIn(refusal));
            assertWorks(rig, job, rig.daemonFor("posts"));
        }
    }

    private static String fixIn(String refusal) {
        Matcher fix = Pattern.compile("ALTER USER .*'PASSWORD'").matcher(refusal);
        assertThat(fix.find()).as(refusal).isTrue();
        return fix.group().replace("PASSWORD", Database.PASSWORD);
    }

    private static void assertWorks(Rig rig, MainJob job, DaemonProcess.Builder settings) throws SQLException {
        try (DaemonProcess daemon = settings.start()) {
            daemon.awaitReady();
            job.assertWorks(rig.redis().url());
        }
    }
}
