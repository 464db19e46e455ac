package io.bloomgate.sdk.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.internal.jdbc.Sql.Effect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "select p1_0.id from posts p1_0 where p1_0.id=?",
                "/* load Post */ SELECT 1; ",
                "-- a comment\n  (SELECT 1) UNION (SELECT 2)",
                "WITH recent AS (SELECT updated FROM posts) SELECT * FROM recent FOR UPDATE",
                "SELECT GROUP_CONCAT(tag SEPARATOR '; '), `a;b`, \"it's;\" FROM tags # one; two",
                "SELECT 1; SELECT 2",
                "SET SESSION TRANSACTION READ ONLY",
                "SAVEPOINT one",
                "ROLLBACK TO SAVEPOINT one",
                "/* ping */",
                "SHOW TABLES"
            })
    void aQueryHasNoEffect(String sql) {
        assertThat(Sql.of(sql).effect()).isEqualTo(Effect.NONE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "update posts set title = ?",
                "/* select */ INSERT INTO posts SELECT 1",
                "/* a */ DELETE FROM posts /* b */ select",
                "WITH old AS (SELECT 1) DELETE FROM posts",
                "REPLACE INTO posts VALUES (1, 'one; commit')",
                "UPDATE posts SET title = 'a'; UPDATE posts SET title = 'b';",
                "SELECT 1--1; DELETE FROM posts",
                "SELECT 1; DELETE FROM posts"
            })
    void theseWriteRowsInTheirTransaction(String sql) {
        assertThat(Sql.of(sql).effect()).isEqualTo(Effect.WRITES_ROWS);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/*!50000 DELETE FROM posts WHERE id IN (*/ SELECT 1)",
                "SET STATEMENT max_statement_time=1 FOR DELETE FROM posts",
                "SET @@session.autocommit = 1",
                "UPDATE posts SET title = 'a'; COMMIT",
                "SELECT 'a\\'; DELETE FROM posts; SELECT 'b'",
                "SELECT 'a\\''; DELETE FROM posts; SELECT 'b'",
                "BEGIN NOT ATOMIC DELETE FROM posts; END",
                "TRUNCATE posts",
                "XA COMMIT 'one'",
                "{call archive(?)}",
                "selection"
            })
    void allElseMayWriteAndCommit(String sql) {
        assertThat(Sql.of(sql).effect()).isEqualTo(Effect.ANYTHING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"commit", "COMMIT WORK;", "BEGIN", "START TRANSACTION READ ONLY"})
    void theseCommitWhatCameBefore(String sql) {
        assertThat(Sql.of(sql).effect()).isEqualTo(Effect.COMMITS);
    }

    @Test
    void aLongTextOverflowsNoStack() {
        String sql = "/* a */ ".repeat(50_000) + "INSERT INTO posts VALUES ('" + "a;\\\\".repeat(500_000) + "')";

        assertThat(Sql.of(sql).effect()).isEqualTo(Effect.WRITES_ROWS);
    }
}
