package io.bloomgate.e2e.keys;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Tables as applications really have them, all under one daemon. */
class TableShapesIT {
    private static final String ODD = "`my.shop`.`or``der 表`";
    private static final int LONG_TABLE = 120_000;

    @AutoClose
    private static Rig rig;

    private static Database database;
    private static RedisServer redis;
    private static DaemonProcess daemon;
    private static Lookup lookup;

    @BeforeAll
    static void start() throws SQLException {
        rig = Rig.on(Flavour.MARIADB).schema("app").start();
        database = rig.database;
        database.execute(
                "CREATE TABLE comments (post_id INT NULL DEFAULT 7, body VARCHAR(20))",
                "CREATE TABLE articles (id INT PRIMARY KEY, title VARCHAR(20), views INT DEFAULT 0, deleted BOOL DEFAULT 0, due DATETIME)",
                "CREATE TABLE accounts (email_hash BINARY(32) PRIMARY KEY)",
                "CREATE TABLE tags (name VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY)",
                "CREATE TABLE slugs (slug VARCHAR(20) COLLATE gbk_chinese_ci, KEY (slug))",
                "INSERT INTO slugs SELECT CONCAT(ELT(1 + seq % 3, '中', 'a', 'B'), seq) FROM seq_1_to_" + LONG_TABLE,
                "CREATE TABLE 目录 (id INT PRIMARY KEY)",
                "CREATE DATABASE `my.shop`",
                "CREATE TABLE " + ODD + " (`key, 键` INT PRIMARY KEY)",
                "CREATE DATABASE user_db_0",
                "CREATE DATABASE user_db_1",
                "CREATE TABLE user_db_0.t_user_0 (id INT, name VARCHAR(20) PRIMARY KEY)",
                "CREATE TABLE user_db_1.t_user_1 (name VARCHAR(30) PRIMARY KEY, id INT)",
                "CREATE TABLE user_db_1.t_user_log (line INT)",
                "CREATE TABLE legacy_users (name VARCHAR(20))",
                "INSERT INTO user_db_0.t_user_0 VALUES (1, 'Ann')",
                "INSERT INTO legacy_users VALUES ('Old')");
        redis = rig.redis();
        daemon = rig.start(rig.daemonFor()
                .filter("comments", "comments", "post_id")
                .filter("articles", "articles", "id")
                .set("bloomgate.filters.articles.ignore-columns", "Views")
                .filter("accounts", "accounts", "email_hash")
                .filter("folders", "目录", "id")
                .filter("tags", "tags", "name")
                .filter("slugs", "slugs", "slug")
                .filter("odd", ODD, "`key, 键`")
                .filter("users", "user_db_*.t_user_*, legacy_users", "name"));
        lookup = new Lookup(rig);
    }

    @Test
    void aNullableRepeatedKeyInATableWithNoPrimaryKey() {
        GatedCache<Integer, String> comments = cache(
                "comments", Integer.class, "SELECT GROUP_CONCAT(body ORDER BY body) FROM comments WHERE post_id = ?");
        database.execute("INSERT INTO comments VALUES (1, 'a'), (1, 'b'), (NULL, 'c'), (2, 'd')");
        assertThat(comments.get(1)).contains("a,b");
        assertThat(comments.get(2)).contains("d");

        database.execute("UPDATE comments SET post_id = 2 WHERE body IN ('b', 'c')");
        eventually(() ->
                comments.get(1).equals(Optional.of("a")) && comments.get(2).equals(Optional.of("b,c,d")));
    }

    @Test
    void anUpdateOfIgnoredColumnsAloneEvictsNothing() {
        GatedCache<Integer, String> articles = cache(
                "articles", Integer.class, "SELECT CONCAT(title, views) FROM articles WHERE id = ? AND NOT deleted");
        database.execute("INSERT INTO articles (id, title) VALUES (1, 'a'), (2, 'b'), (3, 'c')");
        awaitFence(articles);
        awaitSettled("articles");
        assertThat(List.of(articles.get(1), articles.get(2), articles.get(3))).allMatch(Optional::isPresent);

        // One event, whose rows change the key, only the counter, and the title.
        database.execute(
                "UPDATE articles SET views = 9, title = IF(id = 3, 'C', title), id = IF(id = 1, 4, id) WHERE id < 4");
        assertThat(articles.get(4)).contains("a9");
        awaitFence(articles);
        assertThat(articles.get(1)).isEmpty();
        assertThat(articles.get(2)).contains("b0");
        assertThat(articles.get(3)).contains("C9");
    }

