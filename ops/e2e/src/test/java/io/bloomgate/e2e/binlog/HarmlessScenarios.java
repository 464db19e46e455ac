package io.bloomgate.e2e.binlog;

import static io.bloomgate.e2e.binlog.Outcome.NO_REBUILD;
import static io.bloomgate.e2e.binlog.Scenario.DELETE;
import static io.bloomgate.e2e.binlog.Scenario.INSERT;
import static io.bloomgate.e2e.binlog.Scenario.UPDATE;
import static io.bloomgate.e2e.binlog.Scenario.scenario;
import static io.bloomgate.e2e.binlog.ScenarioContext.COLUMNS;
import static io.bloomgate.e2e.binlog.ScenarioContext.OLD_ROWS;

import java.util.List;

/** What must cost no rebuild, and never stop the stream. */
final class HarmlessScenarios {
    private static final String AWKWARD_COLUMNS = """
            born DATETIME DEFAULT '0000-00-00 00:00:00', day DATE DEFAULT '2020-00-00', seen TIMESTAMP(6) NULL,
            span TIME(3) DEFAULT '-838:59:59', doc JSON, place GEOMETRY, mood ENUM('a,b', 'it''s', '') DEFAULT '',
            flags SET('x', 'y'), picture BLOB, bits BIT(9), price DECIMAL(65, 30), note TEXT CHARACTER SET latin1,
            secret INT INVISIBLE, twice INT AS (secret * 2) VIRTUAL, thrice INT AS (secret * 3) STORED,
            id BIGINT PRIMARY KEY, title VARCHAR(400)""";
    private static final String AWKWARD_VALUES = """
             SET seen = '0000-00-00', doc = '{"a": [1, null, 1e300]}', place = ST_GeomFromText('POINT(1 2)'),
            mood = 'none of them', flags = 'x,y', picture = x'00ff00', bits = 257, price = -1.5, note = x'e9',
            secret = 7, title = 'awkward' WHERE id > 1""";
    private static final String MARIADB_COLUMNS =
            "ip INET6 DEFAULT '::1', v4 INET4 DEFAULT '1.0.0.0', ref UUID DEFAULT UUID(),"
                    + " body TEXT COMPRESSED DEFAULT REPEAT('x', 500), brief VARCHAR(200) COMPRESSED DEFAULT 'y', "
                    + COLUMNS;
    private static final String LAX = "SET sql_mode = ''";

    private HarmlessScenarios() {}

