package io.bloomgate.daemon.source.sql;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.bloomgate.daemon.config.TableName;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A statement that is known to change a table's keys, in one of the many spellings that mean the same to a server.
 *
 * <p>Each input byte makes one choice: first the server, its SQL mode, the names and a template, then the spelling of
 * each token and of the gap before it. A zero, or the end of the input, chooses the plainest spelling.
 */
final class RewrittenStatement {
    /** What the statement does to the table. */
    enum Harm {
        REPLACES_TABLE,
        CHANGES_KEY_COLUMN,
        MOVES_COLUMNS,
        DELETES_ROWS,
        WRITES_ROWS
    }

    private enum Mode {
        DEFAULT,
        ANSI_QUOTES,
        NO_BACKSLASH_ESCAPES,
        MSSQL
    }

    /**
     * Each line has a harm, the servers that accept it, and its tokens. $TABLE, $SCHEMA and $KEY are names, $TEXT and
     * $NUMBER are literals, and $BEFORE and $AFTER are any number of harmless clauses.
     */
    private static final List<String> TEMPLATES = """
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE DROP $KEY $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE MODIFY COLUMN $KEY TINYINT COMMENT $TEXT $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE CHANGE a $KEY INT $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE CHANGE COLUMN $KEY old INT $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE RENAME COLUMN a TO $KEY $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE ADD $KEY INT REFERENCES authors ( id ) $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE ADD ( c INT , $KEY INT ) $AFTER
            CHANGES_KEY_COLUMN both ALTER TABLE $TABLE $BEFORE ADD CONSTRAINT PRIMARY KEY ( a , $KEY ) $AFTER
            CHANGES_KEY_COLUMN mariadb ALTER ONLINE TABLE IF EXISTS $TABLE WAIT 5 $BEFORE DROP IF EXISTS $KEY $AFTER
            CHANGES_KEY_COLUMN mariadb ALTER TABLE $TABLE $BEFORE DROP $TABLE.$KEY $AFTER
            CHANGES_KEY_COLUMN mariadb ALTER TABLE $TABLE $BEFORE ADD $TABLE.$KEY INT REFERENCES authors ( id ) $AFTER
            CHANGES_KEY_COLUMN mariadb ALTER TABLE $TABLE $BEFORE ADD ( c INT , $TABLE.$KEY INT ) $AFTER
            MOVES_COLUMNS both ALTER TABLE $TABLE $BEFORE ADD c DOUBLE DEFAULT $NUMBER FIRST $AFTER
            MOVES_COLUMNS both ALTER TABLE $TABLE $BEFORE MODIFY a DOUBLE DEFAULT $NUMBER AFTER $KEY $AFTER
            MOVES_COLUMNS both ALTER TABLE $TABLE $BEFORE ADD $KEY INT FIRST $AFTER
            DELETES_ROWS both TRUNCATE $TABLE
            DELETES_ROWS both TRUNCATE TABLE $TABLE
            DELETES_ROWS both ALTER TABLE $TABLE DROP PARTITION p , q
            DELETES_ROWS both ALTER TABLE $TABLE TRUNCATE PARTITION ALL
            DELETES_ROWS mariadb ALTER IGNORE TABLE $TABLE $BEFORE ADD UNIQUE ( a ) $AFTER
            REPLACES_TABLE both RENAME TABLE a TO b , copy TO $TABLE
            REPLACES_TABLE both RENAME TABLES $TABLE TO old
            REPLACES_TABLE both ALTER TABLE copy $BEFORE RENAME $TABLE $AFTER
            REPLACES_TABLE both ALTER TABLE copy $BEFORE RENAME AS $TABLE $AFTER
            REPLACES_TABLE both ALTER TABLE archive EXCHANGE PARTITION p WITH TABLE $TABLE
            REPLACES_TABLE both ALTER TABLE $TABLE $BEFORE CONVERT TO CHARACTER SET latin1 $AFTER
            REPLACES_TABLE both ALTER TABLE $TABLE $BEFORE COMMENT $TEXT ENGINE = BLACKHOLE $AFTER
            REPLACES_TABLE both ALTER TABLE $TABLE IMPORT TABLESPACE
            REPLACES_TABLE both DROP TABLE IF EXISTS a , $TABLE CASCADE
            REPLACES_TABLE both DROP DATABASE IF EXISTS $SCHEMA
            REPLACES_TABLE both REPAIR TABLES $TABLE
            REPLACES_TABLE mariadb CREATE OR REPLACE TABLE $TABLE ( $KEY INT COMMENT $TEXT )
            REPLACES_TABLE mariadb CREATE OR REPLACE TABLE $TABLE AS SELECT $TEXT a , 1 $KEY
            WRITES_ROWS both CREATE TABLE $TABLE COMMENT $TEXT AS SELECT 1 $KEY
            WRITES_ROWS both INSERT LOW_PRIORITY IGNORE INTO $TABLE VALUES ( $NUMBER , $TEXT )
            WRITES_ROWS both REPLACE $TABLE SET $KEY = $TEXT
            WRITES_ROWS both UPDATE IGNORE $TABLE t SET $KEY = $NUMBER
            WRITES_ROWS both UPDATE mysql.db , $TABLE t SET t.a = $TEXT
            WRITES_ROWS both UPDATE logs JOIN a ON a.set = $NUMBER JOIN $TABLE t SET t.a = 1
            WRITES_ROWS both UPDATE logs JOIN a ON a.b = @set JOIN ( $TABLE t ) SET t.a = 1
            WRITES_ROWS both DELETE QUICK FROM $TABLE WHERE $KEY = $TEXT
            WRITES_ROWS both DELETE t FROM logs USE INDEX FOR ORDER BY ( i ) JOIN $TABLE t
            WRITES_ROWS both DELETE FROM t USING logs , $TABLE t WHERE t.a = $TEXT
            WRITES_ROWS both LOAD DATA LOCAL INFILE $TEXT INTO TABLE $TABLE
            """.lines().toList();

