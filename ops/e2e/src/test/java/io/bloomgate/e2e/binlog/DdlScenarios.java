package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.ALL_REBUILT;
import static io.bloomgate.e2e.binlog.Outcome.CLEARED;
import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Outcome.REBUILT;
import static io.bloomgate.e2e.binlog.Scenario.DELETE;
import static io.bloomgate.e2e.binlog.Scenario.INSERT;
import static io.bloomgate.e2e.binlog.Scenario.NEW_ROWS;
import static io.bloomgate.e2e.binlog.Scenario.UPDATE;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.e2e.binlog.ScenarioContext.COLUMNS;
import static io.bloomgate.e2e.binlog.ScenarioContext.OLD_ROWS;
import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** DDL that brings rows, takes them away or moves the key. */
final class DdlScenarios {
    private static final String[] FILLED_COPY = {
        "CREATE TABLE copy (extra INT, " + COLUMNS + ")",
        "INSERT INTO copy (id, title) VALUES (1, 'copied'), (2, 'copied'), (4, 'copied')",
        "INSERT INTO copy " + NEW_ROWS
    };
    private static final String PARTITIONED = "ALTER TABLE posts PARTITION BY RANGE (id)"
            + " (PARTITION low VALUES LESS THAN (3), PARTITION high VALUES LESS THAN MAXVALUE)";

    private DdlScenarios() {}

