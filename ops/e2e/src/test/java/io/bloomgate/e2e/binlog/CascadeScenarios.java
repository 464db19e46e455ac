package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.CLEARED;
import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Outcome.REBUILT;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

/** Changes to a parent table that a foreign key carries into {@code posts}, with no row event there. */
final class CascadeScenarios {
    private static final String[] AUTHORS = {
        "CREATE TABLE teams (id INT PRIMARY KEY)",
        "CREATE TABLE authors (name TEXT, id INT PRIMARY KEY, team INT,"
                + " FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE)",
        "INSERT INTO teams VALUES (1), (2)",
        "INSERT INTO authors VALUES ('Ann', 1, 1), ('Bob', 2, 2)",
        "UPDATE posts SET author = 2 WHERE id IN (2, 3)",
        "ALTER TABLE posts ADD FOREIGN KEY (author) REFERENCES authors (id) ON DELETE CASCADE ON UPDATE CASCADE"
    };
    private static final String[] KEY_FROM_GRANDPARENT = {
        "CREATE TABLE things (id BIGINT PRIMARY KEY)",
        "CREATE TABLE pages (id BIGINT PRIMARY KEY, FOREIGN KEY (id) REFERENCES things (id) ON UPDATE CASCADE)",
        "INSERT INTO things VALUES (1), (2), (3), (4), (10), (21), (22), (23)",
        "INSERT INTO pages SELECT id FROM things",
        "ALTER TABLE posts ADD FOREIGN KEY (id) REFERENCES pages (id) ON UPDATE CASCADE"
    };
    private static final String VERSIONED = "(id INT PRIMARY KEY, mail TEXT UNIQUE) WITH SYSTEM VERSIONING";
    private static final String VERSIONED_BY_OWN_COLUMNS =
            "(until TIMESTAMP(6) AS ROW END INVISIBLE, id INT PRIMARY KEY, since TIMESTAMP(6) AS ROW START,"
                    + " PERIOD FOR SYSTEM_TIME (since, until)) WITH SYSTEM VERSIONING";
    private static final String DELETE_AUTHOR = "DELETE FROM authors WHERE id = 2";

    private CascadeScenarios() {}

