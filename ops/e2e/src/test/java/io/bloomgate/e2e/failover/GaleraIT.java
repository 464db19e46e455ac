package io.bloomgate.e2e.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The daemon follows one node of a Galera cluster, and the service uses the other. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class GaleraIT {
    @AutoClose
    private static Galera cluster;

    @AutoClose
    private static Blog blog;

    private static Database followed;
    private static Database written;
    private static DaemonProcess daemon;

    @BeforeAll
    static void start() throws IOException {
        // With these defaults, a session would not wait for the cluster even if it asked to.
        cluster = new Galera(2, "--wsrep-dirty-reads");
        followed = Blog.withPosts(cluster.node(0));
        written = cluster.node(1);
        written.useSchema("blog");
        blog = new Blog(Rig.on(written).start());
        daemon = blog.start(blog.daemonAt(followed.jdbcUrl()));
    }

    @BeforeEach
    void serves() {
        daemon.awaitReady();
        blog.awaitShield();
    }

    @Test
    void rowsAndDdlOfTheOtherNodeAreFollowed() {
        blog.assertNewRowsAreNotAbsent(200);
        written.execute("ALTER TABLE posts ADD views INT FIRST");
        blog.assertNewRowsAreNotAbsent(20);
        blog.awaitShield();
        blog.assertNewRowsAreNotAbsent(20);
    }

    @Test
    void aNodeThatStopsApplyingPassesNoFenceAndNeedsNoRebuild() throws SQLException {
        int logged = daemon.log().length();
        try (Connection backup = followed.connect();
                Statement statement = backup.createStatement()) {
            statement.execute("FLUSH TABLES WITH READ LOCK");
            blog.assertNewRowsAreNotAbsent(50);
            Blog.awaitObstacle(daemon, "has not applied the cluster's commits");
            blog.assertNewRowsAreNotAbsent(5);
        }
        blog.awaitShield();
        blog.assertNewRowsAreNotAbsent(20);
        assertThat(daemon.log().substring(logged)).doesNotContain("not trusted");
    }

    @Test
    void aNodeThatCannotWaitForTheClusterIsRefused() {
        followed.execute("SET GLOBAL wsrep_on = OFF");
        try {
            blog.assertNewRowsAreNotAbsent(20);
            Blog.awaitObstacle(daemon, "SET GLOBAL wsrep_on = ON");
        } finally {
            followed.execute("SET GLOBAL wsrep_on = ON");
        }
    }

    @Test
    void aNodeThatDoesNotLogTheOthersWritesIsRefused() throws IOException {
        try (Galera alone = new Galera(1, "--skip-log-slave-updates");
                Blog other = new Blog(Rig.on(Blog.withPosts(alone.node(0))).start())) {
            DaemonProcess refused = other.launch(other.daemonAt(alone.node(0).jdbcUrl()));

            Patient.await("it ends or starts").until(() -> !refused.process().isAlive() || refused.isReady());

            assertThat(refused.log()).contains("Start it with log_slave_updates");
            assertThat(refused.process().awaitExit()).isOne();
        }
    }

    /** It may have been sent a copy of the tables, which no binlog shows. */
    @Test
    void aNodeThatHasJoinedAgainIsScannedAgain() throws IOException {
        try (Galera alone = new Galera(1);
                Blog other = new Blog(Rig.on(Blog.withPosts(alone.node(0))).start())) {
            DaemonProcess follower = other.start(other.daemonAt(alone.node(0).jdbcUrl()));
            long unlogged = 7;

            follower.process().freeze();
            try {
                alone.node(0).restart();
                alone.node(0).execute("SET sql_log_bin = 0, wsrep_on = 0", "INSERT INTO posts VALUES (7, 'copied')");
            } finally {
                follower.process().thaw();
            }

            other.moveTo(alone.node(0));
            follower.awaitLog("The stream is connected again");
            other.awaitShield();
            assertThat(other.isCalledAbsent(unlogged)).isFalse();
        }
    }

    /** Last, since the node could only come back by a state transfer. */
    @Test
    @Order(Integer.MAX_VALUE)
    void aNodeThatIsCutOffPassesNoFence() {
        written.execute("SET GLOBAL wsrep_provider_options = 'pc.weight=2'");
        Patient.await("the other node has the majority").until(() -> written.globalStatus("wsrep_cluster_weight") == 3);
        followed.execute("SET GLOBAL wsrep_provider_options = 'gmcast.isolate=1'");
        Patient.await("it goes on alone").until(() -> written.globalStatus("wsrep_cluster_size") == 1);

        blog.assertNewRowsAreNotAbsent(20);
        Blog.awaitObstacle(daemon, "is not a ready member");
    }
}
