package io.bloomgate.e2e.visibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Rig;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Grants and server settings that would hide tables, columns or rows from the daemon. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class Sight {
    @AutoClose
    Rig rig;

    Database database;

    abstract Flavour flavour();

    @BeforeAll
    void start() {
        rig = Rig.on(flavour())
                .schema("app")
                .databaseOptions("--binlog-ignore-db=quiet", "--binlog-ignore-db=future9")
                .start();
        database = rig.database;
    }

    @AfterEach
    void forgetFilters() {
        rig.redis().commands().flushall();
    }

    @Test
    void refusesWhatTheAccountOrTheBinlogShowsOnlyInPart() {
        createPosts("s1", "s2", "by_role_1", "shaded1", "shaded2", "whole", "tabled", "quiet", "quick", "future1");
        database.execute(
                "CREATE TABLE tabled.posts_2 (id INT)",
                "CREATE TABLE tabled.secret (id INT PRIMARY KEY)",
                "CREATE TABLE tabled.narrow (a INT, id INT PRIMARY KEY)",
                child("middle", "tabled.secret"),
                child("of_hidden_grandparent", "middle"),
                child("of_narrow_parent", "tabled.narrow"),
                child("of_unlogged_parent", "quiet.posts"),
                "CREATE ROLE reader",
                "GRANT SELECT ON `by\\_role\\_%`.* TO reader");
        DaemonProcess.Builder daemon = account(
                        "partial",
                        "SELECT ON s1.*",
                        "SELECT ON `shaded%`.*",
                        "LOCK TABLES ON shaded2.*",
                        "SELECT ON whole.*",
                        "SELECT ON tabled.posts",
                        "SELECT (id) ON tabled.narrow",
                        "SELECT ON `qui%`.*",
                        "SELECT ON `future%`.*",
                        "reader")
                .filter("a", "s*.posts", "id")
                .filter("b", "by_role_*.posts", "id")
                .filter("c", "shaded*.posts", "id")
                .filter("d", "whole.p*", "id")
                .filter("e", "tabled.posts*", "id")
                .filter("f", "tabled.posts", "id")
                .filter("g", "of_hidden_grandparent", "id")
                .filter("h", "of_narrow_parent", "id")
                .filter("i", "of_unlogged_parent", "id")
                .filter("j", "qui*.posts", "id")
                .filter("k", "future*.posts", "id");
        database.execute("SET DEFAULT ROLE reader " + (flavour() == Flavour.MARIADB ? "FOR" : "TO") + " partial");

        assertThat(check(daemon))
                .containsPattern("filter a: .*GRANT SELECT ON `s%`.\\* TO `partial`@`%`")
                .containsPattern("ok +filter b: ")
                .containsPattern("filter c: .*GRANT SELECT ON `shaded2`.\\* TO")
                .containsPattern("ok +filter d: ")
                .containsPattern("filter e: .*GRANT SELECT ON `tabled`.\\* TO")
                .containsPattern("ok +filter f: ")
                .containsPattern("filter g: .*GRANT SELECT ON `tabled`.`secret`")
                .containsPattern("filter h: .*GRANT SELECT ON `tabled`.`narrow`")
                .containsPattern("filter i: .*keeps the schema 'quiet' out of its binlog")
                .containsPattern("filter j: .*keeps the schema 'quiet' out of its binlog")
                .containsPattern("filter k: .*keeps the schema 'future9' out of its binlog");
    }

    /** {@code init_connect} stands in for global settings too, and spares the test's own sessions. */
    @Test
    void whatASessionInheritsCutsNothingShort() {
        createPosts("limited1", "limited2", "limited目录");
        database.execute("SET GLOBAL init_connect = 'SET NAMES latin1; SET sql_select_limit = 1,"
                + " sql_mode = \"ANSI,PAD_CHAR_TO_FULL_LENGTH\", sql_quote_show_create = 0, autocommit = 0,"
                + " completion_type = \"CHAIN\"; START TRANSACTION WITH CONSISTENT SNAPSHOT'");
        try (DaemonProcess daemon =
                rig.daemonWithDefaults().filter("posts", "limited*.posts", "id").start()) {
            daemon.awaitReady();
            assertThat(scannedRows(daemon, "posts")).isEqualTo(6);
            // A transaction that the daemon had left open would hold this up.
            database.execute("SET lock_wait_timeout = 30", "ALTER TABLE limited1.posts ADD INDEX (id)");
        } finally {
            database.execute("SET GLOBAL init_connect = ''");
        }
    }

    /** A table {@code posts} of two rows in each. */
    void createPosts(String... schemas) {
        database.execute(Stream.of(schemas)
                .flatMap(schema -> Stream.of(
                        "CREATE DATABASE " + schema,
                        "CREATE TABLE " + schema + ".posts (title TEXT, id INT PRIMARY KEY)",
                        "INSERT INTO " + schema + ".posts (id) VALUES (1), (2)"))
                .toArray(String[]::new));
    }

    /** Makes an account with the manual's grants and these, and a daemon's settings for it. */
    DaemonProcess.Builder account(String user, String... grants) {
        List<String> statements = new ArrayList<>(List.of(
                "CREATE USER " + user + " IDENTIFIED BY '" + Database.PASSWORD + "'",
                "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
                "GRANT SELECT ON app.* TO " + user));
        Stream.of(grants).forEach(grant -> statements.add("GRANT " + grant + " TO " + user));
        database.execute(statements.toArray(String[]::new));
        return rig.daemonWithDefaults().set("quarkus.datasource.username", user);
    }

    /** What {@code check} prints for settings on which the daemon refuses to start. */
    static String check(DaemonProcess.Builder settings) {
        try (DaemonProcess daemon = settings.start()) {
            ChildProcess check = daemon.command("check");
            assertThat(check.awaitExit()).as(check.log()).isEqualTo(1);
            assertThat(daemon.process().awaitExit()).isNotZero();
            return check.log();
        }
    }

    static long scannedRows(DaemonProcess daemon, String filter) {
        return daemon.status(filter).path("lastRebuild").path("rows").asLong();
    }

    private static String child(String name, String parent) {
        return "CREATE TABLE " + name + " (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES " + parent
                + " (id) ON UPDATE CASCADE)";
    }
}
