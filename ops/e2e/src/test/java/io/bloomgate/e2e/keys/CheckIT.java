package io.bloomgate.e2e.keys;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Programs;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class CheckIT {
    @AutoClose
    private static Rig rig;

    private static Database database;
    private static RedisServer redis;

    @AutoClose
    private final Scratch files = Scratch.create("check");

    @BeforeAll
    static void start() {
        // Managed services have no CONFIG either.
        redis = RedisServer.start("--rename-command", "CONFIG", "");
        rig = Rig.on(Flavour.MARIADB).schema("app").redis(redis).start();
        database = rig.database;
        database.execute(
                "CREATE TABLE t (id INT, price DECIMAL(9,2), body FLOAT, day TIMESTAMP NULL, name VARCHAR(9) COLLATE latin2_czech_cs,"
                        + " wide VARCHAR(9) CHARSET utf16, twice INT AS (id * 2) VIRTUAL)",
                "CREATE VIEW v AS SELECT id FROM t",
                "CREATE TABLE isam (id INT) ENGINE = MyISAM",
                "SET GLOBAL mysql56_temporal_format = OFF",
                "CREATE TABLE ancient (id INT, at DATETIME(3))",
                "CREATE TABLE wide (id INT)",
                "CREATE TABLE shard_0 (id INT)",
                "CREATE TABLE shard_1 (id VARBINARY(9))");
    }

    @Test
    void passesOnTheEnvironmentAloneAndChangesNothing() {
        // A new MariaDB has the first two. One before 10.11 has no such role, and skips the comments.
        database.execute(
                "/*M!101100 GRANT SELECT, INSERT ON test.* TO PUBLIC */",
                "/*M!101100 GRANT SELECT, INSERT ON `test\\_%`.* TO PUBLIC */",
                "/*M!101100 GRANT DELETE ON shop.* TO PUBLIC */");
        ChildProcess check =
                check(Map.of("BLOOMGATE_FILTERS_ALL_ROWS_TABLE", "t", "BLOOMGATE_FILTERS_ALL_ROWS_COLUMN", "ID"));
        assertThat(check.awaitSuccess().lines())
                .allMatch(line -> line.matches("(ok|note|advice) .*"))
                .anyMatch(line -> line.matches("advice .*no index .* ALTER TABLE `app`.`t` ADD INDEX \\(`id`\\)"))
                .anyMatch(line -> line.matches("advice .*no maxmemory.*"))
                .anyMatch(line -> line.contains("filter all-rows: app.t.id: integer keys in 1 table"))
                .filteredOn(line -> line.matches("advice +grants.*"))
                .hasSize(Integer.parseInt(database.queryString("SELECT 0 /*M!101100 + 1 */")))
                .allMatch(line -> line.contains("the role PUBLIC gives every account DELETE on `shop`.*"));
        assertThat(redis.commands().dbsize()).isZero();
    }

    @Test
    void refusesEachUnsupportedColumnByNameWithTheWayOut() throws IOException {
        String yaml = """
                bloomgate:
                  filters:
                    a: {table: t, column: price}
                    b: {table: t, column: body}
                    c: {table: t, column: day}
                    d: {table: t, column: name}
                    e: {table: t, column: wide}
                    f: {table: t, column: twice}
                    g: {table: v, column: id}
                    h: {table: shard_*, column: id}
                    i: {table: none_*, column: id}
                    j: {table: t, column: id, ignore-columns: [views]}
                    k: {table: isam, column: id}
                    l: {table: ancient, column: id}
                    m: {table: SHARD_0, column: id}
                    n: {table: t, column: name2, gate: false}
                    o: {table: shard_0, column: id, joins: [t.id=shard_0.id, wide.id=t.id]}
                    p: {table: shard_0, column: id, joins: [shard_1.id=shard_0.id]}
                """;
        ChildProcess check = check(Map.of(), "--config=" + Files.writeString(files.resolve("a.yaml"), yaml));
        assertThat(check.awaitExit()).isEqualTo(1);
        assertThat(check.log())
                .containsPattern("filter a: app.t.price is decimal\\(9,2\\), .*STORED generated column")
                .containsPattern("filter b: app.t.body is float, .*not supported as a key")
                .containsPattern("filter c: app.t.day is timestamp, .*not supported as a key")
                .containsPattern("filter d: .*latin2_czech_cs, .*Convert the column")
                .containsPattern("ok +filter e: app.t.wide: text keys")
                .containsPattern("filter f: .*virtual.*Make it STORED")
                .containsPattern("filter g: app.v is of the type VIEW")
                .containsPattern("filter h: app.shard_0.id is int.*but app.shard_1.id is varbinary")
                .containsPattern("filter i: No table .* matches app.none_\\*")
                .containsPattern("filter j: .*no column 'views'. In bloomgate.filters.j.ignore-columns")
                .containsPattern("filter k: .*MyISAM.*Convert it to InnoDB")
                .containsPattern("filter l: app.ancient.at .*FORCE")
                .containsPattern("filter m: .*SHARD_0.*shard_0")
                .containsPattern("filter n: .*no column 'name2'")
                .containsPattern("filter o: .*app.t.id has no index.*ALTER TABLE `app`.`t` ADD INDEX \\(`id`\\)")
                .containsPattern("filter p: .*shard_1.id is varbinary.*one kind of type")
                .doesNotContain("\tat ", Database.PASSWORD);
    }

    @Test
    void listsWhatAPatternMatchesAndSuggestsJoins() {
        database.execute(
                "CREATE TABLE link_0 (id INT PRIMARY KEY)",
                "CREATE TABLE link_1 LIKE link_0",
                "CREATE TABLE link_log LIKE link_0",
                "CREATE TABLE visits (link INT, FOREIGN KEY (link) REFERENCES link_0 (id))");

        assertThat(check(Map.of(
                                "BLOOMGATE_FILTERS_ALL_TABLE",
                                "link_*, !*_log",
                                "BLOOMGATE_FILTERS_ALL_COLUMN",
                                "id",
                                "BLOOMGATE_FILTERS_ONE_TABLE",
                                "link_0",
                                "BLOOMGATE_FILTERS_ONE_COLUMN",
                                "id"))
                        .awaitSuccess())
                .contains(
                        "it follows app.link_0, app.link_1.",
                        "add their joins to bloomgate.filters.one.joins",
                        "for visits: link_0.id->visits.link");
    }

    @Test
    void suggestsWholeJoinsThatItThenAccepts() throws IOException {
        List<String> tables = new ArrayList<>(List.of(
                "users (id CHAR(24) PRIMARY KEY)",
                "roles (id INT PRIMARY KEY)",
                "roles_users (user CHAR(24) REFERENCES users (id), role INT REFERENCES roles (id))",
                "sessions (user CHAR(24) REFERENCES users (id))",
                "tags (id INT PRIMARY KEY)",
                "slots (at TIME PRIMARY KEY)",
                "letters (id INT PRIMARY KEY)",
                "sites (region INT, nr INT, PRIMARY KEY (region, nr))",
                "posts (id INT PRIMARY KEY, parent INT REFERENCES posts (id), at TIME REFERENCES slots (at), letter INT"
                        + " REFERENCES letters (id), region INT, site INT, FOREIGN KEY (region, site) REFERENCES sites (region, nr))",
                "posts_tags (post INT REFERENCES posts (id), tag INT REFERENCES tags (id))",
                "posts_authors (post INT REFERENCES posts (id), author CHAR(24) REFERENCES users (id))",
                "comments (id INT PRIMARY KEY, post INT REFERENCES posts (id), user CHAR(24) REFERENCES users (id))",
                "`comment.likes` (`of, comment` INT REFERENCES comments (id))",
                "realms (id INT PRIMARY KEY)"));
        IntStream.range(10, 80).forEach(nth -> tables.add("realm_" + nth + " (realm INT REFERENCES realms (id))"));
        database.execute(tables.stream().map(table -> "CREATE TABLE " + table).toArray(String[]::new));
        String present = "posts_tags.post=posts.id";

        String log = check(filter("posts", "posts", present) + "bloomgate.filters.posts.ignore-columns=letter\n"
                + filter("realms", "realms", "realm_10.realm=realms.id"));

        assertThat(log)
                .contains(
                        "for posts_tags, then tags: posts_tags.tag->tags.id\n",
                        "for posts_authors, then users: posts.id->posts_authors.post, posts_authors.author->users.id\n",
                        "users.id->roles_users.user, roles_users.role->roles.id\n",
                        "posts.id->comments.post, comments.id->`comment.likes`.`of, comment`\n",
                        "posts.region->sites.region and posts.site->sites.nr\n",
                        "only the nearest 64 of 69 are listed. The others lead to realm_75, realm_76,")
                .containsPattern("cannot join slots.*which a join cannot go by")
                .containsPattern("cannot join letters.*cannot be ignored")
                .containsPattern("realms: it can take each of those, but not all.*at most 32 joins")
                .doesNotContain("sessions", "for realm_10", "posts: it can take each");
        List<String> suggested = Pattern.compile("filter posts: for [^:]+: (.+)")
                .matcher(log)
                .results()
                .map(found -> found.group(1))
                .toList();
        String pasted = check(IntStream.range(0, suggested.size())
                        .mapToObj(nth -> filter("one" + nth, "posts", present + ", " + suggested.get(nth)))
                        .collect(Collectors.joining())
                + filter("all", "posts", present + ", " + String.join(", ", suggested)));
        assertThat(pasted.lines().filter(line -> line.contains("filter all: for ")))
                .singleElement()
                .asString()
                .contains("for letters");
    }

    private static String filter(String name, String table, String joins) {
        return "bloomgate.filters.%1$s.table=%2$s\nbloomgate.filters.%1$s.column=id\nbloomgate.filters.%1$s.joins=%3$s\n"
                .formatted(name, table, joins);
    }

    /** Returns what a check of these settings prints, which must pass. */
    private String check(String properties) throws IOException {
        return check(Map.of(), "--config=" + Files.writeString(files.resolve("a.properties"), properties))
                .awaitSuccess();
    }

    @Test
    void findsThatAFilterBelongsToAnotherDatabase() {
        redis.commands()
                .hset(
                        "bloomgate:{taken}:owner",
                        Map.of("address", "other:3306", "server", "x", "source", "a.b.c", "schema", "a"));
        ChildProcess check =
                check(Map.of("BLOOMGATE_FILTERS_TAKEN_TABLE", "t", "BLOOMGATE_FILTERS_TAKEN_COLUMN", "id"));
        int exit = check.awaitExit();
        redis.commands().flushall();
        assertThat(exit).isEqualTo(1);
        assertThat(check.log()).contains("'taken' belongs to a.b.c at other:3306");
    }

    @Test
    void tellsAProblemFromAdviceAndForecastsWithoutReadingATable() throws IOException {
        database.execute(
                "CREATE TABLE parent (id INT PRIMARY KEY)",
                "CREATE TABLE days (day TIME PRIMARY KEY)",
                "CREATE TABLE child (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parent (id)"
                        + " ON DELETE CASCADE, born TIME, FOREIGN KEY (born) REFERENCES days (day) ON DELETE CASCADE)",
                "INSERT INTO child SELECT seq, NULL, NULL FROM seq_1_to_20000",
                "ANALYZE TABLE child",
                "SET GLOBAL binlog_expire_logs_seconds = 600");
        long read = database.globalStatus("Handler_read_next");
        try (RedisServer small = RedisServer.start(
                "--rename-command", "CONFIG", "", "--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru")) {
            ChildProcess check = check(
                    Map.of(
                            "QUARKUS_REDIS_HOSTS", small.url(),
                            "JAVA_OPTS", "-Xmx128m",
                            "BLOOMGATE_REBUILD_ROWS_PER_SECOND", "1000",
                            "BLOOMGATE_FILTERS_ROWS_TABLE", "child",
                            "BLOOMGATE_FILTERS_ROWS_COLUMN", "id",
                            "BLOOMGATE_FILTERS_ROWS_CAPACITY", "100000000"),
                    "--json",
                    "--detailed-exit-codes");

            assertThat(check.awaitExit()).isEqualTo(3);
            JsonNode report = new ObjectMapper().readTree(check.log());
            assertThat(report.at("/filters/0/estimatedRows").asLong()).isBetween(10_000L, 30_000L);
            assertThat(report.path("findings"))
                    .extracting(finding -> finding.path("level").asText() + " "
                            + finding.path("text").asText())
                    .anyMatch(line -> line.matches("problem .*maxmemory of 100 MiB.*Set it to 2\\d\\dmb.*"))
                    .anyMatch(line -> line.matches("advice .*allkeys-lru.*volatile-lru."))
                    .anyMatch(line -> line.matches("advice only 600 seconds.*"))
                    .anyMatch(line -> line.matches("advice each delete from app.days cascades.*"))
                    .anyMatch(line -> line.matches("advice .*JAVA_OPTS=-Xmx87\\dm."))
                    .anyMatch(line -> line.matches("note .*mirrors 229 MiB.*mirrorBytes.*"))
                    .anyMatch(line -> line.matches("note .*At 1,000 rows a second, one read takes \\d\\d s."))
                    .anyMatch(line -> line.equals("ok none follows this server"))
                    .noneMatch(line -> line.contains("no index"))
                    .filteredOn(line -> line.startsWith("problem"))
                    .hasSize(1);
        }
        assertThat(database.globalStatus("Handler_read_next") - read).isLessThan(1_000);
    }

    private ChildProcess check(Map<String, String> variables, String... arguments) {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("QUARKUS_DATASOURCE_JDBC_URL", database.jdbcUrl());
        environment.put("QUARKUS_DATASOURCE_USERNAME", Database.USER);
        environment.put("QUARKUS_DATASOURCE_PASSWORD", Database.PASSWORD);
        environment.putIfAbsent("QUARKUS_REDIS_HOSTS", redis.url());
        List<String> command = Stream.concat(
                        Stream.of(Programs.inCheckout("ops/bloomgate").toString(), "check"), Stream.of(arguments))
                .toList();
        return ChildProcess.start(command, environment, files.resolve("check.log"));
    }
}
