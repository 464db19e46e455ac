package io.bloomgate.daemon.source.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads the clauses of an ALTER TABLE, in MySQL's and MariaDB's grammars. Its patterns match a clause's
 * {@linkplain SqlTokens#outline outline}. One clause that it does not know makes the whole statement unknown.
 */
final class AlterClauses {
    private static final String OPTION = "(COMMENT|AUTO_INCREMENT|ROW_FORMAT|KEY_BLOCK_SIZE|STATS_\\w+|ALGORITHM|LOCK"
            + "|COMPRESSION|ENCRYPTION|ENCRYPTED|PAGE_COMPRESSED|(DEFAULT )?(CHARSET|CHARACTER SET|COLLATE))( =)? \\S+"
            + "|ENGINE( =)? INNODB";

    /** It follows the last clause with no comma, and moves rows only within the table. */
    private static final String PARTITIONING = "(PARTITION BY .*|REMOVE PARTITIONING)";

    private static final String CONSTRAINT = "(CONSTRAINT (IF NOT EXISTS )?(\\S+ )?)?";

    private static final Pattern CHANGES_NO_VALUE = Pattern.compile(String.join(
            "|",
            "((" + OPTION + ")( (" + OPTION + "))*|FORCE|(ENABLE|DISABLE) KEYS|WITH(OUT)? VALIDATION)( " + PARTITIONING
                    + ")?",
            PARTITIONING,
            "ADD " + CONSTRAINT + "(INDEX|KEY|UNIQUE|FULLTEXT|SPATIAL|CHECK|FOREIGN) .*",
            "(DROP|RENAME) (INDEX|KEY) .*",
            "DROP CHECK .*",
            // A column's default or visibility, or an index's.
            "ALTER .*"));

    // These take the rest of the statement, commas and all.
    private static final Pattern KEEPS_ROWS =
            Pattern.compile("(ADD|COALESCE|REORGANIZE|REBUILD|ANALYZE|OPTIMIZE|CHECK) PARTITION( .*)?");
    private static final Pattern DROPS_ROWS = Pattern.compile("(DROP|TRUNCATE) PARTITION .*");

    private static final Pattern ADDS_PRIMARY_KEY = Pattern.compile("ADD " + CONSTRAINT + "PRIMARY KEY .*");
    private static final Pattern DROPS_CONSTRAINT = Pattern.compile("DROP (FOREIGN KEY|CONSTRAINT) .*");

    /** Versioning, periods, and a column that is named with its table. */
    private static final Pattern NOT_A_PLAIN_COLUMN = Pattern.compile(
            ".*SYSTEM VERSIONING.*|\\S+ PERIOD (IF (NOT )?EXISTS )?FOR .*|(?!.* REFERENCES ).* \\. \\D.*");

    private static final Set<String> BEFORE_COLUMN = Set.of("COLUMN", "IF", "NOT", "EXISTS");

    private final SqlTokens tokens;
    private final List<String> removed = new ArrayList<>();
    private final List<String> added = new ArrayList<>();
    private final List<String> restated = new ArrayList<>();
    private boolean movesColumns;
    private boolean deletesRows;
    private boolean dropsConstraint;

    private AlterClauses(SqlTokens tokens) {
        this.tokens = tokens;
    }

    /**
     * Of the clauses that begin here. {@code ignores}: it is an ALTER IGNORE, which deletes the rows that do not fit.
     */
    static Optional<Alteration> read(SqlTokens tokens, int from, boolean ignores) {
        AlterClauses clauses = new AlterClauses(tokens);
        int waitWords =
                tokens.keyword(from).equals("WAIT") ? 2 : tokens.keyword(from).equals("NOWAIT") ? 1 : 0;
        if (!clauses.readAll(from + waitWords)) {
            return Optional.empty();
        }
        String words = tokens.words(from);
        return Optional.of(new Alteration(
                clauses.removed,
                clauses.added,
                clauses.restated,
                clauses.movesColumns,
                clauses.deletesRows || ignores,
                clauses.dropsConstraint,
                words.matches("(?s).* ON (DELETE|UPDATE) (CASCADE|SET).*"),
                words.contains(" ON UPDATE CASCADE")));
    }

    private boolean readAll(int from) {
        for (int start = from; start < tokens.size(); ) {
            int end = tokens.endOfClause(start, tokens.size());
            String outline = tokens.outline(start, end);
            if (KEEPS_ROWS.matcher(outline).matches()
                    || DROPS_ROWS.matcher(outline).matches()) {
                // A row that is in no list any more is lost.
                deletesRows = DROPS_ROWS.matcher(outline).matches()
                        || (outline.startsWith("REORGANIZE")
                                && tokens.words(start).contains("VALUES IN"));
                return true;
            }
            if (!readClause(start, end, outline)) {
                return false;
            }
            start = end + 1;
        }
        return true;
    }

    private boolean readClause(int start, int end, String outline) {
        if (DROPS_CONSTRAINT.matcher(outline).matches()) {
            dropsConstraint = true;
        } else if (ADDS_PRIMARY_KEY.matcher(outline).matches()) {
            // Its columns become NOT NULL, and a hidden key may go.
            restated.addAll(firstNamesIn(tokens.find(start, Set.of("("))));
            movesColumns = true;
        } else if (outline.startsWith("DROP PRIMARY KEY")) {
            movesColumns = true;
        } else if (!CHANGES_NO_VALUE.matcher(outline).matches()) {
            movesColumns |= tokens.find(start, Set.of("FIRST", "AFTER")) < end;
            return !NOT_A_PLAIN_COLUMN.matcher(outline).matches() && readColumnClause(start);
        }
        return true;
    }

    private boolean readColumnClause(int start) {
        int name = tokens.skip(start + 1, BEFORE_COLUMN);
        String verb = tokens.keyword(start);
        if (verb.equals("ADD")) {
            added.addAll(tokens.keyword(name).equals("(") ? firstNamesIn(name) : List.of(tokens.text(name)));
        } else if (verb.equals("DROP")) {
            removed.add(tokens.text(name));
            movesColumns = true;
        } else if (verb.equals("MODIFY")) {
            restated.add(tokens.text(name));
        } else if (verb.equals("CHANGE") && tokens.text(name).equalsIgnoreCase(tokens.text(name + 1))) {
            restated.add(tokens.text(name));
        } else if (verb.equals("CHANGE")
                || (verb.equals("RENAME") && tokens.keyword(start + 1).equals("COLUMN"))) {
            removed.add(tokens.text(name));
            added.add(tokens.text(name + (verb.equals("CHANGE") ? 1 : 2)));
        } else {
            return false;
        }
        return true;
    }

    /** The first word of each item of the list that opens here. */
    private List<String> firstNamesIn(int open) {
        List<String> names = new ArrayList<>();
        int close = tokens.afterGroup(open) - 1;
        for (int item = open + 1; item < close; item = tokens.endOfClause(item, close) + 1) {
            names.add(tokens.text(item));
        }
        return names;
    }
}
