package io.bloomgate.daemon.source.sql;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatementEffectTest {
    private static final TableName POSTS = new TableName("blog", "posts");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "# Dummy event replacing event type 160",
                "SAVEPOINT `s`",
                "XA COMMIT X'61',X'',1",
                "ANALYZE TABLE posts",
                "OPTIMIZE TABLE posts",
                "CREATE DEFINER=`a`@`%` TRIGGER t AFTER INSERT ON posts FOR EACH ROW DELETE FROM posts",
                "ALTER EVENT e RENAME TO posts",
                "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS posts",
                "CREATE DATABASE IF NOT EXISTS blog"
            })
    void harmless(String sql) {
        assertThat(classify(sql)).isEqualTo(new StatementEffect.Harmless());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rename /* gh-ost */ table `blog`.`a` to `blog`.`b`, `blog`.`c` to `blog`.`posts`",
                "ALTER TABLE copy RENAME TO posts",
                "ALTER TABLE other.archive EXCHANGE PARTITION p WITH TABLE posts",
                "ALTER TABLE posts IMPORT TABLESPACE",
                "CREATE OR REPLACE TABLE posts (id INT)",
                "ALTER TABLE posts COMMENT 'x' ENGINE = MyISAM",
                "ALTER TABLE posts AUTO_INCREMENT = 5 WITH SYSTEM VERSIONING",
                "ALTER TABLE archive CONVERT TABLE posts TO PARTITION p VALUES LESS THAN (9)",
                "ALTER TABLE archive CONVERT PARTITION p TO TABLE posts",
                "RENAME TABLE copy WAIT 5 TO .posts",
                "CREATE OR REPLACE SEQUENCE posts",
                "ALTER TABLE posts DROP posts.id",
                "ALTER TABLE posts DROP .id",
                "ALTER TABLE posts DROP posts.1d",
                "ALTER TABLE posts ADD (posts.id INT)",
                "REPAIR TABLE posts"
            })
    void mayGivePostsAnyRows(String sql) {
        assertThat(classify(sql))
                .isInstanceOfSatisfying(
                        StatementEffect.Replaces.class,
                        ddl -> assertThat(ddl.tables()).contains(POSTS));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE INDEX i ON posts (title)",
                "ALTER TABLE posts ADD INDEX i (a, b), DROP KEY j, ALGORITHM=INPLACE, LOCK=NONE",
                "ALTER TABLE posts COMMENT 'RENAME TABLE, DROP id'",
                "/*!40000 ALTER TABLE `posts` DISABLE KEYS */",
                "ALTER TABLE posts WAIT 5 COMMENT = 'it\\'s' AUTO_INCREMENT = 7;",
                "DROP INDEX `PRIMARY` ON posts",
                "ALTER TABLE posts ADD INDEX i (a) PARTITION BY HASH (id)",
                "ALTER TABLE posts DROP KEY i REMOVE PARTITIONING",
                "CREATE UNIQUE INDEX i USING HASH ON posts (a)",
                "ALTER TABLE posts ALTER id SET DEFAULT 5, RENAME INDEX a TO id, ENGINE = InnoDB",
                "ALTER TABLE posts ADD CONSTRAINT f FOREIGN KEY (a) REFERENCES other.authors (id)",
                "ALTER TABLE posts REORGANIZE PARTITION p, q INTO (PARTITION r VALUES LESS THAN (9))"
            })
    void changesNoValue(String sql) {
        assertThat(alterationBy(sql)).isEqualTo(Alteration.OF_NO_VALUE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "truncate posts",
                "TRUNCATE TABLE `blog` . `posts`",
                "ALTER IGNORE TABLE posts ADD UNIQUE (title)",
                "ALTER TABLE \"posts\" DROP PARTITION p",
                "/*!50100 ALTER TABLE posts TRUNCATE PARTITION p */",
                "--\nTRUNCATE posts",
                "ALTER IGNORE TABLE posts ADD INDEX i (a)",
                "TRUNCATE TABLE .posts",
                "SET STATEMENT sql_mode = SUBSTRING('' FROM 1 FOR 1) FOR TRUNCATE posts",
                "ALTER TABLE posts REORGANIZE PARTITION p INTO (PARTITION r VALUES IN (9))"
            })
    void onlyRemovesRows(String sql) {
        assertThat(alterationBy(sql)).isEqualTo(Alteration.TRUNCATION);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE posts ADD INDEX i (a), DROP id",
                "-- why\nALTER TABLE posts MODIFY id INT",
                "SET STATEMENT max_statement_time=60 FOR ALTER TABLE posts DROP id",
                "ALTER TABLE [posts] DROP COLUMN IF EXISTS `id`",
                "ALTER TABLE posts CHANGE a id INT",
                "ALTER TABLE posts ADD CHECK (/*! a */* 2), DROP id /* a star after a version comment */",
                "ALTER TABLE posts --\177 ADD KEY\n DROP id",
                "ALTER TABLE posts RENAME COLUMN a TO id",
                "ALTER TABLE posts ADD (a INT DEFAULT 1.5, id INT)",
                "ALTER TABLE posts ADD CONSTRAINT PRIMARY KEY (a(9), id)"
            })
    void namesTheKey(String sql) {
        assertThat(alterationBy(sql).namedColumns()).contains("id");
    }

    @Test
    void namesOnlyTheTablesThatItChanges() {
        assertThat(classify("DROP TABLE IF EXISTS `posts``old`,`posts` /* drafts */"))
                .isEqualTo(new StatementEffect.Drops(Set.of(POSTS, new TableName("blog", "posts`old"))));
        assertThat(classify("RENAME TABLE other.posts TO `blog.posts`"))
                .isEqualTo(new StatementEffect.Replaces(
                        Set.of(new TableName("other", "posts"), new TableName("blog", "blog.posts"))));
        assertThat(classify("ALTER TABLE drafts RENAME COLUMN a TO posts, ENGINE = MyISAM"))
                .isEqualTo(new StatementEffect.Replaces(Set.of(new TableName("blog", "drafts"))));
        assertThat(alterationBy("ALTER TABLE posts ADD (a INT, FOREIGN KEY (a) REFERENCES b (id) ON UPDATE CASCADE)"))
                .matches(Alteration::cascadesUpdates)
                .satisfies(alteration -> assertThat(alteration.namedColumns()).doesNotContain("id"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INSERT INTO inbox VALUES (1)",
                "/* BEGIN */ replace posts SET id = 1",
                "UPDATE checksums, posts SET posts.id = 1",
                "DELETE checksums, posts FROM checksums JOIN posts",
                "DELETE FROM checksums, posts USING checksums JOIN posts",
                "INSERT INTO inbox VALUES ('BIT_XOR')",
                "INSERT INTO file_checksums VALUES (78)",
                "SELECT `blog`.`publish`(1)",
                "WITH k AS (SELECT 1) UPDATE posts SET id = 2",
                "CREATE TABLE copy AS SELECT publish(1)",
                "ANALYZE UPDATE posts SET id = 2",
                "SET STATEMENT binlog_format=STATEMENT FOR INSERT INTO posts VALUES (1)",
                "CREATE TABLE posts AS VALUES (1), (2)",
                "CREATE TABLE posts (id INT) (VALUES ROW(1))",
                "CREATE TABLE posts TABLE drafts",
                "INSERT INTO audit (db, tbl) VALUES ('blog', 'posts')",
                "INSERT INTO file_checksums SELECT BIT_XOR(id) FROM files",
                "UPDATE jobs SET done = 1 WHERE db = 'blog' AND tbl = 'posts'",
                "REPLACE INTO checksums (db, tbl, chunk, this_cnt, this_crc) SELECT 'a', 'b', 1, 1, publish(1)",
                "INSERT INTO mysql.notes VALUES (blog.crc32(1))",
                "INSERT INTO mysql.notes VALUES (`publish`(1))",
                "CREATE SOMETHING NEW",
                "SOMETHING NEW"
            })
    void mayWriteAnyTable(String sql) {
        assertThat(classify(sql)).isInstanceOf(StatementEffect.Writes.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "REPLACE INTO `percona`.`checksums` (db, tbl, chunk, chunk_index, lower_boundary, upper_boundary,"
                        + " this_cnt, this_crc) SELECT 'blog', 'posts', '1', 'PRIMARY', '1', '9', COUNT(*) AS cnt,"
                        + " COALESCE(LOWER(CONV(BIT_XOR(CAST(CRC32(CONCAT_WS('#', `id`, convert(`title` using utf8mb4),"
                        + " CONCAT(ISNULL(`title`)))) AS UNSIGNED)), 10, 16)), 0) AS crc FROM `blog`.`posts`"
                        + " FORCE INDEX(`PRIMARY`) WHERE ((`id` >= '1')) AND ((`id` <= '9')) /*checksum chunk*/",
                "UPDATE `percona`.`checksums` SET chunk_time = '0.01', source_crc = 'a1', source_cnt = '9'"
                        + " WHERE db = 'blog' AND tbl = 'posts' AND chunk = '1'",
                "UPDATE percona.checksums SET master_crc = '1' WHERE db = 'blog' AND tbl = 'posts'",
                "DELETE FROM percona.checksums WHERE db = 'blog' AND tbl = 'posts'"
            })
    void checksumToolWritesOnlyItsOwnTable(String sql) {
        assertThat(classify(sql)).isEqualTo(new StatementEffect.WritesOnly(new TableName("percona", "checksums")));
    }

    @Test
    void aManagedServicesHeartbeatWritesOnlyItsOwnTable() {
        assertThat(classify("INSERT INTO mysql.heartbeat(id, at) values (1, NOW()) ON DUPLICATE KEY UPDATE at = 2"))
                .isEqualTo(new StatementEffect.WritesOnly(new TableName("mysql", "heartbeat")));
    }

    @Test
    void aCommentOfMariaDbsIsNoCodeToMySql() {
        assertThat(columnsInAnyReading("ALTER TABLE posts ADD /*M! INDEX */ a INT, DROP /*M! KEY */ id"))
                .contains("a", "id");
    }

    @Test
    void namesWhatIsCreatedOrDropped() {
        assertThat(classify("CREATE TABLE IF NOT EXISTS posts LIKE drafts"))
                .isEqualTo(new StatementEffect.Creates(POSTS));
        assertThat(classify("CREATE TABLE posts (id INT) PARTITION BY LIST (id) (PARTITION p VALUES IN (1))"))
                .isEqualTo(new StatementEffect.Creates(POSTS));
        assertThat(StatementEffect.readings(
                        List.of("CREATE OR REPLACE DEFINER=`a`@`%` SQL SECURITY DEFINER VIEW posts AS SELECT 1 id"),
                        "blog",
                        true))
                .containsExactlyInAnyOrder(new StatementEffect.Creates(POSTS), new StatementEffect.ChangesStoredCode());
        assertThat(classify("DROP SCHEMA IF EXISTS `blog`")).isEqualTo(new StatementEffect.DropsSchema("blog"));
        assertThat(classify("CREATE OR REPLACE DATABASE blog")).isEqualTo(new StatementEffect.DropsSchema("blog"));
    }

    @Test
    void readsALongLiteral() {
        assertThat(classify("INSERT INTO posts VALUES ('" + "a\\'".repeat(200_000) + "')"))
                .isInstanceOf(StatementEffect.Writes.class);
    }

    @Test
    void ddlOfTooManyWordsIsNotJudgedByItsStart() {
        assertThat(classify("DROP TABLE a" + ",a".repeat(60_000) + ", posts")).isEqualTo(new StatementEffect.TooLong());
    }

    @Test
    void aBackslashHidesNoClause() {
        assertThat(columnsInAnyReading("ALTER TABLE posts COMMENT 'D:\\', MODIFY id TEXT COMMENT 'x'"))
                .contains("id");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ADD \u0131ndex INT FIRST", "ADD a DOUBLE DEFAULT 1.5FIRST", "ADD a INT DEFAULT \\NFIRST"})
    void movesColumns(String clause) {
        assertThat(alterationBy("ALTER TABLE posts " + clause).movesColumns()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sequence.`posts` | sequence | posts
            /*!2024_posts*/  | blog     | 2024_posts
            [po]]sts]        | blog     | po]sts
            """)
    void readsAName(String written, String schema, String table) {
        assertThat(classify("DROP TABLE " + written))
                .isEqualTo(new StatementEffect.Drops(Set.of(new TableName(schema, table))));
    }

    @Test
    void aTableThatIsReplacedFromAQueryAlsoHasNewColumns() {
        assertThat(StatementEffect.readings(List.of("CREATE OR REPLACE TABLE posts SELECT 1 a, 2 id"), "blog", true))
                .containsExactlyInAnyOrder(
                        new StatementEffect.Writes(Set.of(POSTS)), new StatementEffect.Replaces(Set.of(POSTS)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ALTER /* USER ", "SET STATEM", "/* a long comment */ ALT", "CREATE OR REPLACE "})
    void aStartThatMayBeDdlIsNotBelieved(String start) {
        assertThat(StatementEffect.readings(List.of(start), "blog", false))
                .containsExactly(new StatementEffect.TooLong());
    }

    @Test
    void aStartNamesItsTargetsOnlyIfTheyHaveEnded() {
        assertThat(StatementEffect.readings(List.of("UPDATE logs /* , posts"), "blog", false))
                .containsExactly(new StatementEffect.Writes(Set.of()));
        assertThat(StatementEffect.readings(List.of("INSERT INTO posts VALUES ('a"), "blog", false))
                .containsExactly(new StatementEffect.Writes(Set.of(POSTS)));
    }

    private static Stream<String> columnsInAnyReading(String sql) {
        return StatementEffect.readings(List.of(sql), "blog", true).stream()
                .flatMap(reading -> reading instanceof StatementEffect.Alters alters
                        ? alters.alteration().namedColumns()
                        : Stream.empty());
    }

    private static Alteration alterationBy(String sql) {
        StatementEffect.Alters alters = (StatementEffect.Alters) classify(sql);
        assertThat(alters.table()).isEqualTo(POSTS);
        return alters.alteration();
    }

    private static StatementEffect classify(String sql) {
        return Iterables.getOnlyElement(StatementEffect.readings(List.of(sql), "blog", true));
    }
}