    @Test
    void aChangeBetweenZeroDatesIsNotTakenForNone() {
        GatedCache<Integer, String> articles =
                cache("articles", Integer.class, "SELECT 'row' FROM articles WHERE id = ? AND due <=> NULL");
        database.execute("INSERT INTO articles (id, due) VALUES (60, '0000-00-00')");
        awaitFence(articles);
        awaitSettled("articles");
        assertThat(articles.get(60)).isEmpty();

        database.execute("UPDATE articles SET due = NULL, views = 1 WHERE id = 60");
        assertThat(articles.get(60)).isPresent();
    }

    @Test
    void aSwapFromASessionInAnotherCharacterSetIsNoticed() throws SQLException {
        GatedCache<Integer, String> folders =
                lookup.cache("folders", Integer.class).build();
        database.execute("CREATE TABLE staged (id INT PRIMARY KEY)", "INSERT INTO staged VALUES (8)");
        assertThat(folders.mightExist(8)).isFalse();
        // In GBK this name is also valid UTF-8, so nothing shows that it arrives garbled.
        try (Connection gbk = DriverManager.getConnection(database.jdbcUrl() + "?characterEncoding=GBK", "root", "")) {
            gbk.createStatement().execute("RENAME TABLE 目录 TO retired, staged TO 目录");
        }
        assertThat(folders.mightExist(8)).isTrue();
        eventually(daemon::isReady);
    }

    @Test
    void aSoftDeleteAndItsUndoingWorkThroughTheLoader() {
        GatedCache<Integer, String> articles = cache(
                "articles", Integer.class, "SELECT CONCAT(title, views) FROM articles WHERE id = ? AND NOT deleted");
        database.execute("INSERT INTO articles (id, title) VALUES (50, 's')");
        assertThat(articles.get(50)).isPresent();
        database.execute("UPDATE articles SET deleted = 1 WHERE id = 50");
        awaitFence(articles);
        awaitSettled("articles");
        assertThat(articles.get(50)).isEmpty();

        database.execute("UPDATE articles SET deleted = 0 WHERE id = 50");
        assertThat(articles.get(50)).isPresent();
    }

    @Test
    void aKeyMapperFindsAHashedColumnAndKeepsTheKeyOutOfRedis() {
        GatedCache<String, String> accounts = lookup.cache("accounts", String.class)
                .keyMapper(
                        byte[].class,
                        email -> Hashing.sha256()
                                .hashString(email, StandardCharsets.UTF_8)
                                .asBytes())
                .build(email ->
                        lookup.load("SELECT 'row' FROM accounts WHERE email_hash = UNHEX(SHA2(?, 256))", email));
        assertThat(accounts.get("ann@example.com")).isEmpty();
        database.execute("INSERT INTO accounts VALUES (UNHEX(SHA2('ann@example.com', 256)))");
        assertThat(accounts.get("ann@example.com")).contains("row");
        awaitSettled("accounts");
        assertThat(accounts.get("ann@example.com")).contains("row");
        assertThat(redis.commands().keys("*accounts*row*").stream()
                        .flatMap(row -> redis.commands().hkeys(row).stream()))
                .isNotEmpty()
                .noneMatch(field -> field.contains("example"));
    }

    @Test
    void namesThatNeedQuoting() {
        GatedCache<Integer, String> odd =
                cache("odd", Integer.class, "SELECT 'row' FROM " + ODD + " WHERE `key, 键` = ?");
        database.execute("INSERT INTO " + ODD + " VALUES (5)");
        assertThat(odd.get(5)).isPresent();
        assertThat(daemon.log()).doesNotContain("could not be decoded");

        database.execute("TRUNCATE " + ODD);
        eventually(() -> odd.get(5).isEmpty());
    }

