package io.bloomgate.daemon.source.sql;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.bloomgate.daemon.config.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Joins the clauses of ALTER TABLE as MySQL's and MariaDB's grammars allow. A tilde stands for a space in a string. */
class AlterGrammarTest {
    private static final TableName POSTS = new TableName("blog", "posts");
    private static final int STATEMENTS = 5_000;

    private static final List<String> HARMLESS_CLAUSES = List.of(
            "ADD INDEX i ( a , b ( 9 ) DESC )",
            "ADD KEY ( a ) USING BTREE COMMENT 'x~,~DROP~id' KEY_BLOCK_SIZE = 8",
            "ADD INDEX IF NOT EXISTS `rename` USING BTREE ( a ) NOT IGNORED",
            "ADD INDEX ( ( a + 1 ) ) INVISIBLE",
            "DROP KEY `table`",
            "DROP INDEX IF EXISTS i",
            "ADD c INT FIRST",
            "ADD `index` INT",
            "ADD ( c INT , KEY ( c ) )",
            "ADD UNIQUE KEY ( a )",
            "ADD CONSTRAINT f FOREIGN KEY ( a ) REFERENCES authors ( id ) ON DELETE CASCADE",
            "DROP PRIMARY KEY",
            "DROP FOREIGN KEY f",
            "ALTER COLUMN id SET DEFAULT ( 1 )",
            "DISABLE KEYS",
            "ALGORITHM = INPLACE",
            "LOCK NONE");
    private static final List<String> CHANGING_CLAUSES = List.of(
            "DROP `key`",
            "DROP comment",
            "CHANGE a comment INT",
            "RENAME COLUMN a TO c",
            "ADD SYSTEM VERSIONING",
            "ADD PERIOD FOR p ( s , e )",
            "MODIFY id INT COMMENT 'x' AFTER a",
            "RENAME TO archive",
            "CONVERT TO CHARACTER SET latin1");
    private static final List<String> HARMLESS_OPTIONS =
            List.of("COMMENT 'ENGINE'", "COMMENT = 'it''s'", "COMMENT \"a~--~b\"", "AUTO_INCREMENT = 7");
    private static final List<String> CHANGING_OPTIONS = List.of(
            "ENGINE = MyISAM", "ENGINE BLACKHOLE", "WITH SYSTEM VERSIONING", "SEQUENCE = 1", "UNION = ( a , b )");
    /** These follow the last clause with no comma. */
    private static final List<String> PARTITIONING = List.of(
            "REMOVE PARTITIONING",
            "PARTITION BY HASH ( id ) PARTITIONS 2",
            "PARTITION BY LIST ( id ) ( PARTITION p VALUES IN ( 1 , 2 ) )");
    /** These stand alone, or in MySQL after ALGORITHM and LOCK. */
    private static final List<String> COMMANDS = List.of(
            "IMPORT TABLESPACE",
            "DROP PARTITION p , q",
            "TRUNCATE PARTITION ALL",
            "IMPORT PARTITION p TABLESPACE",
            "EXCHANGE PARTITION p WITH TABLE staged",
            "CONVERT PARTITION p TO TABLE archive",
            "CONVERT TABLE staged TO PARTITION p VALUES LESS THAN ( 9 )");

    private static final List<String> NAMES = List.of("posts", "`posts`", "blog.posts", "`blog` . \"posts\"");
    private static final List<String> GAPS = List.of(
            " ",
            " ",
            " ",
            "\n",
            "\t",
            "/**/",
            " /* , DROP id ' */ ",
            " --\n",
            " -- it's\n",
            " # (\n",
            " /* 99999 KEY */ ");

    private final Random random = new Random(11);
    private boolean changes;

    @Test
    void keepsEveryValueOnlyIfEveryPartDoes() {
        int harmless = 0;
        for (int i = 0; i < STATEMENTS; i++) {
            changes = false;
            String sql = respell(alter());
            assertThat(StatementEffect.readings(List.of(sql), "blog", true))
                    .as(sql)
                    .singleElement()
                    .satisfies(reading -> {
                        if (reading instanceof StatementEffect.Alters alters) {
                            assertThat(alters.table()).as(sql).isEqualTo(POSTS);
                            assertThat(alters.alteration().mayChangeValues()
                                            || alters.alteration().deletesRows())
                                    .as(sql)
                                    .isEqualTo(changes);
                        } else {
                            assertThat(changes).as(sql).isTrue();
                            assertThat(((StatementEffect.Replaces) reading).tables())
                                    .as(sql)
                                    .contains(POSTS);
                        }
                    });
            harmless += changes ? 0 : 1;
        }
        assertThat(harmless).isBetween(STATEMENTS / 4, STATEMENTS * 3 / 4);
    }

    private String alter() {
        String head = maybe("SET STATEMENT lock_wait_timeout = 5 FOR ") + "ALTER " + maybe("ONLINE ")
                + (rarely() ? changing(List.of("IGNORE ")) : "") + "TABLE " + maybe("IF EXISTS ") + any(NAMES) + " "
                + maybe(any(List.of("WAIT 5 ", "NOWAIT ")));
        if (rarely()) {
            return head + maybe("ALGORITHM = DEFAULT , ") + changing(COMMANDS);
        }
        List<String> clauses = new ArrayList<>();
        do {
            clauses.add(inVersionComment(
                    random.nextBoolean() ? options() : rarely() ? changing(CHANGING_CLAUSES) : any(HARMLESS_CLAUSES)));
        } while (random.nextBoolean());
        return head + String.join(" , ", clauses) + (rarely() ? " " + inVersionComment(any(PARTITIONING)) : "");
    }

    private String options() {
        String option = rarely() ? changing(CHANGING_OPTIONS) : any(HARMLESS_OPTIONS);
        return random.nextBoolean() ? option : option + " " + options();
    }

    /** No comment goes inside another. */
    private String inVersionComment(String code) {
        return rarely() ? ("/*!50100 " + code + " */").replace(' ', '~') : code;
    }

    private String respell(String sql) {
        return Splitter.on(' ')
                .splitToStream(sql)
                .map(word -> (random.nextBoolean() ? word : word.toLowerCase(Locale.ROOT)) + any(GAPS))
                .collect(Collectors.joining())
                .replace('~', ' ');
    }

    private String changing(List<String> parts) {
        changes = true;
        return any(parts);
    }

    private String any(List<String> parts) {
        return parts.get(random.nextInt(parts.size()));
    }

    private String maybe(String part) {
        return rarely() ? part : "";
    }

    private boolean rarely() {
        return random.nextInt(8) == 0;
    }
}
