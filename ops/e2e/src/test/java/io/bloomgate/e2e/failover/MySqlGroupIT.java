package io.bloomgate.e2e.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** MySQL with GTIDs, and Group Replication with one member. */
@TestInstance(Lifecycle.PER_CLASS)
class MySqlGroupIT {
    private static final String REFUSAL = "multi-primary Group Replication";

    @AutoClose
    private final Database database = Blog.withPosts(
            Database.start(Installed.orSkip(Flavour.MYSQL_8_4), "--gtid-mode=ON", "--enforce-gtid-consistency"));

    @Test
    void aGroupIsFollowedOnlyWhileItHasOnePrimary() {
        try (Blog blog = new Blog(Rig.on(database).start())) {
            DaemonProcess daemon = blog.start(blog.daemonAt(database.jdbcUrl()));

            database.execute(
                    "INSTALL PLUGIN group_replication SONAME 'group_replication.so'",
                    "SET GLOBAL group_replication_group_name = '" + UUID.randomUUID() + "'",
                    // The other stack would listen on every interface.
                    "SET GLOBAL group_replication_communication_stack = MYSQL",
                    "SET GLOBAL group_replication_local_address = '" + Loopback.HOST + ":" + database.port() + "'",
                    "SET GLOBAL group_replication_single_primary_mode = OFF",
                    "SET GLOBAL group_replication_bootstrap_group = ON",
                    "START GROUP_REPLICATION USER = 'root'");
            Patient.await("the member is writable").until(() -> database.queryLong("SELECT @@read_only") == 0);

            ChildProcess check = daemon.command("check");
            assertThat(check.awaitExit()).as(check.log()).isOne();
            assertThat(check.log()).contains(REFUSAL, "group_replication_switch_to_single_primary_mode()");
            Blog.awaitObstacle(daemon, REFUSAL);

            database.execute("SELECT group_replication_switch_to_single_primary_mode()");
            daemon.awaitReady();
            blog.awaitShield();
            blog.assertNewRowsAreNotAbsent(5);

            database.execute("SELECT group_replication_switch_to_multi_primary_mode()");
            assertThat(blog.isShielded()).isFalse();
            Blog.awaitObstacle(daemon, REFUSAL);
            database.execute("SELECT group_replication_switch_to_single_primary_mode()");
        }
    }

    @Test
    void aNewPodTakesOverOnlyWhereTheLastOnesGtidsAre() {
        try (Blog blog = new Blog(Rig.on(database).start())) {
            String owner = new Layout("posts").owner();
            DaemonProcess before = blog.start(SidecarIT.onPod(blog.daemonAt(database.jdbcUrl()), "pod-1"));
            Patient.await("a lineage is noted")
                    .until(() -> blog.redis().commands().hexists(owner, "lineage"));
            before.process().terminate();
            // As if that pod had followed another server, which had one more transaction.
            String missing = UUID.randomUUID() + ":1";
            String uuid = database.queryString("SELECT @@server_uuid");
            String lineage = blog.redis().commands().hget(owner, "lineage");
            blog.redis().commands().hset(owner, "server", "another");
            blog.redis()
                    .commands()
                    .hset(owner, "lineage", lineage.replace(" " + uuid + " ", " other " + missing + ","));
            DaemonProcess.Builder pod = SidecarIT.onPod(blog.daemonAt(database.jdbcUrl()), "pod-2");

            blog.launch(pod).awaitLog("belongs to");

            database.execute("SET gtid_next = '" + missing + "'", "BEGIN", "COMMIT");
            blog.start(pod);
        }
    }
}