    @Test
    void aScanOfTextKeysLosesNoneBetweenItsRanges() {
        assertThat(daemon.status("slugs").path("lastRebuild").path("rows").asInt())
                .isEqualTo(LONG_TABLE);
        GatedCache<String, String> slugs = cache("slugs", String.class, "SELECT slug FROM slugs WHERE slug = ?");
        assertThat(LongStream.iterate(1, n -> n <= LONG_TABLE, n -> n + 499)
                        .mapToObj(n -> slugs.getAsync(List.of("中", "A", "b").get((int) (n % 3)) + n))
                        .toList())
                .extracting(CompletableFuture::join)
                .allMatch(Optional::isPresent);
    }

    @Test
    void aChangeOfCollationIsLearnedByARunningReader() {
        GatedCache<String, String> tags = cache("tags", String.class, "SELECT name FROM tags WHERE name = ?");
        database.execute("INSERT INTO tags VALUES ('java')");
        assertThat(tags.get("JAVA")).isEmpty();

        database.execute("ALTER TABLE tags MODIFY name VARCHAR(20) COLLATE utf8mb4_general_ci");
        assertThat(tags.get("JAVA")).contains("java");
        eventually(() -> daemon.status("tags").path("rebuilds").asInt() > 1 && daemon.isReady());
        assertThat(tags.get("Java")).contains("java");
        database.execute("UPDATE tags SET name = 'jäva'");
        eventually(() -> tags.get("Java").equals(Optional.of("jäva")));
    }

    @Test
    void shardsByPatternAndListAndOnesThatJoinLater() {
        GatedCache<String, String> users = lookup.cache("users", String.class).build(TableShapesIT::findUser);
        assertThat(List.of(users.get("ANN"), users.get("old"))).allMatch(Optional::isPresent);
        database.execute(
                "INSERT INTO user_db_1.t_user_1 VALUES ('Bob', 2)", "INSERT INTO user_db_1.t_user_log VALUES (1)");
        assertThat(users.get("bob")).isPresent();

        database.execute(
                "CREATE DATABASE user_db_2",
                "CREATE TABLE user_db_2.t_user_2 LIKE user_db_0.t_user_0",
                "INSERT INTO user_db_2.t_user_2 VALUES (3, 'Cy')");
        assertThat(users.get("CY")).isPresent();
        database.execute("CREATE TABLE user_db_2.t_user_3 SELECT CAST('Di' AS CHAR(9)) name");
        assertThat(users.get("di")).isPresent();
        eventually(() -> daemon.status("users").path("rows").asInt() == 5 && daemon.isReady());
        assertThat(daemon.status("users").path("rebuilds").asInt())
                .as("an empty table joins with no rebuild")
                .isEqualTo(1);

        database.execute(
                "CREATE TABLE filled (name VARCHAR(20))",
                "INSERT INTO filled VALUES ('Ed')",
                "RENAME TABLE filled TO user_db_2.t_user_4");
        assertThat(users.get("ED")).isPresent();
        eventually(() -> daemon.status("users").path("rows").asInt() == 6 && daemon.isReady());
    }

    private static Optional<String> findUser(String name) throws SQLException {
        for (var table : database.query("SELECT CONCAT(TABLE_SCHEMA, '.', TABLE_NAME) t FROM information_schema.COLUMNS"
                + " WHERE COLUMN_NAME = 'name' AND TABLE_NAME REGEXP '^(t_user|legacy)'")) {
            Optional<String> found = lookup.load("SELECT name FROM " + table.get("t") + " WHERE name = ?", name);
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    private static <K> GatedCache<K, String> cache(String filter, Class<K> keyType, String sql) {
        return lookup.cache(filter, keyType).build(key -> lookup.load(sql, key));
    }

    /** A rejection waits until all that is committed has been evicted. */
    private static void awaitFence(GatedCache<Integer, String> cache) {
        eventually(() -> {
            int before = lookup.loads.get();
            return cache.get(-1).isEmpty() && lookup.loads.get() == before;
        });
    }

    /** Only then are values kept for their whole TTL, and markers at all. */
    private static void awaitSettled(String filter) {
        eventually(() -> daemon.isReady()
                && redis.commands().keys("bloomgate:{" + filter + ":*}:unsettled").stream()
                        .allMatch(set -> redis.commands().zcard(set) == 1));
    }

    private static void eventually(Callable<Boolean> condition) {
        await().until(condition);
    }
}
