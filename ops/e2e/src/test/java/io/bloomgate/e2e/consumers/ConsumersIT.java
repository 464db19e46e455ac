package io.bloomgate.e2e.consumers;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The applications of ops/consumers. The two on JPA are instances of one service. */
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class ConsumersIT {
    private static final long NEVER_INSERTED = 1_000_000;
    private static final AtomicLong IDS = new AtomicLong();
    private static final Map<String, App> APPS = new HashMap<>();

    private static ConsumerBuild build;
    private static Rig rig;
    private static Database second;

    @BeforeAll
    static void buildAndStart() throws IOException {
        build = new ConsumerBuild();
        rig = new Rig(Flavour.MARIADB);
        second = rig.addDatabase();
        second.createSchema("blog");
        second.execute("CREATE TABLE posts_1 (id BIGINT PRIMARY KEY, title VARCHAR(40))");
        rig.database.execute(
                "CREATE TABLE posts_0 (id BIGINT PRIMARY KEY, title VARCHAR(40))",
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, title VARCHAR(40), published DATE DEFAULT '2020-02-29', author_id BIGINT)",
                "CREATE TABLE authors (id BIGINT PRIMARY KEY, name VARCHAR(40))",
                "CREATE TABLE comments (id BIGINT AUTO_INCREMENT PRIMARY KEY, post_id BIGINT, text VARCHAR(40), KEY (post_id))",
                "CREATE TABLE tags (post_id BIGINT, tags VARCHAR(40))",
                "CREATE TABLE owners (id BIGINT PRIMARY KEY)",
                "CREATE TABLE pets (id BIGINT AUTO_INCREMENT PRIMARY KEY, owner_id BIGINT, name VARCHAR(40), KEY (owner_id))",
                "CREATE TABLE visits (id BIGINT PRIMARY KEY)",
                "CREATE TABLE visits_aud (id BIGINT, rev INT, revtype TINYINT)",
                "CREATE TABLE revinfo (rev INT AUTO_INCREMENT PRIMARY KEY, revtstmp BIGINT)",
                "CREATE SEQUENCE revinfo_seq INCREMENT BY 50",
                "INSERT INTO authors VALUES (1, 'Ann')");
        rig.start(rig.daemonFor("posts")
                .set("bloomgate.filters.posts.joins", "comments.post_id=posts.id")
                .filter("owners", "owners", "id")
                .set("bloomgate.filters.owners.joins", "pets.owner_id=owners.id")
                .filter("sharded", "posts_{0..1}", "id")
                .set("bloomgate.servers", Loopback.HOST + ":" + second.port()));
        for (String name : List.of("plain", "quarkus")) {
            APPS.put(name, new App(build, name, rig, Map.of()));
        }
        for (String name : List.of("spring-boot-3.5", "spring-boot-4")) {
            APPS.put(name, onJpa(name));
        }
        APPS.put(
                "spring-boot-3.0",
                new App(
                        build,
                        "spring-boot-3.0",
                        rig,
                        Map.of("SHARDS_FILE", shardsFile().toString())));
        APPS.values().forEach(App::awaitStart);
    }

    private static App onJpa(String name) throws IOException {
        return new App(
                build,
                name,
                rig,
                Map.of(
                        "SPRING_DATASOURCE_URL",
                        "jdbc:mariadb://" + Loopback.HOST + ":" + rig.database.port() + "/blog",
                        "SPRING_DATASOURCE_USERNAME",
                        "root"));
    }

    private static Path shardsFile() throws IOException {
        String server = "{dataSourceClassName: com.zaxxer.hikari.HikariDataSource, username: root, jdbcUrl: '%s'}";
        return Files.writeString(build.target("spring-boot-3.0").resolve("shards.yaml"), """
   dataSources:
     db_0: %s
     db_1: %s
   rules:
   - !SHARDING
     tables:
       posts:
         actualDataNodes: db_0.posts_0, db_1.posts_1
         databaseStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: byId}}
     shardingAlgorithms:
       byId: {type: INLINE, props: {algorithm-expression: 'db_${id %% 2}'}}
   """.formatted(
                        server.formatted(rig.database.jdbcUrl()), server.formatted(second.jdbcUrl())));
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable started :
                Stream.concat(APPS.values().stream(), Stream.of(rig, build)).toList()) {
            if (started != null) {
                started.close();
            }
        }
    }

    @Nested
    class JpaOnBoot35 extends JpaCases {
        JpaOnBoot35() {
            super(rig, APPS.get("spring-boot-3.5"));
        }
    }

    @Nested
    class JpaOnBoot4 extends JpaCases {
        JpaOnBoot4() {
            super(rig, APPS.get("spring-boot-4"));
        }
    }

    @Test
    void anObjectThatMyBatisSessionHoldsIsNotStored() {
        App app = APPS.get("spring-boot-3.0");
        settledShardedPost(app, 8000);

        assertThat(app.answer("/sessions/preview/8000").body()).isEqualTo("first");
        assertThat(app.awaitHit("titles", "/sessions/title/8000")).isEqualTo("first");
    }

    @Test
    void aRowFromMyBatisSecondLevelCacheIsNotStored() {
        App app = APPS.get("spring-boot-3.0");
        settledShardedPost(app, 8010);
        assertThat(app.answer("/sessions/second-level/8010").body()).isEqualTo("first");
        rig.write("UPDATE posts_0 SET title = 'second' WHERE id = 8010");

        assertThat(app.awaitHit("titles", "/sessions/headline/8010")).isEqualTo("second");
    }

    /** A later row shows that the application has heard that this one has settled. */
    private static void settledShardedPost(App app, long id) {
        rig.write("INSERT INTO posts_0 VALUES (" + id + ", 'first')");
        rig.write("INSERT INTO posts_0 VALUES (" + (id + 2) + ", 'first')");
        app.awaitHit("post-pages", "/posts/" + (id + 2));
        rig.awaitSettled("sharded", id + 2);
    }

    @Test
    void theSdkRequiresNoFrameworkAndUnder15MegabytesOfJars() throws IOException {
        List<Path> jars = build.jars("plain").stream()
                .filter(jar -> !jar.getFileName().toString().startsWith("mysql-connector"))
                .toList();
        long bytes = jars.stream().mapToLong(jar -> jar.toFile().length()).sum();
        System.out.printf("The SDK requires %d jars, %.2f MB%n", jars.size(), bytes / 1e6);

        assertThat(jars).anyMatch(jar -> jar.getFileName().toString().startsWith("lettuce-core"));
        assertThat(jars)
                .map(jar -> jar.getFileName().toString())
                .noneMatch(name -> name.matches("(quarkus|debezium|vertx|bloomgate-daemon|spring|kafka).*"));
        assertThat(bytes).isLessThan(15_000_000);
    }

    @ParameterizedTest
    @CsvSource({
        "plain, lettuce-core-6.8.",
        "spring-boot-3.0, lettuce-core-6.2.",
        "spring-boot-3.5, lettuce-core-6.6.",
        "spring-boot-4, lettuce-core-7.",
        "quarkus, quarkus-core-3."
    })
    void readsThroughTheGate(String application, String ownLibrary) throws IOException {
        String versions = build.jars(application).stream()
                .map(jar -> jar.getFileName().toString())
                .filter(jar ->
                        jar.matches("(spring-boot|quarkus-core|lettuce-core|netty-handler|jackson-databind)-\\d.*"))
                .sorted()
                .collect(joining(" "));
        System.out.println(application + ": " + versions);
        assertThat(versions).contains(ownLibrary);

        App app = APPS.get(application);
        boolean isSharded = application.endsWith("3.0");
        followsARow(app, rig.database, isSharded ? "posts_0" : "posts", 2 * IDS.incrementAndGet());
        if (isSharded) {
            followsARow(app, second, "posts_1", 1);
        }
        rejectsWithoutQueries(app);
        if (application.startsWith("spring-boot")) {
            Patient.await("it is healthy")
                    .until(() ->
                            app.http.get("/actuator/health/bloomgate").body().contains("\"status\":\"UP\""));
            assertThat(app.http.get("/actuator/metrics/bloomgate.cache.events").body())
                    .contains("post-pages", "rejection");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"spring-boot-3.5", "spring-boot-4"})
    void theMethodsOwnExceptionReachesItsHandler(String application) {
        // This key passes the filter, so the method runs, and throws.
        rig.write("INSERT IGNORE INTO posts (id) VALUES (-1)");
        assertThat(APPS.get(application).answer("/posts/-1").body()).isEqualTo("An id is not negative.");
    }

    @ParameterizedTest
    @CsvSource({"spring-boot-3.5, spring-boot-4, 1000", "spring-boot-3.0, spring-boot-3.0, 100"})
    void anEditShowsAfterItsRedirect(String one, String other, int edits) {
        rig.write("INSERT IGNORE INTO posts (id) SELECT seq FROM seq_5000_to_5049");
        int stale = 0;
        for (int edit = 0; edit < edits; edit++) {
            App writer = APPS.get(edit / 50 % 2 == 0 ? one : other);
            App reader = APPS.get(edit / 50 % 2 == 0 ? other : one);
            String page = "/posts/" + (5000 + edit % 50);
            reader.answer(page);
            String location = writer.post(page + "?title=edit" + edit)
                    .headers()
                    .firstValue("Location")
                    .orElseThrow();
            stale += reader.answer(location).body().equals("edit" + edit) ? 0 : 1;
        }
        assertThat(stale).isZero();

        // The daemon is usually quicker than a redirect. This shows that it does not have to be.
        rig.database.execute(
                "INSERT IGNORE INTO posts (id) VALUES (5100)", "INSERT IGNORE INTO posts_0 (id) VALUES (5100)");
        APPS.get(one).post("/posts/5100?title=early");
        APPS.get(other).awaitHit("post-pages", "/posts/5100");
        rig.daemon().process().freeze();
        try {
            APPS.get(one).post("/posts/5100?title=late");
            assertThat(APPS.get(other).answer("/posts/5100").body()).isEqualTo("late");
        } finally {
            thaw();
        }
    }

    @Test
    void onBoot30ATransactionOutsideARequestIsAnnouncedThroughShardingSphere() {
        App app = APPS.get("spring-boot-3.0");
        settledShardedPost(app, 8020);
        app.awaitHit("post-pages", "/posts/8020");
        rig.daemon().process().freeze();
        try {
            app.answer("/jobs/retitle/8020?title=late");

            assertThat(app.answer("/posts/8020").body()).isEqualTo("late");
        } finally {
            thaw();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"spring-boot-3.0", "spring-boot-3.5", "spring-boot-4"})
    void springBootsOwnPoolIsWatchedAndKeepsItsMeters(String application) {
        App app = APPS.get(application);

        assertThat(app.log()).doesNotContain("cannot watch");
        for (String meter : List.of("hikaricp.connections.active", "jdbc.connections.max")) {
            assertThat(app.answer("/actuator/metrics/" + meter).body()).contains("\"value\"");
        }
    }

    @Test
    void withoutTheDaemonAbsentKeysAreA503AndWritesGoOn() {
        rig.write("INSERT INTO posts (id) VALUES (6000)");
        rig.daemon().process().freeze();
        try {
            APPS.forEach((name, app) -> {
                assertThat(app.http.get("/posts/" + NEVER_INSERTED).statusCode())
                        .as(name)
                        .isEqualTo(503);
                if (name.startsWith("spring-boot")) {
                    app.post("/posts/6000?title=" + name);
                    HttpResponse<String> health = Patient.await("it is degraded")
                            .until(
                                    () -> app.http.get("/actuator/health"),
                                    reply -> reply.body().contains("DEGRADED"));
                    assertThat(health.statusCode()).isEqualTo(200);
                }
            });
        } finally {
            thaw();
        }
    }

    static void thaw() {
        rig.daemon().process().thaw();
        rig.daemon().awaitReady();
        APPS.values().forEach(App::awaitStart);
    }

    @Test
    void undoingTheManualsDiffGivesAnApplicationOnSpringDataRedis() throws IOException {
        rig.write("INSERT INTO posts (id, title) VALUES (7000, 'first')");
        try (App before = onJpa(ConsumerBuild.BEFORE_THE_MOVE).awaitStart()) {
            assertThat(before.answer("/posts/7000").body()).isEqualTo("first");
            assertThat(rig.redis().commands().exists("post-pages::7000")).isOne();
            before.post("/posts/7000?title=second");
            assertThat(before.answer("/posts/7000").body()).isEqualTo("second");
        }
    }

    private static void followsARow(App app, Database server, String table, long id) {
        String page = "/posts/" + id;
        assertThat(app.answer(page).statusCode()).isEqualTo(404);
        server.execute("INSERT INTO " + table + " (id, title) VALUES (" + id + ", 'first')");
        assertThat(app.answer(page).body()).isEqualTo("first");
        rig.awaitSettled(table.equals("posts") ? "posts" : "sharded", id);
        Patient.await("it is served from the cache").until(() -> {
            long before = server.globalStatus("Handler_read_key");
            return app.answer(page).body().equals("first") && server.globalStatus("Handler_read_key") == before;
        });
        server.execute("UPDATE " + table + " SET title = 'second' WHERE id = " + id);
        Patient.await("the update shows").until(() -> app.answer(page).body().equals("second"));
    }

    private static void rejectsWithoutQueries(App app) {
        LongConsumer reject =
                nth -> assertThat(app.answer("/posts/" + (NEVER_INSERTED + nth)).statusCode())
                        .isEqualTo(404);
        // A new cache loads the first keys that its filter denies.
        LongStream.rangeClosed(101, 100 + Patient.TRIAL_LOADS).forEach(reject);
        long before = rig.database.globalStatus("Handler_read_key");
        long start = System.nanoTime();
        LongStream.rangeClosed(1, 100).forEach(reject);
        long spotChecks = 2 + (System.nanoTime() - start) / 1_000_000_000;
        assertThat(rig.database.globalStatus("Handler_read_key") - before).isLessThanOrEqualTo(spotChecks);
    }
}
