package io.bloomgate.e2e.joins;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.mysql.cj.jdbc.MysqlDataSource;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.source.reads.Questions;
import io.bloomgate.format.Question;
import io.bloomgate.format.Reading;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Tables;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Patient;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.microprofile.config.Config;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the daemon makes of a statement, by real catalogues and under several grants. */
class QuestionsIT {
    private static final String BUILT_INS = """
            with c(n) as (select id from users) select count(*), cast(n as char(?)), cast(n as decimal(?, ?)),
            coalesce(n, ?), if(n in (?), now(), concat(?, ?)), linestring(point(?, ?)), row_number() over (order by n)
            from c, posts, json_table(title, ? columns (j int path ?)) as t
            where match (title) against (?) and n = any (select ?) and not (exists (select ?))""";

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void theAnswersGoByWhatTheAccountSees(Flavour flavour) throws Exception {
        try (Database database = Database.start(Installed.orSkip(flavour), "--binlog-ignore-db=unlogged")) {
            create(database);
            try (Asker least = new Asker(database, "least")) {
                checkTablesAndCascades(least);
                assertThat(least.tables(BUILT_INS)).containsExactlyInAnyOrder("blog.users", "blog.posts");
                assertThat(least.why("select * from titles")).contains("SHOW VIEW ON `blog`.`titles`");
                assertThat(least.why("select total() from posts")).contains("blog.total");
                assertThat(least.why("select * from other.hidden")).contains("GRANT SELECT ON `other`.`hidden`");
                assertThat(least.why("select * from notes")).contains("ON `other`.`hidden`");
            }
            try (Asker viewer = new Asker(database, "viewer")) {
                assertThat(viewer.tables("select * from titles")).containsExactly("blog.titles", "blog.posts");
                assertThat(viewer.why("select * from mixed")).contains("GRANT SELECT ON `other`.`hidden`");
                assertThat(viewer.why("select total()")).contains("blog.total");
            }
            try (Asker global = new Asker(database, "everything")) {
                assertThat(global.tables("select * from mixed"))
                        .containsExactlyInAnyOrder("blog.mixed", "other.hidden", "blog.titles", "blog.posts");
                assertThat(global.tables("select * from totals")).containsExactly("blog.totals", "blog.comments");
                assertThat(global.tables("select TOTAL()")).containsExactly("blog.comments");
                assertThat(global.tables("call report(?)")).containsExactlyInAnyOrder("blog.users", "blog.comments");
                assertThat(global.why("call dynamic()")).contains("dynamic SQL");
                assertThat(global.why("select * from merged")).contains("engine");
                assertThat(global.why("select * from information_schema.TABLES"))
                        .contains("the server's own");
                assertThat(global.ask("select * from unlogged.t").scope()).isEqualTo(Scope.ELSEWHERE);
                checkDefinitionsAreRenewed(database, global);
                checkNewFiltersAreToldOnlyToReadersThatHaveHeard(global);
                global.server = "another server";
                assertThat(global.ask("select * from posts").scope()).isEqualTo(Scope.ELSEWHERE);
            }
            Patient.await("the connections to be closed")
                    .until(() -> database.queryLong("SELECT COUNT(*) FROM information_schema.PROCESSLIST"
                                    + " WHERE USER IN ('least', 'viewer', 'everything')")
                            == 0);
        }
    }

    private static void checkTablesAndCascades(Asker asker) throws InterruptedException {
        assertThat(asker.ask("select * from comments").uses().get(0).changes())
                .containsExactlyInAnyOrder("blog.comments", "DELETE blog.posts", "DELETE blog.users");
        assertThat(asker.ask("select * from posts").uses().get(0).changes())
                .containsExactlyInAnyOrder("blog.posts", "DELETE blog.users", "UPDATE blog.users");
        assertThat(asker.ask("select * from posts p join users u on u.id = author where p.id = ?")
                        .advice()
                        .get(0)
                        .lines())
                .filteredOn(line -> !line.startsWith("#"))
                .containsExactly(
                        "bloomgate.filters.posts.table=posts",
                        "bloomgate.filters.posts.column=id",
                        "bloomgate.filters.posts.joins=users.id=posts.author");
    }

    private static void checkNewFiltersAreToldOnlyToReadersThatHaveHeard(Asker asker) throws InterruptedException {
        TablePattern posts =
                new TablePattern(new TablePattern.Name("blog", false), new TablePattern.Name("posts", false));
        asker.questions.setFilters(
                List.of(new FilterSpec(
                        "", "posts", List.of(posts), List.of(), List.of("id"), List.of(), List.of(), List.of(), true)),
                asker.visible);

        assertThat(asker.ask("posts", "").scope()).isEqualTo(Scope.EVERY_TABLE);
        asker.visible = 3;
        assertThat(asker.ask("posts", "").scope()).isEqualTo(Scope.TABLES);
    }