    static List<Scenario> all() {
        return List.of(
                scenario("a swap as gh-ost does it", REBUILT)
                        .given(FILLED_COPY)
                        .when("rename /* gh-ost */ table `blog`.`posts` to `blog`.`_posts_del`,"
                                + " `blog`.`copy` to `blog`.`posts`"),
                scenario("a swap as pt-online-schema-change does it", REBUILT)
                        .given(FILLED_COPY)
                        .given("CREATE TRIGGER pt_osc_upd AFTER UPDATE ON posts FOR EACH ROW"
                                + " REPLACE INTO copy (id, title) VALUES (NEW.id, NEW.title)")
                        .when(
                                UPDATE,
                                "RENAME TABLE `blog`.`posts` TO `blog`.`_posts_old`, `blog`.`copy` TO `blog`.`posts`",
                                "DROP TABLE IF EXISTS `blog`.`_posts_old`"),
                scenario("a filled table is renamed into the gap", REBUILT)
                        .given(FILLED_COPY)
                        .when("ALTER TABLE posts RENAME TO retired")
                        .when(context -> context.awaitRefusal("does not exist"))
                        .when("ALTER TABLE copy RENAME posts"),
                scenario("a partition is exchanged", REBUILT)
                        .given("CREATE TABLE staged LIKE posts", "INSERT INTO staged " + NEW_ROWS, PARTITIONED)
                        .when("ALTER TABLE posts EXCHANGE PARTITION high WITH TABLE staged"),
                scenario("the table is exchanged for another's partition", REBUILT)
                        .given("CREATE TABLE archive (" + COLUMNS + ") PARTITION BY HASH (id) PARTITIONS 1")
                        .given("INSERT INTO archive " + NEW_ROWS)
                        .when("ALTER TABLE archive EXCHANGE PARTITION p0 WITH TABLE posts"),
                scenario("TRUNCATE", CLEARED).when("TRUNCATE posts", INSERT),
                scenario("columns, a default and a foreign key are added amid writes", NO_REBUILD)
                        .given(ScenarioContext.OTHER_AUTHOR)
                        .alsoOnMySql()
                        .when(
                                "CREATE TABLE teams (id INT PRIMARY KEY)",
                                "ALTER TABLE posts ADD team INT, ALGORITHM = INSTANT",
                                UPDATE,
                                "ALTER TABLE posts ADD views BIGINT DEFAULT 7 FIRST, ALTER author SET DEFAULT 2",
                                INSERT,
                                "ALTER TABLE posts ADD FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE ON UPDATE CASCADE",
                                DELETE),
                scenario("the key is moved, and another column widened", NO_REBUILD)
                        .given(ScenarioContext.OTHER_AUTHOR)
                        .alsoOnMySql()
                        .when(
                                "ALTER TABLE posts MODIFY id BIGINT NOT NULL AFTER author, MODIFY title VARCHAR(500)",
                                INSERT,
                                UPDATE),
                scenario("a column is added while the daemon is cut off", NO_REBUILD)
                        .given(ScenarioContext.OTHER_AUTHOR)
                        .when(context -> context.cutOff(
                                () -> context.execute(INSERT, "ALTER TABLE posts ADD extra BIGINT FIRST", UPDATE))),
                scenario("values are cut short", CLEARED)
                        .when("SET sql_mode = ''", "ALTER TABLE posts MODIFY title VARCHAR(2)")
                        .when(context -> await("no value is stale").untilAsserted(context.posts::assertCurrent))
                        .when("ALTER TABLE posts MODIFY title VARCHAR(400)"),
                scenario("keys are cut short", REBUILT)
                        .given(
                                "DELETE FROM posts WHERE id = 3",
                                "INSERT INTO posts (id, title) VALUES (-5, 'negative')")
                        .when("SET sql_mode = ''", "ALTER TABLE posts MODIFY id BIGINT UNSIGNED")
                        .when(context -> assertThat(context.posts.get(0)).contains("negative"))
                        .when("DELETE FROM posts WHERE id = 0"),
                scenario("a dump is loaded while the other filter goes on", REBUILT)
                        .when(DdlScenarios::loadDump),
                scenario("another column becomes the key", REBUILT)
                        .given("UPDATE posts SET author = id + 10")
                        .when("ALTER TABLE posts CHANGE id former BIGINT AUTO_INCREMENT, CHANGE author id INT"),
                scenario("the key gets a type that is refused, and its own back", REBUILT)
                        .when("ALTER TABLE posts MODIFY id DOUBLE")
                        .when(context -> context.awaitRefusal("not supported"))
                        .whenRowsChange()
                        .when(context -> {
                            context.posts.assertNoFalseAbsent();
                            await("no checkpoint lets a later leader keep the entries")
                                    .until(() -> "-"
                                            .equals(context.redis
                                                    .commands()
                                                    .hget(new Layout("posts").state(0), "checkpoint")));
                            await("the other filter serves").until(context.tags::isShielded);
                        })
                        .when("ALTER TABLE posts MODIFY id BIGINT"),
                // Cut off, the daemon meets the rows in between with the definition that came after them.
                scenario("DDL moves the key twice in a row", REBUILT)
                        .alsoOnMySql()
                        .when(context -> context.cutOff(() -> context.execute(
                                "ALTER TABLE posts MODIFY id BIGINT AFTER author",
                                INSERT,
                                "INSERT INTO tags " + NEW_ROWS,
                                "ALTER TABLE posts MODIFY title VARCHAR(400) AFTER id",
                                UPDATE))),
                scenario("a long backlog precedes DDL that moves the key", REBUILT)
                        .when(context -> context.cutOff(() -> context.execute(
                                "FOR i IN 1..3000 DO UPDATE posts SET author = i WHERE id = 2; END FOR",
                                INSERT,
                                "ALTER TABLE posts MODIFY id BIGINT AFTER title"))),
                scenario("an index with a hidden column is dropped", NO_REBUILD)
                        .given("ALTER TABLE posts ADD slug TEXT UNIQUE")
                        .when("DROP INDEX slug ON posts", INSERT),
                scenario("a table option follows a comment with no comma", REBUILT)
                        .when("ALTER TABLE posts COMMENT 'archived' ENGINE = MyISAM")
                        .when(context -> context.awaitRefusal("MyISAM"))
                        .when("ALTER TABLE posts AUTO_INCREMENT = 5 ENGINE = InnoDB"),
                scenario("a swap follows an empty comment line", REBUILT)
                        .given(FILLED_COPY)
                        .when("--\nRENAME TABLE posts TO retired, copy TO posts"),
                scenario("a table is converted into a partition", REBUILT)
                        .given("CREATE TABLE staged LIKE posts", "INSERT INTO staged " + NEW_ROWS)
                        .given("ALTER TABLE posts PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (11))")
                        .when(
                                "DELETE FROM staged WHERE id = 10",
                                "ALTER TABLE posts CONVERT TABLE staged TO PARTITION high VALUES LESS THAN MAXVALUE"),
                scenario("DDL adds a column and drops it", CLEARED)
                        .when(
                                "ALTER TABLE posts ADD extra INT FIRST",
                                INSERT,
                                "INSERT INTO tags " + NEW_ROWS,
                                "ALTER TABLE posts DROP extra",
                                UPDATE),
                scenario("DROP, then CREATE, of all watched tables", ALL_REBUILT)
                        .alsoOnMySql()
                        .when("DROP TABLE posts, tags")
                        .when(context -> context.awaitRefusal("does not exist"))
                        .when("CREATE TABLE posts (" + COLUMNS + ")", INSERT)
                        .when("CREATE TABLE tags (" + COLUMNS + ")", "INSERT INTO tags " + OLD_ROWS));
    }

    private static void loadDump(ScenarioContext context) {
        try (Connection connection = context.primary().connect();
                Statement dump = connection.createStatement()) {
            // Cut off, the daemon cannot inspect the table before it is locked.
            context.proxy.goSilent();
            dump.execute("DROP TABLE posts");
            dump.execute("CREATE TABLE posts (" + COLUMNS + ")");
            dump.execute("LOCK TABLES posts WRITE");
            dump.execute("INSERT INTO posts " + OLD_ROWS);
            context.proxy.resume();
            context.daemon.awaitLog("another session has locked the table blog.posts");

            context.execute("INSERT INTO tags " + NEW_ROWS, "UPDATE tags SET title = 'edited' WHERE id = 10");
            assertThat(context.tags.isShielded()).isTrue();
            context.tags.assertCurrent();
            dump.execute(INSERT);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
