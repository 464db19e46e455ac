package io.bloomgate.daemon.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.sql.StatementEffect;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Statements from sessions whose character set is not UTF-8. */
class QueryTest {
    private static final int GBK = 28;

    /** In Shift JIS, 表 ends with the byte of a backslash. In GBK, 乣 ends with that of a backtick. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            8    | ISO-8859-1 | ALTER TABLE posts\u00a0DROP id
            1032 | ISO-8859-1 | ALTER TABLE posts\u00a0DROP id
            13   | Shift_JIS  | ALTER TABLE posts COMMENT 'it\\'s 表', DROP id, COMMENT '表 it\\'s'
            28   | GBK        | ALTER TABLE posts DROP KEY `乣`, DROP id, DROP KEY `乣`
            """)
    void theCharacterSetHidesNoClause(int collation, String charset, String sql) throws IOException {
        assertThat(effectsOf(collation, sql.getBytes(Charset.forName(charset))))
                .anyMatch(effect -> effect instanceof StatementEffect.Alters alters
                        && alters.table().table().equals("posts")
                        && alters.alteration().removedColumns().contains("id"));
    }

    @Test
    void aStatementThatTheServerWroteInUtf8CostsNoOtherTable() throws IOException {
        assertThat(effectsOf(GBK, "DROP TABLE `表`".getBytes(UTF_8)))
                .containsExactly(new StatementEffect.Drops(Set.of(new TableName("", "表"))));
    }

    private static Set<StatementEffect> effectsOf(int collation, byte[] sql) throws IOException {
        byte[] variablesAndNoSchema = {7, 0, 4, (byte) collation, (byte) (collation >> 8), 0, 0, 0, 0, 0};
        Query query = Query.read(EventInput.of(Bytes.concat(new byte[11], variablesAndNoSchema, sql)), 0, false);
        return StatementEffect.readings(query.texts(), query.defaultSchema(), query.isWhole());
    }
}
