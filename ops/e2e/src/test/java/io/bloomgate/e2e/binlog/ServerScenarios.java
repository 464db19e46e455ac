package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.ALL_REBUILT;
import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Faults of the server, of its binlog and of the way to it. */
final class ServerScenarios {
    private ServerScenarios() {}

    static List<Scenario> all() {
        return List.of(
                scenario("a dropped connection", NO_REBUILD)
                        .when(context -> context.cutOff(() -> Scenario.changeRows(context))),
                scenario("a silent connection", NO_REBUILD)
                        .when(context -> context.proxy.silenceOpenConnections())
                        .whenRowsChange(),
                scenario("the status connection is killed", NO_REBUILD)
                        .when(ServerScenarios::killAllButTheStream)
                        .whenRowsChange(),
                scenario("the stream is killed, and its engine leaves no thread behind", NO_REBUILD)
                        .alsoOnMySql()
                        .when(ServerScenarios::killTheStream)
                        .whenRowsChange(),
                scenario("the daemon starts while a table is locked", NO_REBUILD)
                        .when(ServerScenarios::startBesideALock)
                        .whenRowsChange(),
                scenario("the database is far away", NO_REBUILD)
                        .when(ServerScenarios::moveFarAway)
                        .whenRowsChange(),
                scenario("a clean restart", NO_REBUILD)
                        .alsoOnMySql()
                        .when(context -> context.primary().restart())
                        .whenRowsChange(),
                scenario("a crash", ALL_REBUILT)
                        .when(context -> {
                            context.primary().kill();
                            context.primary().startAgain();
                        })
                        .whenRowsChange(),
                scenario("rows change while the daemon is down, after DDL", NO_REBUILD)
                        .given("ALTER TABLE posts ADD extra INT FIRST")
                        .when(context -> context.withoutDaemon(() -> Scenario.changeRows(context))),
                scenario("purged binlogs", ALL_REBUILT)
                        .when(context -> context.cutOff(() -> {
                            Scenario.changeRows(context);
                            purgeBinlogs(context.primary());
                        })),
                scenario("RESET MASTER", ALL_REBUILT)
                        .alsoOnMySql()
                        .when(ScenarioContext::resetBinlog)
                        .whenRowsChange(),
                scenario("RESET MASTER, and the binlog regrows unseen", ALL_REBUILT)
                        .given(ScenarioContext::resetBinlog)
                        .when(context -> context.cutOff(() -> {
                            context.resetBinlog();
                            Scenario.changeRows(context);
                            context.execute("CREATE TABLE padding AS SELECT REPEAT('x', 10000) AS text");
                        })),
                scenario("the primary is read-only for a while", ALL_REBUILT)
                        .alsoOnMySql()
                        .when("SET GLOBAL read_only = ON")
                        .when(context -> context.awaitRefusal("read-only"))
                        .when("SET GLOBAL read_only = OFF")
                        .whenRowsChange(),
                scenario("failover", ALL_REBUILT)
                        .alsoOnMySql()
                        .given(ScenarioContext::startReplica)
                        .when(ServerScenarios::demoteAndFailOver)
                        .whenRowsChange(),
                scenario("failover with gtid_mode=ON", ALL_REBUILT)
                        .onlyOnMySql()
                        .given(
                                "SET GLOBAL enforce_gtid_consistency = ON",
                                "SET GLOBAL gtid_mode = OFF_PERMISSIVE",
                                "SET GLOBAL gtid_mode = ON_PERMISSIVE",
                                "SET GLOBAL gtid_mode = ON")
                        .given(ScenarioContext::startReplica)
                        .when(ServerScenarios::demoteAndFailOver)
                        .whenRowsChange(),
                // Two writable servers are outside the promise for the second that the daemon may take to notice.
                scenario("failover that leaves the old primary writable", ALL_REBUILT)
                        .given(ScenarioContext::startReplica)
                        .when(ScenarioContext::failOver)
                        .whenRowsChange()
                        .when(context -> await("the daemon has moved").until(() -> context.rebuilds("posts") > 0)),
                scenario("the address leads to a writable replica", ALL_REBUILT)
                        .alsoOnMySql()
                        .given(ScenarioContext::startReplica)
                        .when(ServerScenarios::visitLaggingReplica));
    }

