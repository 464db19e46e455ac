package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/** Trouble with one filter, or with a stranger, leaves the rest serving. */
@TestInstance(Lifecycle.PER_CLASS)
class DaemonIsolationIT {
    private final RedisServer redis = RedisServer.start();

    @AutoClose
    private final Rig rig = Rig.on(Flavour.MARIADB).redis(redis).start();

    private final Service service = new Service(rig);

    private final Posts drafts = Posts.create(rig.database, "drafts");
    private final Layout draftsLayout = new Layout("drafts");
    private final Reader draftsReader = new Reader(service.gate, drafts);
    private final DaemonProcess daemon = rig.start(rig.daemonFor("posts").filter("drafts", "drafts", "id"));

    @AfterEach
    void theOtherFilterComesBack() {
        draftsReader.awaitShield();
        draftsReader.assertNotAbsent(drafts.insert());
        daemon.awaitReady();
    }

    @Test
    void aDaemonOfAnotherDatabaseIsRefusedAndLeavesNothing() {
        try (Database other = Database.start(Flavour.MARIADB);
                Drill drill = new Drill(service, "daemon of another database")) {
            other.createSchema("blog");
            Posts.create(other, "posts");
            List<String> epochs = service.keyspace.states("epoch");

            DaemonProcess stranger = rig.launch(DaemonProcess.builder(other, redis)
                    .filter("articles", "posts", "id")
                    .filter("posts", "posts", "id"));

            assertThat(stranger.process().awaitExit()).isOne();
            assertThat(stranger.log()).contains("the filter 'posts' belongs to", "Give this one another name");
            assertThat(service.keyspace.matching("*articles*")).isEmpty();
            drill.write();
            drill.assertRecoversWithNoScan();
            assertThat(service.keyspace.states("epoch")).isEqualTo(epochs);
        }
    }

    @Test
    void anotherFiltersTableGoesMissing() {
        try (Drill drill = new Drill(service, "another filter's table missing")) {
            drill.awaitCheckpoint();
            rig.database.execute("RENAME TABLE drafts TO shelved");
            try {
                awaitDraftsIn("unavailable");
                drill.write();
                drill.assertRecoversWithNoScan();
                drill.assertCacheIsWarm();
            } finally {
                rig.database.execute("RENAME TABLE shelved TO drafts");
            }
        }
    }

    @Test
    void anotherFiltersKeysAreUnreadableAlsoAtAStart() {
        try (Drill drill = new Drill(service, "restart with another filter's keys unreadable")) {
            drill.awaitCheckpoint();
            redis.commands().set(draftsLayout.state(0), "not a hash");
            redis.commands().hset(draftsLayout.state(1), "layout", "999");
            try {
                awaitDraftsIn("repairing");
                service.reader.awaitShield();

                daemon.process().terminate();
                drill.write();
                daemon.startAgain();
                drill.assertRecovers();
                drill.assertCacheIsWarm();
                assertThat(redis.commands().hget(draftsLayout.state(1), "layout"))
                        .isEqualTo("999");
            } finally {
                redis.commands().del(draftsLayout.state(0), draftsLayout.state(1));
            }
        }
    }

    private void awaitDraftsIn(String state) {
        Patient.await()
                .untilAsserted(
                        () -> assertThat(daemon.status("drafts").path("state").asText())
                                .isEqualTo(state));
    }
}
