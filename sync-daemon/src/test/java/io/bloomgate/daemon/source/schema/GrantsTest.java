package io.bloomgate.daemon.source.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.daemon.config.TablePattern;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrantsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SELECT, REPLICATION SLAVE ON *.* | *      | true
            ALL PRIVILEGES ON `s%`.*         | shop*  | true
            SELECT ON `db\\_%`.*             | db_*   | true
            SELECT ON `db_%`.*               | db-*_a | true
            SELECT ON `a``%`.*               | a`*    | true
            SELECT ON `db\\_%`.*             | db-*   | false
            SELECT ON `s_%`.*                | s*     | false
            SELECT ON `s\\%`.*               | s*     | false
            SELECT ON `s*`.*                 | s*     | false
            SELECT ON `s1`.*                 | s*     | false
            SELECT ON `s%a`.*                | s*     | false
            SELECT ON `S%`.*                 | s*     | false
            SELECT ON `s%`.`posts`           | s*     | false
            INSERT, SHOW VIEW ON *.*         | s*     | false
            """)
    void aGrantCoversAWildcardOnlyIfItIsOnEveryMatch(String grant, String wildcard, boolean covers) {
        Grants grants = new Grants(List.of("GRANT " + grant + " TO `u`@`%`"), false);
        assertThat(grants.cover(wild(wildcard))).isEqualTo(covers);
    }

    @Test
    void letterCaseCountsOnlyWhereTheServerMindsIt() {
        assertThat(new Grants(List.of("GRANT SELECT ON `s%`.* TO `u`@`%`"), true).cover(wild("S*")))
                .isTrue();
    }

    @Test
    void listsPartialRevokesOfSelect() {
        List<String> lines = List.of(
                "GRANT SELECT, INSERT ON *.* TO `u`@`%`",
                "REVOKE SELECT, INSERT ON `s_2`.* FROM `u`@`%`", "REVOKE INSERT ON `s_3`.* FROM `u`@`%`");
        assertThat(new Grants(lines, false).revoked()).containsExactly("s_2");
    }

    @Test
    void theNarrowestGrantEscapesWhatTheWildcardMeansLiterally() {
        assertThat(Grants.narrowest(wild("db_*_100%"))).isEqualTo("db\\_%\\_100\\%");
    }

    private static TablePattern.Name wild(String text) {
        return new TablePattern.Name(text, true);
    }
}