    private static void killAllButTheStream(ScenarioContext context) {
        String daemons =
                "SELECT id FROM information_schema.PROCESSLIST WHERE user = '" + Database.USER + "' AND command ";
        String stream = context.primary().queryString(daemons + "= 'Binlog Dump' ORDER BY id DESC");
        context.execute(
                "FOR idle IN (" + daemons
                        + "<> 'Binlog Dump') DO BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; KILL idle.id; END; END FOR");
        context.awaitShield();
        assertThat(context.primary().queryString(daemons + "= 'Binlog Dump' ORDER BY id DESC"))
                .isEqualTo(stream);
    }

    private static void killTheStream(ScenarioContext context) {
        List<String> old = threadsOfDebezium(context);
        assertThat(old).isNotEmpty();
        context.execute("KILL "
                + context.primary()
                        .queryString("SELECT MAX(id) FROM information_schema.PROCESSLIST WHERE user = '" + Database.USER
                                + "' AND command = 'Binlog Dump'"));
        Patient.await("the old engine's threads have ended")
                .until(() -> Collections.disjoint(old, threadsOfDebezium(context)));
    }

    /** Each with its number. Debezium leaves some of its threads with Java's default names. */
    private static List<String> threadsOfDebezium(ScenarioContext context) {
        String jcmd = Path.of(Programs.java()).resolveSibling("jcmd").toString();
        try (Scratch files = Scratch.create("threads")) {
            String dump = ChildProcess.start(
                            List.of(
                                    jcmd,
                                    String.valueOf(context.daemon.process().pid()),
                                    "Thread.print"),
                            files.resolve("dump"))
                    .awaitSuccess();
            return Pattern.compile("\"(Thread-|pool-|blc-).*\" #\\d+")
                    .matcher(dump)
                    .results()
                    .map(MatchResult::group)
                    .toList();
        }
    }

    private static void startBesideALock(ScenarioContext context) {
        try (Connection connection = context.primary().connect();
                Statement lock = connection.createStatement()) {
            lock.execute("LOCK TABLES posts WRITE");
            context.restartDaemon(() -> {
                context.daemon.process().await("the other filter serves", context.tags::isShielded);
                assertThat(context.daemon.status("posts").path("reason").asText())
                        .contains("locked the table blog.posts");
                try {
                    lock.execute("UNLOCK TABLES");
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            });
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** A fence takes longer than this reader's least wait, and than half of the hurried cache's deadline. */
    private static void moveFarAway(ScenarioContext context) {
        context.proxy.delay(Duration.ofMillis(20));
        try (Bloomgate gate = Bloomgate.builder(context.redis.url())
                .fenceWait(Duration.ofMillis(10))
                .connect()) {
            GatedCache<Long, String> patient =
                    Patient.cache(gate, "patient").filter("posts").build(id -> Optional.empty());
            await("a key is rejected").until(() -> !patient.mightExist(-1L));

            GatedCache<Long, String> hurried = Patient.cache(gate, "hurried")
                    .filter("posts")
                    .deadline(Duration.ofMillis(40))
                    .build(id -> Optional.empty());
            await("the daemon says that its fences are late").until(() -> {
                hurried.getAsync(-1L).exceptionally(late -> Optional.empty()).join();
                return context.daemon.status("posts").path("reason").asText().contains("too late");
            });
        } finally {
            context.proxy.delay(Duration.ZERO);
        }
    }

    private static void purgeBinlogs(Database database) {
        // A file stays for as long as a binlog connection or crash recovery needs it.
        database.execute("FLUSH BINARY LOGS");
        String newest = database.queryString("SHOW MASTER STATUS");
        await("the binlogs are purged").until(() -> {
            database.execute("PURGE BINARY LOGS TO '" + newest + "'");
            return database.queryString("SHOW BINARY LOGS").equals(newest);
        });
    }

    private static void demoteAndFailOver(ScenarioContext context) {
        context.execute("SET GLOBAL read_only = ON");
        context.replica().awaitCaughtUpWith(context.primary());
        context.failOver();
    }

    private static void visitLaggingReplica(ScenarioContext context) {
        context.replica()
                .execute(
                        "STOP REPLICA",
                        context.isMariaDb()
                                ? "CHANGE MASTER TO MASTER_DELAY = 3600"
                                : "CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600",
                        "START REPLICA",
                        "SET GLOBAL read_only = OFF");
        context.proxy.retarget(context.replica().port());
        context.proxy.dropConnections();
        try {
            context.awaitRefusal("is a replica");
            Scenario.changeRows(context);
            context.posts.assertNoFalseAbsent();
        } finally {
            context.proxy.retarget(context.primary().port());
        }
    }
}