    private static final List<String> HARMLESS_CLAUSES = List.of(
            "COMMENT $TEXT",
            "ADD INDEX ( a ) COMMENT $TEXT",
            "ALTER a SET DEFAULT $TEXT",
            "ALTER a SET DEFAULT ( 2 * $NUMBER )",
            "ADD CHECK ( a * 2 <> $TEXT )",
            "DROP KEY i",
            "ALGORITHM = COPY");
    private static final List<String> MISLEADING_TEXT = List.of(
            "'",
            "\"",
            "`",
            "\\",
            "/*",
            "*/",
            "/*!",
            "/*M!",
            "-- ",
            "#",
            "\n",
            "(",
            ")",
            "[",
            "]",
            ",",
            ";",
            " USER ",
            " TEMPORARY ",
            " FOR ",
            " SET ");

    final boolean isMariaDb;
    final TableName table;
    final String key;
    final Harm harm;
    final String defaultSchema;

    /** False if {@link #sql} is only the statement's start. */
    final boolean isWhole;

    final String sql;

    private final ByteBuffer choices;
    private final Mode mode;
    private final StringBuilder text = new StringBuilder();
    private String lastToken = "(";
    private boolean isInVersionComment;

    RewrittenStatement(byte[] input) {
        choices = ByteBuffer.wrap(input);
        List<String> template = Splitter.on(' ').limit(3).splitToList(any(TEMPLATES));
        harm = Harm.valueOf(template.get(0));
        isMariaDb = choose(2) == 1 || template.get(1).equals("mariadb");
        mode = List.of(Mode.values()).get(choose(isMariaDb ? 4 : 3));
        table = new TableName(
                any(List.of("blog", "sequence", "tables", "b`\"]log")),
                any(List.of("posts", "2024_posts", "quick", "event", "pöst", "po`\"]sts", "/*M!posts\\")));
        key = any(List.of("id", "1d", "ındex", "comment", "i`\"]d"));
        defaultSchema = any(List.of(table.schema(), "other"));
        int cut = choose(4) == 1 ? choose(256) : 256;
        if (isMariaDb && choose(4) == 1) {
            write("SET STATEMENT lock_wait_timeout = ( 5 ) , default_master_connection = $TEXT FOR");
        }
        write(template.get(2));
        text.append(isInVersionComment ? " */" : "").append(any(List.of("", ";", " /* end */", " -- '")));
        isWhole = cut == 256;
        sql = text.substring(0, text.length() * cut / 256);
    }

    String sqlMode() {
        return mode == Mode.DEFAULT ? "" : mode.name();
    }

