package io.bloomgate.e2e.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A proxy sends some of the daemon's statements to a replica that lags: it has no post yet, and lacks a table. */
@TestInstance(Lifecycle.PER_CLASS)
class SplitStatementsIT {
    private static final String NOTICED = "statements reached different servers";

    private final Rig rig = Rig.on(Flavour.MARIADB).withReplica().start();
    private final Database primary = Blog.withPosts(rig.database);
    private final Database replica = rig.replica();
    private final SplittingProxy proxy = rig.own(new SplittingProxy(primary.port(), replica.port()));

    @AutoClose
    private final Blog blog = new Blog(rig);

    private final DaemonProcess daemon;

    SplitStatementsIT() throws IOException {
        primary.execute("CREATE USER open", "GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO open");
        replica.awaitCaughtUpWith(primary);
        replica.execute("STOP REPLICA");
        primary.execute("CREATE TABLE posts_2 LIKE posts");
        daemon = blog.start(blog.daemonAt(primary.jdbcUrlVia(proxy.port()) + "?sslMode=DISABLED")
                .set("quarkus.datasource.username", "open")
                .set("quarkus.datasource.password", "")
                .filter("posts", "posts*", "id"));
    }

    @BeforeEach
    void allGoesToThePrimary() {
        proxy.sendToReplica(query -> false);
        daemon.awaitReady();
        blog.awaitShield();
    }

    @Test
    void aScanThatFindsNoRowOnTheReplicaFails() {
        long id = blog.insert();
        // A rebuild looks up the keys that were streamed since the last one, which would hide the fault.
        daemon.forceRebuild();
        proxy.sendToReplica(query -> query.contains("`posts` WHERE"));

        ChildProcess rebuild = daemon.command("force-rebuild");
        int exit = rebuild.awaitExit();

        assertThat(blog.isCalledAbsent(id)).isFalse();
        assertThat(exit).isOne();
        assertThat(rebuild.log()).contains(NOTICED);
        blog.awaitShield();
    }

    @Test
    void aBinlogEndFromTheReplicaPassesNoFence() {
        proxy.sendToReplica(query -> query.contains("SHOW MASTER STATUS"));

        Patient.await("the daemon is not ready").until(() -> !daemon.isReady());

        daemon.awaitLog(NOTICED);
        blog.assertNewRowsAreNotAbsent(5);
    }

    /** The second fails on the replica, and the table would be taken to be gone. */
    @ParameterizedTest
    @ValueSource(strings = {"SHOW TABLES", "`posts_2` LIMIT 0"})
    void checkNoticesAnInspectionOnTheReplica(String routed) {
        proxy.sendToReplica(query -> query.contains(routed));

        ChildProcess check = daemon.command("check");

        assertThat(check.awaitExit()).as(check.log()).isOne();
        assertThat(check.log()).contains(NOTICED);
    }
}
