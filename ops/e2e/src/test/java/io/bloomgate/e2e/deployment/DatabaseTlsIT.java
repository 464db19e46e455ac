package io.bloomgate.e2e.deployment;

import static io.bloomgate.e2e.deployment.Certificates.AUTHORITY;
import static io.bloomgate.e2e.deployment.Certificates.CLIENT;
import static io.bloomgate.e2e.deployment.Certificates.GENUINE;
import static io.bloomgate.e2e.deployment.Certificates.MISNAMED;
import static io.bloomgate.e2e.deployment.Certificates.STORE_PASSWORD;
import static io.bloomgate.e2e.deployment.Certificates.UNTRUSTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.bloomgate.e2e.deployment.BinlogImpostor.Client;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Servers that require TLS, and an account with the manual's grants. */
class DatabaseTlsIT {
    private static final String NOT_TRUSTED = "the server's TLS certificate is not from a trusted authority";

    // What a server can say to a login.
    private static final String SWITCH_TO = "\u00FE";
    private static final String SCRAMBLE = "12345678901234567890\0";
    private static final String CLEAR = SWITCH_TO + "mysql_clear_password\0";
    private static final String DIALOG = SWITCH_TO + "dialog\0\5Password: ";
    private static final String[] WHOLE_SHA2 = {SWITCH_TO + "caching_sha2_password\0" + SCRAMBLE, "\1\4"};

    @Nested
    class OnMariaDb extends Cases {
        OnMariaDb() {
            super(Flavour.MARIADB);
        }

        /** The second would have the client fetch a key from whoever asks, and send the password under that. */
        Stream<Arguments> requestsForThePassword() {
            return Stream.of(
                    arguments(Client.BINLOG, new String[] {CLEAR}, "in clear (mysql_clear_password)"),
                    arguments(Client.BINLOG, WHOLE_SHA2, "allowPublicKeyRetrieval=true"),
                    arguments(Client.JDBC, new String[] {CLEAR}, "in clear (mysql_clear_password)"),
                    arguments(Client.JDBC, new String[] {DIALOG}, "logs in by dialog"));
        }

        @ParameterizedTest(name = "{0}: {2}")
        @MethodSource("requestsForThePassword")
        void withoutTlsNoClientGivesThePasswordAway(Client client, String[] packets, String cause) throws Exception {
            job.execute("ALTER USER bloomgate REQUIRE NONE");
            job.execute("SET GLOBAL require_secure_transport = OFF");
            try (BinlogImpostor impostor = new BinlogImpostor(database.port())) {
                impostor.ask(client, packets);
                try (DaemonProcess daemon = daemon(database.jdbcUrlVia(impostor.port()) + "?sslMode=DISABLED")
                        .start()) {
                    assertThat(impostor.nextAnswer()).isEmpty();
                    daemon.awaitLog(cause);
                    assertThat(daemon.log()).doesNotContain(Database.PASSWORD);
                }
            } finally {
                job.execute("SET GLOBAL require_secure_transport = ON");
            }
        }

        /** The first binlog client to log in is the start's check. This one is Debezium's. */
        @Test
        void aStreamThatConnectsAgainKeepsThePasswordToo() throws Exception {
            job.execute("ALTER USER bloomgate REQUIRE NONE");
            job.execute("SET GLOBAL require_secure_transport = OFF");
            try (BinlogImpostor impostor = new BinlogImpostor(database.port());
                    DaemonProcess daemon = daemon(database.jdbcUrlVia(impostor.port()) + "?sslMode=DISABLED")
                            .start()) {
                daemon.awaitReady();
                impostor.ask(Client.BINLOG, CLEAR);
                job.execute("KILL USER bloomgate");

                assertThat(impostor.nextAnswer()).isEmpty();
                daemon.awaitLog("in clear (mysql_clear_password)");
            } finally {
                job.execute("SET GLOBAL require_secure_transport = ON");
            }
        }

