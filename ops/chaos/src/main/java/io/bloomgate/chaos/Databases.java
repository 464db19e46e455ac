package io.bloomgate.chaos;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A primary behind an address that can move, its replica, and what goes wrong with them. */
final class Databases {
    private final Dice dice;
    private Database primary;
    private Database replica;

    // Two, so that the daemon can lose the database while writes go on.
    private final TcpProxy forDaemons;
    private final TcpProxy forServices;

    /** The rig has a replica, and the {@link #serverOptions}. */
    Databases(Rig rig, Dice dice, History history) {
        primary = rig.database;
        replica = rig.replica();
        forDaemons = rig.own(TcpProxy.to(primary.port()));
        forServices = rig.own(TcpProxy.to(primary.port()));
        this.dice = dice;
        long start = System.nanoTime();
        Posts.createShared(primary);
        primary.execute(
                "CREATE TABLE posts (id INT PRIMARY KEY, version INT NOT NULL, views INT NOT NULL DEFAULT 0)",
                // Each write takes a shared lock on this row, so that a fault can hold the writers back.
                "CREATE TABLE turnstile (id INT PRIMARY KEY)",
                "INSERT INTO turnstile VALUES (1)");
        primary.seed(
                "post_texts (post_id, text_id)",
                LongStream.range(0, Posts.WRITTEN),
                key -> key + ", " + (key + Posts.TEXT_OFFSET));
        primary.execute("INSERT INTO texts (id) SELECT text_id FROM post_texts");
        int[] seeded = IntStream.range(0, Posts.WRITTEN).filter(Posts::isSeeded).toArray();
        primary.seed(
                "posts (id, version)",
                LongStream.concat(
                        IntStream.of(seeded).asLongStream(),
                        LongStream.range(Posts.FIRST_BALLAST, Posts.FIRST_BALLAST + Posts.BALLAST)),
                key -> key + ", " + Posts.SEEDED_VERSION);
        for (int key : seeded) {
            history.add(Event.until(Event.Kind.WRITE, key, Posts.SEEDED_VERSION, start));
        }
        replica.awaitCaughtUpWith(primary);
    }

    static String[] serverOptions(Flavour flavour) {
        return flavour.isMariaDb()
                ? new String[] {"--max-allowed-packet=64M"}
                : new String[] {
                    "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--plugin-load-add=semisync_source.so"
                };
    }

    void delayDaemons(Duration oneWay) {
        forDaemons.delay(oneWay);
    }

    Database primary() {
        return primary;
    }

    String urlForDaemons() {
        return primary.jdbcUrlVia(forDaemons.port());
    }

    String urlForServices() {
        return primary.jdbcUrlVia(forServices.port());
    }

    /** Both are listed as replicas, since they swap roles. */
    String addressesOfBoth() {
        return Loopback.HOST + ":" + primary.port() + "," + Loopback.HOST + ":" + replica.port();
    }

    List<String> urlsOfBoth() {
        return List.of(primary.jdbcUrl(), replica.jdbcUrl());
    }

    /** {@code awaitDaemons} returns once no daemon is starting. */
    List<Fault> faults(Runnable awaitDaemons) {
        return List.of(
                new Fault("Database: restarted", () -> primary.restart()),
                new Fault("Database: killed", () -> {
                    primary.kill();
                    dice.pause(100, 2000);
                    primary.startAgain();
                }),
                new Fault("Database: hung past the deadline", () -> {
                    primary.process().freeze();
                    dice.pause(5500, 12_000);
                    primary.process().thaw();
                }),
                new Fault("Database: binlog connection dropped", forDaemons::dropConnections),
                new Fault("Database: binlog connection silent", () -> {
                    forDaemons.silenceOpenConnections();
                    dice.pause(1000, 8000);
                    forDaemons.resume();
                }),
                new Fault("Database: binlog purged", this::purge),
                new Fault("Replica: lagging", () -> {
                    replica.execute(replica.spelled("STOP REPLICA SQL_THREAD"));
                    dice.pause(2000, 13_000);
                    replica.execute(replica.spelled("START REPLICA"));
                }),
                new Fault("Replica: hung", () -> {
                    replica.process().freeze();
                    dice.pause(1000, 8000);
                    replica.process().thaw();
                }),
                new Fault("Database: failover", this::failOver),
                new Fault("Database: commits held by semi-sync", this::holdCommits),
                new Fault("Database: binlog_format changed", () -> {
                    // A daemon that starts on such a server exits, as it should.
                    awaitDaemons.run();
                    logStatements();
                }));
    }

    private void purge() throws InterruptedException {
        forDaemons.goSilent();
        forDaemons.dropConnections();
        dice.pause(500, 1500);
        primary.execute("FLUSH BINARY LOGS");
        replica.awaitCaughtUpWith(primary);
        String current = primary.queryString(primary.spelled("SHOW BINARY LOG STATUS"));
        // MariaDB keeps a file for as long as a connection reads it or crash recovery needs it.
        primary.process().await("the binlog is purged", () -> {
            primary.execute("FLUSH NO_WRITE_TO_BINLOG ENGINE LOGS", "PURGE BINARY LOGS TO '" + current + "'");
            return primary.queryString("SHOW BINARY LOGS").equals(current);
        });
        forDaemons.resume();
    }

    /** No acknowledged write is lost, and no loader stays behind: the promises assume both. The daemon may stay. */
    private void failOver() throws InterruptedException {
        Database demoted = primary;
        demoted.execute("SET GLOBAL read_only = ON");
        replica.awaitCaughtUpWith(demoted);
        primary = replica;
        replica = demoted;
        forServices.retarget(primary.port());
        forServices.dropConnections();
        forDaemons.retarget(primary.port());
        if (dice.random().nextBoolean()) {
            forDaemons.dropConnections();
        }
        primary.promote();
        dice.pause(500, 3000);
        if (demoted.flavour().isMariaDb()) {
            demoted.execute("SET GLOBAL gtid_slave_pos = @@gtid_binlog_pos");
        }
        demoted.replicateFrom(primary);
    }

    /** The replica sends no acknowledgements, so commits are logged and stay invisible. */
    private void holdCommits() throws InterruptedException {
        String semiSync = primary.flavour().isMariaDb() ? "rpl_semi_sync_master_" : "rpl_semi_sync_source_";
        primary.execute(
                "SET GLOBAL " + semiSync + "wait_point = AFTER_SYNC",
                "SET GLOBAL " + semiSync + "timeout = 600000",
                "SET GLOBAL " + semiSync + "enabled = ON");
        primary.process()
                .await(
                        "a commit is held",
                        () -> primary.globalStatus("R" + semiSync.substring(1) + "wait_sessions") > 0);
        dice.pause(2000, 7000);
        primary.execute("SET GLOBAL " + semiSync + "enabled = OFF");
    }

    /** A session keeps the format that it began with, so the writers are made to reconnect. */
    private void logStatements() throws InterruptedException {
        primary.execute("SET GLOBAL binlog_format = STATEMENT");
        forServices.dropConnections();
        dice.pause(1000, 3000);
        primary.execute("SET GLOBAL binlog_format = ROW");
        forServices.dropConnections();
    }
}
