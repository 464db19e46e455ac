package io.bloomgate.daemon.source.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import com.google.common.base.Splitter;
import io.bloomgate.daemon.source.binlog.Caps;
import io.bloomgate.daemon.source.binlog.DecodedBinlog;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.sql.RewrittenStatement.Harm;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.provider.MethodSource;

/** Fuzzes {@link StatementEffect}. src-docs/contribute/testing.md says how to run it for longer. */
class StatementFuzzTest {
    private static final long MAX_BYTES_PER_STATEMENT = 512 << 20;
    private static final int SEEDED_REWRITES = 10_000;

    /** No spelling of a statement hides what it does to the table. */
    @MethodSource("someChoices")
    @FuzzTest
    void anyRewrite(byte[] choices) {
        RewrittenStatement statement = new RewrittenStatement(choices);
        Set<StatementEffect> effects =
                StatementEffect.readings(List.of(statement.sql), statement.defaultSchema, statement.isWhole);

        if (effects.stream().noneMatch(effect -> reports(effect, statement))) {
            throw new AssertionError("%s of %s is missing from %s, under sql_mode='%s', for%s: %s"
                    .formatted(
                            statement.harm,
                            statement.table,
                            effects,
                            statement.sqlMode(),
                            statement.isWhole ? "" : " the start",
                            statement.sql));
        }
    }

    @Test
    void seededRewrites() {
        choices(SEEDED_REWRITES).forEach(this::anyRewrite);
    }

    /** No text makes the classifier throw, hang or give no answer. */
    @MethodSource("recordedStatements")
    @FuzzTest
    void anyText(byte[] text) throws Throwable {
        assertIsClassified(new String(text, UTF_8), true, MAX_BYTES_PER_STATEMENT);
        assertIsClassified(new String(text, UTF_8), false, MAX_BYTES_PER_STATEMENT);
    }

    /** The same for {@code start|middle|end}, with the middle repeated up to the longest text that is classified. */
    @MethodSource("repetitions")
    @FuzzTest
    void anyLongText(byte[] text) throws Throwable {
        List<String> parts = Splitter.on('|').splitToList(new String(text, UTF_8));
        if (parts.size() == 3 && !parts.get(1).isEmpty()) {
            // The shorter text stays under the limit on tokens, and so is read to its end.
            for (int length : List.of(Query.MAX_BYTES / 4, Query.MAX_BYTES)) {
                String middle = parts.get(1).repeat(length / parts.get(1).length());
                // Only time is capped. For each token, Jazzer's hooks allocate far more than the classifier does.
                assertIsClassified(parts.get(0) + middle + parts.get(2), true, Long.MAX_VALUE);
            }
        }
    }

    private static void assertIsClassified(String sql, boolean isWhole, long maxBytes) throws Throwable {
        assertThat(new Caps(maxBytes).run(() -> StatementEffect.readings(List.of(sql), "blog", isWhole)))
                .isNotEmpty();
    }

    /** DDL must be reported as DDL, since a write does not make the daemon inspect the table again. */
    private static boolean reports(StatementEffect effect, RewrittenStatement statement) {
        if (effect instanceof StatementEffect.Replaces replaces) {
            return replaces.tables().contains(statement.table);
        } else if (effect instanceof StatementEffect.Drops drops) {
            return drops.tables().contains(statement.table);
        } else if (effect instanceof StatementEffect.DropsSchema drops) {
            return drops.schema().equals(statement.table.schema());
        } else if (effect instanceof StatementEffect.Writes writes) {
            return statement.harm == Harm.WRITES_ROWS
                    && (writes.targets().contains(statement.table)
                            || (!statement.isWhole && writes.targets().isEmpty()));
        } else if (effect instanceof StatementEffect.Alters alters) {
            return alters.table().equals(statement.table) && reports(alters.alteration(), statement);
        }
        return effect instanceof StatementEffect.TooLong && !statement.isWhole;
    }

    private static boolean reports(Alteration alteration, RewrittenStatement statement) {
        return switch (statement.harm) {
            case CHANGES_KEY_COLUMN -> alteration.namedColumns().anyMatch(statement.key::equals);
            case MOVES_COLUMNS -> alteration.movesColumns();
            case DELETES_ROWS -> alteration.deletesRows();
            case REPLACES_TABLE, WRITES_ROWS -> false;
        };
    }

    static Stream<byte[]> someChoices() {
        return choices(10);
    }

    static Stream<byte[]> choices(int count) {
        Random random = new Random(1);
        return Stream.generate(() -> {
                    byte[] choices = new byte[256];
                    random.nextBytes(choices);
                    return choices;
                })
                .limit(count);
    }

    static Stream<byte[]> recordedStatements() throws Throwable {
        return DecodedBinlog.recordedStatements().map(sql -> sql.getBytes(UTF_8));
    }

    static Stream<byte[]> repetitions() {
        return Stream.of(
                        "ALTER TABLE posts |COMMENT 'a' |",
                        "ALTER TABLE posts |ADD a,|ADD b INT",
                        "ALTER TABLE posts ADD CHECK |(|",
                        "UPDATE checksums SET chunk_time = 1|, source_crc = 1| WHERE db = 'a' AND tbl = 'b'",
                        "UPDATE |FROM |",
                        "|SET STATEMENT a = 1 FOR |TRUNCATE posts",
                        "INSERT INTO posts VALUES (|'\\|",
                        "DROP TABLE |/* |",
                        "DROP TABLE |[|")
                .map(sql -> sql.getBytes(UTF_8));
    }
}
