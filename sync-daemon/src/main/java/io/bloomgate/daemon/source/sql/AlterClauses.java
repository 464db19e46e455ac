package io.bloomgate.daemon.source.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Reads the clauses of an ALTER TABLE, in MySQL's and MariaDB's grammars.
 *
 * <p>The statement is split at its commas, and the {@linkplain SqlTokens#outline outline} of each clause is matched
 * against the forms that are known. If one clause matches none, the whole statement counts as not understood, and the
 * caller assumes the worst.
 */
final class AlterClauses {
    private static final String OPTION = "(COMMENT|AUTO_INCREMENT|ROW_FORMAT|KEY_BLOCK_SIZE|STATS_\\w+|ALGORITHM|LOCK"
            + "|COMPRESSION|ENCRYPTION|ENCRYPTED|PAGE_COMPRESSED|(DEFAULT )?(CHARSET|CHARACTER SET|COLLATE))( =)? \\S+"
            + "|ENGINE( =)? INNODB";

    /** Partitioning follows the last clause with no comma. It only moves rows within the table. */
    private static final String PARTITIONING = "(PARTITION BY .*|REMOVE PARTITIONING)";

    private static final String CONSTRAINT = "(CONSTRAINT (IF NOT EXISTS )?(\\S+ )?)?";

    private static final Pattern CHANGES_NO_VALUE = pattern(String.join(
            "|",
            "((" + OPTION + ")( (" + OPTION + "))*+|FORCE|(ENABLE|DISABLE) KEYS|WITH(OUT)? VALIDATION)( " + PARTITIONING
                    + ")?",
            PARTITIONING,
            "ADD " + CONSTRAINT + "(INDEX|KEY|UNIQUE|FULLTEXT|SPATIAL|CHECK|FOREIGN) .*",
            "(DROP|RENAME) (INDEX|KEY) .*",
            "DROP CHECK .*",
            // A column's default or visibility, or an index's.
            "ALTER .*"));

    // A command on partitions takes the rest of the statement, with its commas.
    private static final Pattern KEEPS_ROWS =
            pattern("(ADD|COALESCE|REORGANIZE|REBUILD|ANALYZE|OPTIMIZE|CHECK) PARTITION( .*)?");
    private static final Pattern DROPS_ROWS = pattern("(DROP|TRUNCATE) PARTITION .*");

    private static final Pattern ADDS_PRIMARY_KEY = pattern("ADD " + CONSTRAINT + "PRIMARY KEY .*");
    private static final Pattern DROPS_CONSTRAINT = pattern("DROP (FOREIGN KEY|CONSTRAINT) .*");

    /** These clauses begin as if they added or dropped a column, but do more. */
    private static final Pattern VERSIONING_OR_PERIOD =
            pattern(".*SYSTEM VERSIONING.*|\\S+ PERIOD (IF (NOT )?EXISTS )?FOR .*");

    private static final Set<String> BEFORE_COLUMN = Set.of("COLUMN", "IF", "NOT", "EXISTS");

    private final SqlTokens tokens;
    private final List<String> removed = new ArrayList<>();
    private final List<String> added = new ArrayList<>();
    private final List<String> restated = new ArrayList<>();
    private boolean movesColumns;
    private boolean deletesRows;
    private boolean dropsConstraint;

    /** MariaDB lets a column be named with its table, which this class does not follow. */
    private boolean hasQualifiedColumn;

    private AlterClauses(SqlTokens tokens) {
        this.tokens = tokens;
    }

    /** Without DOTALL, a dot would not match the line separators that Unicode has, which a name may contain. */
    private static Pattern pattern(String regex) {
        return Pattern.compile(regex, Pattern.DOTALL);
    }

    /**
     * Reads the clauses that begin at {@code from}. The result is empty if one of them is not understood.
     *
     * @param ignores true for ALTER IGNORE, which deletes the rows that do not fit the new definition
     */
    static Optional<Alteration> read(SqlTokens tokens, int from, boolean ignores) {
        AlterClauses clauses = new AlterClauses(tokens);
        int waitWords =
                tokens.keyword(from).equals("WAIT") ? 2 : tokens.keyword(from).equals("NOWAIT") ? 1 : 0;
        if (!clauses.readAll(from + waitWords) || clauses.hasQualifiedColumn) {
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
                // Reorganising LIST partitions drops the rows whose values are no longer listed.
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
            // The key's columns become NOT NULL, and a hidden primary key may be dropped.
            restated.addAll(firstNamesIn(tokens.find(start, Set.of("("))));
            movesColumns = true;
        } else if (outline.startsWith("DROP PRIMARY KEY")) {
            movesColumns = true;
        } else if (!CHANGES_NO_VALUE.matcher(outline).matches()) {
            movesColumns |= tokens.findOutsideParentheses(start, end, Set.of("FIRST", "AFTER")) < end;
            return !VERSIONING_OR_PERIOD.matcher(outline).matches() && readColumnClause(start);
        }
        return true;
    }

    private boolean readColumnClause(int start) {
        int name = tokens.skip(start + 1, BEFORE_COLUMN);
        String verb = tokens.keyword(start);
        if (verb.equals("ADD")) {
            added.addAll(tokens.keyword(name).equals("(") ? firstNamesIn(name) : List.of(column(name)));
        } else if (verb.equals("DROP")) {
            removed.add(column(name));
            movesColumns = true;
        } else if (verb.equals("MODIFY")) {
            restated.add(column(name));
        } else if (verb.equals("CHANGE") && column(name).equalsIgnoreCase(column(name + 1))) {
            restated.add(column(name));
        } else if (verb.equals("CHANGE")
                || (verb.equals("RENAME") && tokens.keyword(start + 1).equals("COLUMN"))) {
            removed.add(column(name));
            added.add(column(name + (verb.equals("CHANGE") ? 1 : 2)));
        } else {
            return false;
        }
        return true;
    }

    /** Returns the first word of each item in the parenthesised list that opens at this index. */
    private List<String> firstNamesIn(int open) {
        List<String> names = new ArrayList<>();
        int close = tokens.afterGroup(open) - 1;
        for (int item = open + 1; item < close; item = tokens.endOfClause(item, close) + 1) {
            names.add(column(item));
        }
        return names;
    }

    private String column(int at) {
        hasQualifiedColumn |= tokens.afterTable(at) > at + 1;
        return tokens.text(at);
    }
}
