package io.bloomgate.e2e.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each daemon has a machine of its own, and reaches the database at one loopback address. */
class SidecarIT {
    private static final String OWNER = new Layout("posts").owner();

    private final Rig rig =
            Rig.on(Flavour.MARIADB).databaseOptions("--server-id=1").start();
    private final Database first = Blog.withPosts(rig.database);
    private final TcpProxy sidecar = rig.own(TcpProxy.to(first.port()));

    @AutoClose
    private final Blog blog = new Blog(rig);

    private int pods;

    @Test
    void newPodsTakeOverOnAPromotedReplica() {
        Database replica = rig.addDatabase();
        replica.replicateFrom(first);
        DaemonProcess before = blog.start(newPod());
        blog.insert();
        replica.awaitCaughtUpWith(first);
        before.process().kill();
        replica.promote();
        sidecar.retarget(replica.port());
        blog.moveTo(replica);
        long meanwhile = blog.insert();

        blog.start(newPod());

        assertThat(blog.isCalledAbsent(meanwhile)).isFalse();
        assertThat(blog.launch(newPod()).awaitReady().status().path("role").asText())
                .isEqualTo("standby");
    }

    @Test
    void aNewPodTakesOverOnTheSameDataUnderAnotherName() {
        DaemonProcess before = blog.start(newPod());
        awaitLineageNoted();
        before.process().terminate();
        // A test cannot rename a server, so it changes what was recorded of the old name.
        blog.redis().commands().hset(OWNER, "server", "renamed");
        blog.insert();

        blog.start(newPod());

        blog.assertNewRowsAreNotAbsent(5);
    }

    @Test
    void aCopyTakesOverNeitherFromALivingLeaderNorOnceItIsBehind() {
        Database copy = rig.addDatabase();
        copy.replicateFrom(first);
        copy.promote();
        DaemonProcess leader = blog.start(newPod());
        awaitLineageNoted();

        // Only the leader's lease tells this copy from a promoted replica. Its own pod still reaches the original.
        leader.process().freeze();
        blog.redis().commands().persist(new Layout("posts").leader());
        sidecar.retarget(copy.port());
        assertRefused();
        sidecar.retarget(first.port());
        leader.process().thaw();

        blog.insert();
        awaitLineageNoted();
        leader.process().terminate();
        sidecar.retarget(copy.port());
        assertRefused();
    }

    @Test
    void anUnrelatedServerWithTheSameIdAndLaterGtidsIsRefused() {
        Database other = Blog.withPosts(rig.addDatabase("--server-id=1"));
        other.execute("INSERT INTO posts VALUES (1, 'of another blog')", "DELETE FROM posts");
        blog.insert();
        DaemonProcess leader = blog.start(newPod());
        awaitLineageNoted();
        leader.process().terminate();

        sidecar.retarget(other.port());

        assertRefused();
    }

    private void awaitLineageNoted() {
        String gtid = " " + first.queryString("SELECT @@gtid_binlog_pos") + " ";
        Patient.await("the leader has noted " + gtid)
                .until(() -> String.valueOf(blog.redis().commands().hget(OWNER, "lineage"))
                        .contains(gtid));
    }

    private void assertRefused() {
        Map<String, String> owner = blog.redis().commands().hgetall(OWNER);
        DaemonProcess stranger = blog.launch(newPod());

        Patient.await("it ends or starts").until(() -> !stranger.process().isAlive() || stranger.isReady());

        assertThat(stranger.log()).contains("the filter 'posts' belongs to");
        assertThat(stranger.process().awaitExit()).isOne();
        assertThat(blog.redis().commands().hgetall(OWNER)).isEqualTo(owner);
    }

    private DaemonProcess.Builder newPod() {
        return onPod(blog.daemonAt(first.jdbcUrlVia(sidecar.port())), "pod-" + ++pods);
    }

    static DaemonProcess.Builder onPod(DaemonProcess.Builder settings, String name) {
        return settings.environment("JAVA_OPTS", "-Djboss.qualified.host.name=" + name);
    }
}
