package io.bloomgate.sdk.internal.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Question;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatementShapeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT a FROM t1 WHERE id = 42                   | SELECT a FROM t1 WHERE id = ?
            SELECT 'secret', "secret", 'it''s', N'x', x'AB'  | SELECT ?, ?, ?, ?, ?
            SELECT 1.5, 1e-3, 0xFF, 2fa, p1_0.id, -7         | SELECT ?, ?, ?, 2fa, p1_0.id, -?
            SELECT `it's 1?` FROM `2024`                     | SELECT `it's 1?` FROM `2024`
            SELECT/* user 'ann' ? */a                        | SELECT a
            SELECT '/* text */', '-- text', '?' FROM t       | SELECT ?, ?, ? FROM t
            SELECT a FROM t WHERE id in ( 1, ?,'3' )         | SELECT a FROM t WHERE id IN (?)
            SELECT a FROM t JOIN (?, ?) WHERE b LIKE 'x\\_y' | SELECT a FROM t JOIN (?, ?) WHERE b LIKE ?
            SELECT $a, b$1 FROM t                            | SELECT $a, b$1 FROM t
            """)
    void holdsNoLiteralAndNoComment(String sql, String shape) {
        assertThat(StatementShape.of(sql).orElseThrow().text()).isEqualTo(shape);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT 'secret",
                "SELECT a /* secret",
                "SELECT a /*!50000 FROM hidden */",
                "SELECT 'a\\', secret FROM t -- '"
            })
    void aStatementWithNoCertainReadingHasNone(String sql) {
        assertThat(StatementShape.of(sql)).isEmpty();
    }

    @Test
    void onlyTheShapesLengthIsLimited() {
        String many = "x".repeat(Question.MAX_SHAPE_CHARS);
        assertThat(StatementShape.of("SELECT '" + many + "' IN (" + "1, ".repeat(50_000) + "2)"))
                .isPresent();
        assertThat(StatementShape.of("SELECT " + many)).isEmpty();
    }
}
