package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatementsTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "select p1_0.id from posts p1_0 where p1_0.id=?",
                "/* load Post */ SELECT 1; ",
                "-- a comment\n  (SELECT 1) UNION (SELECT 2)",
                "WITH recent AS (SELECT updated FROM posts) SELECT * FROM recent",
                "SET SESSION TRANSACTION READ ONLY",
                "SHOW TABLES"
            })
    void aQueryIsNoWrite(String sql) {
        assertThat(Statements.mayWrite(sql)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "update posts set title = ?",
                "/* select */ INSERT INTO posts SELECT 1",
                "/* a */ DELETE FROM posts /* b */ select",
                "/*!50000 DELETE FROM posts WHERE id IN (*/ SELECT 1)",
                "WITH old AS (SELECT 1) DELETE FROM posts",
                "SET STATEMENT max_statement_time=1 FOR DELETE FROM posts",
                "SELECT 1; DELETE FROM posts",
                "{call archive(?)}",
                "selection"
            })
    void allElseMayBe(String sql) {
        assertThat(Statements.mayWrite(sql)).isTrue();
    }
}