    private static void checkDefinitionsAreRenewed(Database database, Asker asker)
            throws SQLException, InterruptedException {
        database.execute("CREATE OR REPLACE VIEW titles AS SELECT id FROM users");
        assertThat(asker.tables("select id from titles")).contains("blog.posts");

        // The first question is about a change that is not yet visible, so the next reply is to the second.
        asker.questions.ask(new Question(-1, 0, asker.visible, asker.server, "blog", "", "select id from titles"));
        assertThat(asker.tables("select ?")).isEmpty();

        asker.visible = 2;
        try (Connection other = database.connect();
                Statement statement = other.createStatement()) {
            statement.execute("LOCK TABLES users WRITE");
            assertThat(asker.tables("select id from titles")).containsExactly("blog.titles", "blog.users");
        }
    }

    private static void create(Database database) {
        database.createSchema("blog");
        database.execute(
                "CREATE DATABASE other",
                "CREATE DATABASE unlogged",
                "CREATE TABLE other.hidden (id INT PRIMARY KEY)",
                "CREATE TABLE unlogged.t (id INT PRIMARY KEY)",
                "CREATE TABLE users (id INT PRIMARY KEY)",
                "CREATE TABLE posts (id INT PRIMARY KEY, author INT, title TEXT,"
                        + " FOREIGN KEY (author) REFERENCES users (id) ON DELETE CASCADE ON UPDATE SET NULL)",
                "CREATE TABLE comments (post INT, FOREIGN KEY (post) REFERENCES posts (id) ON DELETE CASCADE)",
                "CREATE TABLE notes (id INT, FOREIGN KEY (id) REFERENCES other.hidden (id) ON DELETE CASCADE)",
                "CREATE TABLE merged (id INT) ENGINE=MERGE",
                "CREATE FUNCTION total() RETURNS INT READS SQL DATA"
                        + " RETURN (SELECT LENGTH('it''s') + COUNT(*) FROM comments WHERE 'users' <> 'it\\'s')",
                "CREATE PROCEDURE report(n DECIMAL(5, 2)) BEGIN DECLARE s VARCHAR(9);"
                        + " IF (n > 0) THEN SELECT total() FROM users; END IF; END",
                "CREATE PROCEDURE dynamic() BEGIN PREPARE s FROM @q; EXECUTE s; END",
                "CREATE VIEW titles AS SELECT CONCAT(title, 'it''s') AS title FROM posts",
                "CREATE VIEW mixed AS SELECT title FROM titles, other.hidden",
                "CREATE VIEW totals AS SELECT total() AS n");
        Map.of(
                        "least", "SELECT ON blog.*",
                        "viewer", "SELECT, SHOW VIEW, EXECUTE ON blog.*",
                        "everything", "SELECT, SHOW VIEW ON *.*")
                .forEach((user, grant) -> database.execute(
                        "CREATE USER " + user + " IDENTIFIED BY '" + Database.PASSWORD + "'",
                        "GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO " + user,
                        "GRANT " + grant + " TO " + user));
    }

    /** Asks as a reader would, of a daemon with this account and no filter. */
    private static final class Asker implements AutoCloseable {
        private final BlockingQueue<Reading> replies = new LinkedBlockingQueue<>();
        private final Questions questions;
        private volatile long visible = 1;
        private String server;
        private long id;

        Asker(Database database, String user) {
            String jdbcUrl = database.jdbcUrl() + "?allowMultiQueries=true&netTimeoutForStreamingResults=0";
            MysqlDataSource source = new MysqlDataSource();
            source.setUrl(jdbcUrl);
            source.setUser(user);
            source.setPassword(Database.PASSWORD);
            Map<String, String> properties =
                    Map.of("quarkus.datasource.jdbc.url", jdbcUrl, "quarkus.datasource.username", user);
            Config config = Reflection.newProxy(
                    Config.class,
                    (proxy, method, arguments) ->
                            arguments == null ? List.of() : Optional.ofNullable(properties.get(arguments[0])));
            Settings unset = Reflection.newProxy(
                    Settings.class,
                    (proxy, method, arguments) -> method.getReturnType() == boolean.class ? false : Optional.empty());
            server = database.queryString("SELECT " + Tables.SERVER_IDENTITY);
            questions = new Questions(
                    io.bloomgate.daemon.source.server.Database.all(source, new DatabaseUrl(config), unset),
                    List.of(),
                    () -> new VisibilityHorizon(visible, visible, VisibilityHorizon.UNKNOWN, false),
                    reply -> replies.add((Reading) reply),
                    task -> new Thread(task).start());
        }

        Reading ask(String shape) throws InterruptedException {
            return ask("", shape);
        }

        Reading ask(String filter, String shape) throws InterruptedException {
            questions.ask(new Question(++id, 0, visible - 1, server, "blog", filter, shape));
            Reading reply = replies.poll(30, SECONDS);
            assertThat(reply).as(shape).isNotNull().extracting(Reading::id).isEqualTo(id);
            return reply;
        }

        List<String> tables(String shape) throws InterruptedException {
            Reading reading = ask(shape);
            assertThat(reading.scope()).as(reading.why()).isEqualTo(Scope.TABLES);
            return reading.uses().stream().map(Reading.Use::table).toList();
        }

        String why(String shape) throws InterruptedException {
            Reading reading = ask(shape);
            assertThat(reading.scope()).as(shape).isEqualTo(Scope.EVERY_TABLE);
            return reading.why();
        }

        @Override
        public void close() {
            questions.close();
        }
    }
}