    static List<Scenario> all() {
        return List.of(
                evicting("a delete cascades").given(AUTHORS).when(DELETE_AUTHOR),
                evicting("a delete cascades from a grandparent")
                        .alsoOnMySql()
                        .given(AUTHORS)
                        .when("DELETE FROM teams WHERE id = 2"),
                evicting("a delete cascades, and leaves no lock for DDL to wait for")
                        .alsoOnMySql()
                        .given(AUTHORS)
                        .when(DELETE_AUTHOR)
                        .when(CascadeScenarios::alterWhileTheDaemonIsFrozen),
                evicting("a delete cascades through one table into another that is locked")
                        .alsoOnMySql()
                        .given(AUTHORS)
                        .when(CascadeScenarios::deleteTeamAndLockPosts),
                evicting("deletes cascade one straight after another")
                        .alsoOnMySql()
                        .given(AUTHORS)
                        .given(rig -> rig.execute(forManyTeams("INSERT INTO teams VALUES (%d)")))
                        .when(rig -> rig.execute(forManyTeams("DELETE FROM teams WHERE id = %d")))
                        .when("DELETE FROM teams WHERE id = 2"),
                evicting("deletes cascade all through a transaction that streams for several rounds of searches")
                        .given(AUTHORS)
                        .given("CREATE TABLE files (body LONGBLOB)")
                        .given(rig -> rig.execute(forManyTeams("INSERT INTO teams VALUES (%d)")))
                        .when(CascadeScenarios::deleteTeamsAmidLargeRows),
                scenario("a delete cascades through an index that queries may not use", CLEARED)
                        .alsoOnMySql()
                        .given(AUTHORS)
                        .onceReady(ScenarioContext::awaitCascadesAreSearched)
                        .when(CascadeScenarios::hideIndexAndDeleteAuthor),
                scenario("a parent's update does not cascade", NO_REBUILD)
                        .given(AUTHORS)
                        .when("UPDATE authors SET name = 'Cy'", "INSERT INTO authors VALUES ('Di', 3, 1)"),
                scenario("an update cascades from a grandparent into the key", REBUILT)
                        .given(KEY_FROM_GRANDPARENT)
                        .when("UPDATE things SET id = id + 10 WHERE id < 4"),
                evicting("a REPLACE cascades").given(AUTHORS).when("REPLACE INTO authors VALUES ('Cy', 2, 2)"),
                evicting("a delete cascades within the table")
                        .given(
                                "ALTER TABLE posts ADD reply_to BIGINT,"
                                        + " ADD FOREIGN KEY (reply_to) REFERENCES posts (id) ON DELETE CASCADE",
                                "UPDATE posts SET reply_to = 2 WHERE id = 3")
                        .when("DELETE FROM posts WHERE id = 2"),
                evicting("a delete cascades through a foreign key that a parent gains later")
                        .given(authors("(id INT PRIMARY KEY, team INT)"))
                        .given(
                                "CREATE TABLE teams (id INT PRIMARY KEY) SELECT 2 id",
                                "UPDATE authors SET team = 2 WHERE id = 2",
                                "ALTER TABLE authors ADD FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE")
                        .when("DELETE FROM teams"),
                evicting("a delete cascades to rows that have only just gained their parents")
                        .given(AUTHORS)
                        .when(
                                "BEGIN",
                                "INSERT INTO authors VALUES ('Cy', 3, 1)",
                                "UPDATE posts SET author = 3 WHERE id = 2",
                                "UPDATE authors SET team = 2 WHERE id = 3",
                                "COMMIT")
                        .when(rig -> await("post 2 is cached again")
                                .until(() -> rig.posts.get(2).isPresent()))
                        .when("DELETE FROM teams WHERE id = 2"),
                evicting("a delete cascades through two columns of text that is spelled differently")
                        .alsoOnMySql()
                        .given(
                                "CREATE TABLE topics (site BINARY(4), name VARCHAR(9), PRIMARY KEY (site, name)) CHARSET latin1",
                                "INSERT INTO topics VALUES ('a', 'Café'), ('b', 'Café')",
                                "ALTER TABLE posts ADD site BINARY(4), ADD topic VARCHAR(9) CHARSET latin1,"
                                        + " ADD FOREIGN KEY (site, topic) REFERENCES topics (site, name) ON DELETE CASCADE",
                                "UPDATE posts SET site = IF(id = 1, 'b', 'a'), topic = 'CAFÉ' WHERE id < 4")
                        .when("DELETE FROM topics WHERE site = 'a\\0\\0\\0'"),
                evicting("a delete sets NULL")
                        .given(
                                "CREATE TABLE titles (title VARCHAR(400) PRIMARY KEY) SELECT 'old' title UNION SELECT 'gone' UNION SELECT 'later'",
                                "INSERT INTO titles VALUES ('doomed')",
                                "UPDATE posts SET title = 'doomed' WHERE id = 2",
                                "ALTER TABLE posts ADD FOREIGN KEY (title) REFERENCES titles (title) ON DELETE SET NULL")
                        .when("DELETE FROM titles WHERE title = 'doomed'"),
                scenario("a delete cascades while the daemon is cut off", CLEARED)
                        .given(AUTHORS)
                        .when(rig -> rig.cutOff(() -> rig.execute(DELETE_AUTHOR))),
                scenario("a delete cascades, and DDL at once gives a link's name to another column", CLEARED)
                        .given(AUTHORS)
                        .onceReady(ScenarioContext::awaitCascadesAreSearched)
                        .when(
                                "LOCK TABLES teams WRITE, authors WRITE, posts WRITE",
                                "DELETE FROM teams WHERE id = 2",
                                "ALTER TABLE authors RENAME COLUMN team TO former",
                                "ALTER TABLE authors ADD team INT"),
                scenario("a parent gains a column amid its updates", NO_REBUILD)
                        .given(KEY_FROM_GRANDPARENT)
                        .when(
                                "ALTER TABLE things ADD hits BIGINT DEFAULT 0 FIRST",
                                "UPDATE things SET hits = hits + 1"),
                scenario("an update cascades into the key just after its parent has gained a column", REBUILT)
                        .given(KEY_FROM_GRANDPARENT)
                        .when(
                                "ALTER TABLE things ADD hits BIGINT FIRST",
                                "UPDATE things SET id = id + 10 WHERE id < 4"),
                scenario("an update cascades beside the key", CLEARED)
                        .given(AUTHORS)
                        .when("UPDATE authors SET id = 7 WHERE id = 2"),
                scenario("a dump replaces a parent", NO_REBUILD)
                        .given(authors("(id INT PRIMARY KEY)"))
                        .when(
                                "SET foreign_key_checks = 0",
                                "DROP TABLE authors",
                                "CREATE TABLE authors (name TEXT, id INT PRIMARY KEY)",
                                "LOCK TABLES authors WRITE",
                                "INSERT INTO authors (id) VALUES (1), (2)"),
                evicting("a delete cascades from a versioned parent")
                        .given(authors(VERSIONED))
                        .when(DELETE_AUTHOR),
                evicting("a delete cascades from a versioned parent that names its times")
                        .given(authors(VERSIONED_BY_OWN_COLUMNS))
                        .when(DELETE_AUTHOR),
                scenario("a delete cascades from a versioned parent, in a partial row", CLEARED)
                        .given(authors(VERSIONED))
                        .when("SET binlog_row_image = MINIMAL", DELETE_AUTHOR),
                scenario("a versioned parent's update does not cascade", NO_REBUILD)
                        .given(authors(VERSIONED))
                        .when("UPDATE authors SET name = 'Cy', mail = id"),
                evicting("a delete cascades through a foreign key with a line break in its name")
                        .given(authors("(id INT PRIMARY KEY)", "`by\nauthor`"))
                        .when(DELETE_AUTHOR),
                scenario("an update cascades from a parent whose generated primary key is hidden", REBUILT)
                        .onlyOnMySql()
                        .given(
                                "SET GLOBAL show_gipk_in_create_table_and_information_schema = OFF",
                                "SET sql_generate_invisible_primary_key = ON",
                                "CREATE TABLE pages (id BIGINT UNIQUE)",
                                "INSERT INTO pages VALUES (1), (2), (3), (4), (10), (21), (22), (23)",
                                "ALTER TABLE posts ADD FOREIGN KEY (id) REFERENCES pages (id) ON UPDATE CASCADE")
                        .when(
                                "UPDATE pages SET id = id + 10 WHERE id < 4",
                                "SET GLOBAL show_gipk_in_create_table_and_information_schema = ON"));
    }