    private void write(String tokens) {
        for (String token : Splitter.on(' ').split(tokens)) {
            switch (token) {
                case "$TABLE" -> writeTable();
                case "$SCHEMA" -> add(name(table.schema()));
                case "$KEY" -> add(name(key));
                case "$TABLE.$KEY" -> add(qualified(table.table(), key));
                case "$TEXT" -> add(string());
                case "$NUMBER" -> add(any(List.of("1", "1.", ".5", "1.5", "1e0", isMariaDb ? "\\N" : "2")));
                case "$BEFORE", "$AFTER" -> {
                    for (int left = choose(3); left > 0; left--) {
                        String clause = any(HARMLESS_CLAUSES);
                        write(token.equals("$BEFORE") ? clause + " ," : ", " + clause);
                    }
                }
                default -> add(token.matches("[A-Z_]+") && choose(2) == 1 ? Ascii.toLowerCase(token) : token);
            }
        }
    }

    private void writeTable() {
        int form = defaultSchema.equals(table.schema()) ? choose(isMariaDb ? 4 : 3) : 1 + choose(2);
        if (form == 1) {
            add(qualified(table.schema(), table.table()));
            return;
        }
        if (form == 2) {
            add(name(table.schema()));
            add(".");
        } else if (form == 3) {
            text.append(' ');
            add(".");
        }
        // After a lone dot, a digit would begin a number.
        add(form != 0 && startsWithDigit(table.table()) ? quoted(table.table()) : name(table.table()));
    }

    private String qualified(String first, String second) {
        String qualifier = name(first);
        return qualifier + "." + (startsWithDigit(second) && !qualifier.equals(first) ? quoted(second) : name(second));
    }

    private static boolean startsWithDigit(String name) {
        return Character.isDigit(name.charAt(0));
    }

    private String name(String name) {
        return name.matches("[\\w\\P{ASCII}]+") && choose(2) == 0 ? name : quoted(name);
    }

    private String quoted(String name) {
        int quotes = choose(mode == Mode.MSSQL ? 3 : mode == Mode.ANSI_QUOTES ? 2 : 1);
        String close = "`\"]".substring(quotes, quotes + 1);
        return "`\"[".charAt(quotes) + name.replace(close, close + close) + close;
    }

    private String string() {
        String quote = mode == Mode.ANSI_QUOTES || mode == Mode.MSSQL ? "'" : any(List.of("'", "\""));
        if (mode == Mode.NO_BACKSLASH_ESCAPES) {
            return quote + misleadingText().replace(quote, quote + quote) + quote;
        }
        return quote + misleadingText().replace("\\", "\\\\").replace(quote, any(List.of(quote, "\\")) + quote) + quote;
    }

    private String misleadingText() {
        StringBuilder misleading = new StringBuilder();
        for (int left = choose(5); left > 0; left--) {
            misleading.append(choose(4) == 3 ? Character.toString(1 + choose(255)) : any(MISLEADING_TEXT));
        }
        return misleading.toString();
    }

    private void add(String token) {
        boolean mayTouch = lastToken.matches("[(),=*.]|1\\.5?|\\.5|1e0|\\\\N") || token.matches("[(),=*.]");
        // Inside a version comment, a star and the slash of another comment would close it.
        text.append(isInVersionComment && lastToken.equals("*") ? " " : "");
        text.append(gap(mayTouch)).append(token);
        lastToken = token;
    }

    private String gap(boolean mayBeEmpty) {
        return switch (choose(12)) {
            case 1 -> any(List.of("\n", "\t", "\r\n", "\f", "\013"));
            case 2 -> blockComment(any(List.of(" ", " 99999 ", isMariaDb ? "M 999999 " : "M!")));
            case 3 ->
                any(List.of("#", "-- ", "--\t", "--\177")) + misleadingText().replace("\n", "") + "\n";
            case 4, 5 -> toggleVersionComment();
            case 6, 7 -> mayBeEmpty ? "" : " ";
            default -> " ";
        };
    }

    private String blockComment(String start) {
        return "/*" + start + misleadingText().replace("*/", "* /") + "*/";
    }

    private String toggleVersionComment() {
        isInVersionComment = !isInVersionComment;
        if (!isInVersionComment) {
            return "*/";
        }
        return any(isMariaDb ? List.of("/*!", "/*!100100 ", "/*M!", "/*M!100100 ") : List.of("/*!", "/*!80000 "));
    }

    private String any(List<String> options) {
        return options.get(choose(options.size()));
    }

    private int choose(int options) {
        return choices.hasRemaining() ? Byte.toUnsignedInt(choices.get()) % options : 0;
    }
}