    static List<Scenario> all() {
        return List.of(
                scenario("ordinary writes", NO_REBUILD)
                        .alsoOnMySql()
                        .when("BEGIN", UPDATE, "SAVEPOINT s", "DELETE FROM posts", "ROLLBACK TO s", INSERT, "COMMIT")
                        .when("UPDATE posts SET id = 14 WHERE id = 3"),
                scenario("DDL on other tables", NO_REBUILD)
                        .alsoOnMySql()
                        .when(
                                "CREATE TABLE drafts LIKE posts",
                                "CREATE TABLE copied AS SELECT * FROM posts",
                                "ALTER TABLE drafts ADD posts INT, ADD FOREIGN KEY (id) REFERENCES posts (id)",
                                "RENAME TABLE drafts TO posts_old",
                                "TRUNCATE copied",
                                "DROP TABLE posts_old",
                                "CREATE DATABASE elsewhere",
                                "CREATE TABLE elsewhere.posts (id INT)",
                                "INSERT INTO elsewhere.posts VALUES (1)",
                                "DROP DATABASE elsewhere",
                                "CREATE USER visitor",
                                "DROP USER visitor")
                        .whenRowsChange(),
                scenario("rows of another table that cannot be read", NO_REBUILD)
                        .when(
                                "SET GLOBAL mysql56_temporal_format = OFF",
                                "CREATE TABLE ancient (id INT, note VARCHAR(9), at DATETIME(3), seen TIMESTAMP(6) NULL)",
                                "SET GLOBAL mysql56_temporal_format = ON",
                                "INSERT INTO ancient VALUES (1, 'a', NOW(), NOW())",
                                "DROP TABLE ancient")
                        .whenRowsChange(),
                scenario("DDL in MariaDB's own grammar", NO_REBUILD)
                        .when(
                                "CREATE TABLE odd (id INT, s DATE, e DATE, PERIOD FOR p (s, e)) WITH SYSTEM VERSIONING",
                                "SET sql_mode = ORACLE",
                                "CREATE PACKAGE tools AS FUNCTION one RETURN NUMBER; END",
                                "DROP PACKAGE tools")
                        .whenRowsChange(),
                scenario("ADD INDEX, ANALYZE and OPTIMIZE", NO_REBUILD)
                        .when(
                                "ALTER TABLE posts ADD INDEX by_author (author, id), ALGORITHM = INPLACE",
                                "CREATE INDEX by_title ON posts (title(10))",
                                "ANALYZE TABLE posts",
                                "OPTIMIZE TABLE posts")
                        .whenRowsChange(),
                scenario("a functional index, with its hidden column", NO_REBUILD)
                        .onlyOnMySql()
                        .when("ALTER TABLE posts ADD INDEX ((author + 1))")
                        .whenRowsChange(),
                scenario("long unique indexes, with their hidden columns", NO_REBUILD)
                        .given("ALTER TABLE posts ADD slug TEXT UNIQUE, ADD url TEXT", "ALTER TABLE posts ADD late INT")
                        .when(UPDATE, "CREATE UNIQUE INDEX by_url ON posts (url)", DELETE, INSERT),
                scenario("a generated primary key that the server hides", NO_REBUILD)
                        .onlyOnMySql()
                        .given(
                                "SET GLOBAL show_gipk_in_create_table_and_information_schema = OFF",
                                "SET sql_generate_invisible_primary_key = ON",
                                "DROP TABLE posts",
                                "CREATE TABLE posts (title VARCHAR(400))",
                                // The hidden key is now last, where no gap in the columns' positions betrays it.
                                "ALTER TABLE posts MODIFY title VARCHAR(400) FIRST, ADD id BIGINT UNIQUE FIRST",
                                "INSERT INTO posts " + OLD_ROWS)
                        .whenRowsChange()
                        .when("SET GLOBAL show_gipk_in_create_table_and_information_schema = ON"),
                scenario("pt-table-checksum", NO_REBUILD)
                        .given("CREATE TABLE checksums (db CHAR(64), tbl CHAR(64), chunk INT, this_cnt INT,"
                                + " this_crc CHAR(40), master_crc CHAR(40), PRIMARY KEY (db, tbl, chunk))")
                        .when(
                                "SET binlog_format = STATEMENT",
                                "DELETE FROM `blog`.`checksums` WHERE db = 'blog' AND tbl = 'posts'",
                                "REPLACE INTO `blog`.`checksums` (db, tbl, chunk, this_cnt, this_crc) SELECT 'blog',"
                                        + " 'posts', 1, COUNT(*) AS cnt, COALESCE(LOWER(CONV(BIT_XOR(CAST(CRC32("
                                        + "CONCAT_WS('#', `id`, `title`)) AS UNSIGNED)), 10, 16)), 0) AS crc"
                                        + " FROM `blog`.`posts` /*checksum table*/",
                                "UPDATE `blog`.`checksums` SET master_crc = '1' WHERE db = 'blog' AND tbl = 'posts'")
                        .whenRowsChange(),
                scenario("log rotation", NO_REBUILD)
                        .when(UPDATE, "FLUSH BINARY LOGS", INSERT, "FLUSH BINARY LOGS", "FLUSH BINARY LOGS"),
                scenario("binlog_checksum changes", NO_REBUILD)
                        .alsoOnMySql()
                        .when(
                                "SET GLOBAL binlog_checksum = NONE",
                                UPDATE,
                                "SET GLOBAL binlog_checksum = CRC32",
                                INSERT),
                scenario("transaction compression", NO_REBUILD)
                        .onlyOnMySql()
                        .when("SET binlog_transaction_compression = ON", DELETE, "BEGIN", UPDATE, INSERT, "COMMIT"),
                scenario("a partial JSON update", NO_REBUILD)
                        .onlyOnMySql()
                        .given("ALTER TABLE posts ADD doc JSON FIRST, ADD more JSON")
                        .given("UPDATE posts SET doc = JSON_OBJECT('a', 1, 'b', REPEAT('x', 200))")
                        .when(
                                "SET binlog_row_value_options = PARTIAL_JSON",
                                "UPDATE posts SET doc = JSON_SET(doc, '$.a', 2), id = id + 10 WHERE id IN (2, 3)"),
                scenario("log_bin_compress", NO_REBUILD)
                        .given(ScenarioContext.OTHER_AUTHOR)
                        .when(
                                "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10",
                                "ALTER TABLE posts ADD extra BIGINT FIRST",
                                INSERT,
                                UPDATE,
                                DELETE,
                                "SET GLOBAL log_bin_compress = OFF"),
                scenario("rows larger than the daemon's heap, watched or not", NO_REBUILD)
                        .given("ALTER TABLE posts ADD picture LONGBLOB FIRST", "CREATE TABLE files (content LONGBLOB)")
                        .when(
                                "INSERT INTO files VALUES (REPEAT('x', 100000000))",
                                "INSERT INTO posts (id, title, picture) VALUES (11, 'new', REPEAT('x', 50000000))",
                                "UPDATE posts SET id = 12 WHERE id = 11"),
                scenario("a compressed transaction larger than the daemon's heap", NO_REBUILD)
                        .onlyOnMySql()
                        .given("CREATE TABLE bulk (text LONGTEXT) ENGINE = InnoDB")
                        .when(
                                "SET binlog_transaction_compression = ON, binlog_transaction_compression_level_zstd = 1",
                                "BEGIN",
                                "INSERT INTO bulk SELECT REPEAT('x', 7000000) FROM posts, tags",
                                INSERT,
                                "COMMIT"),
                scenario("awkward other columns", NO_REBUILD)
                        .alsoOnMySql()
                        .given(LAX, "DROP TABLE posts", "CREATE TABLE posts (" + AWKWARD_COLUMNS + ")")
                        .given(LAX, "INSERT INTO posts " + OLD_ROWS)
                        .when(LAX, INSERT, "UPDATE posts" + AWKWARD_VALUES, DELETE),
                scenario("MariaDB's own column types", NO_REBUILD)
                        .given(
                                "CREATE OR REPLACE TABLE posts (" + MARIADB_COLUMNS + ")",
                                "INSERT INTO posts " + OLD_ROWS)
                        .whenRowsChange(),
                scenario("MariaDB's own column types in another table", NO_REBUILD)
                        .when("CREATE TABLE other (" + MARIADB_COLUMNS + ")", "INSERT INTO other " + OLD_ROWS)
                        .whenRowsChange());
    }
}
