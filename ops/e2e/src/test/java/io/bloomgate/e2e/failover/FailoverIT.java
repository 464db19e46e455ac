package io.bloomgate.e2e.failover;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import io.bloomgate.testkit.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The database's address moves, or may have, while the old primary stays writable and keeps its connections. */
class FailoverIT {
    private static final Duration BOUND = Duration.ofSeconds(1);

    private final Rig rig = new Rig(Flavour.MARIADB);
    private final Database old = Blog.withPosts(rig.database);
    private final Database next = Blog.withPosts(rig.addDatabase());
    private final TcpProxy proxy = rig.own(TcpProxy.to(old.port()));

    @AutoClose
    private final Blog blog = new Blog(rig);

    private final List<Connection> crowd = new ArrayList<>();

    @AfterEach
    void dismissCrowd() throws SQLException {
        for (Connection connection : crowd) {
            connection.close();
        }
        crowd.clear();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aNameThatMovesIsNoticedWithinASecond() throws IOException {
        try (Scratch files = Scratch.create("hosts");
                TcpProxy twin = proxy.twinTo(next.port())) {
            Path hosts = point(files, Loopback.HOST);
            DaemonProcess daemon = blog.start(blog.daemonAt("jdbc:mysql://primary.test:" + twin.port() + "/blog")
                    .environment("JAVA_OPTS", "-Djdk.net.hosts.file=" + hosts));

            blog.moveTo(next);
            point(files, Loopback.SECOND_HOST);

            assertNoticedInTime("by DNS", daemon, "Another server now answers");
            assertServesFromTheNextPrimary();
        }
    }

    private static Path point(Scratch files, String address) throws IOException {
        Path draft =
                Files.writeString(files.resolve("draft"), Loopback.HOST + " localhost\n" + address + " primary.test\n");
        return Files.move(draft, files.resolve("hosts"), ATOMIC_MOVE);
    }

    @Test
    void aProxyThatSwitchesIsNoticedWithinASecond() {
        DaemonProcess daemon = startBehindProxy();

        blog.moveTo(next);
        proxy.retarget(next.port());

        assertNoticedInTime("behind a proxy", daemon, "Another server now answers");
        assertServesFromTheNextPrimary();
    }

    @Test
    void anAddressThatLeadsNowhereStopsFencesAndKeepsTheStream() {
        DaemonProcess daemon = startBehindProxy();
        String stream = stream();

        blog.moveTo(next);
        proxy.retarget(Loopback.freePort());
        assertNoticedInTime("to a server out of reach", daemon, "no new connection can be made");
        assertThat(daemon.isReady()).isFalse();

        blog.moveTo(old);
        proxy.retarget(old.port());
        daemon.awaitReady();
        blog.awaitShield();
        assertThat(stream()).isEqualTo(stream);
        assertThat(daemon.log()).doesNotContain("not trusted");
    }

    @Test
    void aFullServerKeepsItsFencesUnlessItIsAnotherOne() {
        DaemonProcess daemon = startBehindProxy();
        String stream = stream();

        old.execute("ALTER USER " + Database.USER + " WITH MAX_USER_CONNECTIONS 1");
        // Connections from before there was a limit do not count towards it.
        admit(old, 1);
        assertShieldedWhileTurnedAway(daemon);
        old.execute("ALTER USER " + Database.USER + " WITH MAX_USER_CONNECTIONS 0");
        fill(old);
        assertShieldedWhileTurnedAway(daemon);
        assertThat(stream()).isEqualTo(stream);

        blog.moveTo(next);
        fill(next);
        proxy.retarget(next.port());
        assertNoticedInTime("between two full servers", daemon, "Too many connections");
    }

    private void assertShieldedWhileTurnedAway(DaemonProcess daemon) {
        // More refusals than the daemon meets in the time after which it would give up.
        long enough = turnedAway() + 20;
        Patient.await("the daemon has been turned away for a while")
                .pollInterval(Duration.ofMillis(200))
                .until(() -> !daemon.isReady() || turnedAway() >= enough);
        assertThat(daemon.isReady()).as(daemon.log()).isTrue();
        blog.awaitShield();
    }

    private long turnedAway() {
        return Long.parseLong(blog.run("SELECT variable_value FROM information_schema.global_status"
                        + " WHERE variable_name = 'Aborted_connects'")
                .orElseThrow());
    }

    private void fill(Database database) {
        admit(database, 10);
        database.execute("SET GLOBAL max_connections = 10");
    }

    private void admit(Database database, int connections) {
        int wanted = crowd.size() + connections;
        Patient.await("the crowd has connected").ignoreExceptions().until(() -> {
            crowd.add(DriverManager.getConnection(database.jdbcUrl(), Database.USER, Database.PASSWORD));
            return crowd.size() == wanted;
        });
    }

    private DaemonProcess startBehindProxy() {
        return blog.start(blog.daemonAt(old.jdbcUrlVia(proxy.port())));
    }

    /** Writes and reads on the next primary until the daemon has said that. The address has just moved. */
    private void assertNoticedInTime(String failover, DaemonProcess daemon, String message) {
        Stopwatch sinceMove = Stopwatch.createStarted();
        Duration lastWrong = Duration.ZERO;
        while (!daemon.log().contains(message)) {
            long id = blog.insert();
            Duration asked = sinceMove.elapsed();
            if (blog.isCalledAbsent(id)) {
                assertThat(asked).as("when a new row was called absent").isLessThan(BOUND);
                lastWrong = asked;
            }
            assertThat(asked).as("the wait for: " + message).isLessThan(Patient.WAIT);
        }
        System.out.printf(
                "Failover %s: last wrong answer after %d ms, logged after %d ms%n",
                failover, lastWrong.toMillis(), sinceMove.elapsed().toMillis());
    }

    private void assertServesFromTheNextPrimary() {
        blog.awaitShield();
        blog.assertNewRowsAreNotAbsent(20);
    }

    /** The id of the connection that reads the binlog. */
    private String stream() {
        return blog.run("SELECT MAX(id) FROM information_schema.processlist WHERE command = 'Binlog Dump'")
                .orElseThrow();
    }
}