    /** A frozen daemon cannot give back a lock that it has kept beyond its search. */
    private static void alterWhileTheDaemonIsFrozen(ScenarioContext rig) {
        rig.posts.assertFreshReadsAreCurrent();
        rig.daemon.process().freeze();
        try {
            rig.execute("SET lock_wait_timeout = 1", "ALTER TABLE posts COMMENT 'altered'");
        } finally {
            rig.daemon.process().thaw();
        }
    }

    /** The search must keep its snapshot until the posts are free. */
    private static void deleteTeamAndLockPosts(ScenarioContext rig) {
        int logged = rig.daemon.log().length();
        try (Connection writer = rig.primary().connect();
                Statement write = writer.createStatement();
                Connection locker = rig.primary().connect();
                Statement lock = locker.createStatement()) {
            writer.setAutoCommit(false);
            write.execute("DELETE FROM teams WHERE id = 2");
            write.execute("SELECT * FROM posts");
            FutureTask<Boolean> locking = new FutureTask<>(() -> lock.execute("LOCK TABLES posts WRITE"));
            new Thread(locking).start();
            await("the lock is next in line")
                    .until(() ->
                            rig.primary().query("SHOW PROCESSLIST").toString().contains("metadata lock"));
            writer.commit();
            await("the search has been blocked for a while")
                    .until(() -> rig.daemon.log().substring(logged).matches("(?s).*(are waiting|were cleared).*"));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void hideIndexAndDeleteAuthor(ScenarioContext rig) {
        int logged = rig.daemon.log().length();
        rig.execute("ALTER TABLE posts ALTER INDEX author " + (rig.isMariaDb() ? "IGNORED" : "INVISIBLE"));
        rig.awaitSetUpIsBehind();
        rig.execute(DELETE_AUTHOR);
        rig.posts.assertFreshReadsAreCurrent();
        assertThat(rig.daemon.log().substring(logged)).contains("no index that a query may use");
    }

    private static void deleteTeamsAmidLargeRows(ScenarioContext rig) {
        List<String> statements = new ArrayList<>(List.of("BEGIN"));
        for (String delete : forManyTeams("DELETE FROM teams WHERE id = %d")) {
            statements.addAll(List.of(delete, "INSERT INTO files VALUES (REPEAT('x', 400000))"));
        }
        statements.addAll(List.of("DELETE FROM teams WHERE id = 2", "COMMIT"));
        rig.execute(statements.toArray(String[]::new));
    }

    private static String[] forManyTeams(String statement) {
        return IntStream.range(100, 300).mapToObj(statement::formatted).toArray(String[]::new);
    }

    /** A delete that must evict its own children, and leave post 1 cached. */
    private static Scenario evicting(String name) {
        return scenario(name, NO_REBUILD).onceReady(ScenarioContext::awaitCascadesAreSearched);
    }

    private static String[] authors(String definition) {
        return authors(definition, "by_author");
    }

    /** The table gains its last column after it is made, and so after any that the server hides. */
    private static String[] authors(String definition, String foreignKey) {
        return new String[] {
            "CREATE TABLE authors " + definition,
            "SET system_versioning_alter_history = KEEP",
            "ALTER TABLE authors ADD name TEXT",
            "INSERT INTO authors (id) VALUES (1), (2)",
            "UPDATE posts SET author = 2 WHERE id IN (2, 3)",
            "ALTER TABLE posts ADD CONSTRAINT " + foreignKey
                    + " FOREIGN KEY (author) REFERENCES authors (id) ON DELETE CASCADE"
        };
    }
}