        @Test
        void verifyCaChecksTheAuthorityButNotTheName() throws Exception {
            try (BinlogImpostor impostor = new BinlogImpostor(database.port())) {
                impostor.present(certificates.serverContext(UNTRUSTED));
                // The older spelling of VERIFY_CA, and given beside the URL.
                try (DaemonProcess daemon = daemon(database.jdbcUrlVia(impostor.port()) + "?" + stores())
                        .set("quarkus.datasource.jdbc.additional-jdbc-properties.verifyServerCertificate", "true")
                        .start()) {
                    daemon.awaitLog("The stream failed (" + NOT_TRUSTED);
                    assertThat(impostor.logins()).isZero();

                    impostor.present(certificates.serverContext(MISNAMED));
                    daemon.process().await("the binlog client logs in", () -> impostor.logins() > 0);
                }
            }
        }
    }

    @Nested
    class OnMySql84 extends Cases {
        OnMySql84() {
            super(Flavour.MYSQL_8_4);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Cases {
        private final Flavour flavour;

        @AutoClose
        Certificates certificates;

        @AutoClose
        Rig rig;

        Database database;
        MainJob job;

        Cases(Flavour flavour) {
            this.flavour = flavour;
        }

        @BeforeAll
        void start() throws Exception {
            certificates = new Certificates();
            rig = Rig.on(flavour)
                    .databaseOptions(
                            "--ssl-ca=" + certificates.pem(AUTHORITY),
                            "--ssl-cert=" + certificates.pem(GENUINE),
                            "--ssl-key=" + certificates.key(GENUINE))
                    .start();
            database = rig.database;
            Manual.createAccount(database, Database.PASSWORD);
            job = rig.own(new MainJob(database));
            job.execute("SET GLOBAL require_secure_transport = ON");
        }

        @Test
        void aUrlWithNoOptionsWorks() throws Exception {
            job.execute("ALTER USER bloomgate REQUIRE SSL");
            try (DaemonProcess daemon = daemon(database.jdbcUrl()).start()) {
                daemon.awaitReady();
                job.assertWorks(rig.redis().url());
            }
        }

        @Test
        void theBinlogConnectionChecksTheServerAndShowsAClientCertificate() throws Exception {
            job.execute("ALTER USER bloomgate REQUIRE SUBJECT '/CN=client'");
            try (BinlogImpostor impostor = new BinlogImpostor(database.port())) {
                impostor.present(certificates.serverContext(UNTRUSTED));
                try (DaemonProcess daemon = daemon(
                                database.jdbcUrlVia(impostor.port()) + "?sslMode=VERIFY_IDENTITY&" + stores())
                        .start()) {
                    daemon.awaitLog("The stream failed (" + NOT_TRUSTED);
                    impostor.present(certificates.serverContext(MISNAMED));
                    daemon.awaitLog("The stream failed (the server's TLS certificate was refused: No subject alt");
                    assertThat(impostor.logins()).isZero();
                    assertThat(daemon.isReady()).isFalse();

                    impostor.present(null);
                    daemon.awaitReady();
                    job.assertWorks(rig.redis().url());
                    assertThat(daemon.log()).doesNotContain(STORE_PASSWORD, Database.PASSWORD);
                }
            }
        }

        DaemonProcess.Builder daemon(String url) {
            rig.redis().commands().flushall();
            return rig.daemonWithDefaults().filter("posts", "posts", "id").set("quarkus.datasource.jdbc.url", url);
        }

        String stores() {
            return Manual.storeOptions()
                    .replace("/etc/bloomgate/authority.p12", escaped(AUTHORITY))
                    .replace("/etc/bloomgate/client.p12", escaped(CLIENT))
                    .replace("${STORE_PASSWORD}", STORE_PASSWORD);
        }

        private String escaped(String store) {
            return certificates.store(store).toUri().getRawPath();
        }
    }
}
