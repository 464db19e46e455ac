package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.HashSet;
import java.util.Set;

/** Finds the tables that a statement-form write names as its targets. */
final class WriteTargets {
    static final Set<String> MODIFIERS = Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO");

    private static final Set<String> BEFORE_TABLE = Set.of("FROM", "USING", "JOIN", "STRAIGHT_JOIN", "OJ", ",", "(");

    private WriteTargets() {}

    /**
     * Returns the targets. For a join, that is all of its tables and perhaps some other names. The set is empty if the
     * targets are not known, as when the text was cut off before their end.
     */
    static Set<TableName> of(SqlTokens tokens) {
        int start = start(tokens);
        int first = tokens.skip(start + 1, MODIFIERS);
        int end =
                switch (tokens.keyword(0)) {
                    case "INSERT", "REPLACE", "LOAD" -> tokens.afterTable(first);
                    case "UPDATE" -> tokens.findOutsideParentheses(first, tokens.size(), Set.of("SET"));
                    case "DELETE" -> endOfDeletedTables(tokens, first);
                    default -> -1;
                };
        if (end < 0 || (end >= tokens.size() && !tokens.isWhole())) {
            return Set.of();
        }
        Set<TableName> tables = new HashSet<>();
        for (int at = first; at < end; at++) {
            if ((at == first || BEFORE_TABLE.contains(tokens.keyword(at - 1)))
                    && !tokens.keyword(at).equals("(")) {
                tables.add(tokens.table(at));
            }
        }
        return tables;
    }

    /** Returns the index of the keyword that the tables follow. */
    static int start(SqlTokens tokens) {
        return switch (tokens.keyword(0)) {
            case "LOAD" -> tokens.find(1, Set.of("TABLE"));
            case "DELETE" -> tokens.find(1, Set.of("FROM"));
            default -> 0;
        };
    }

    private static int endOfDeletedTables(SqlTokens tokens, int first) {
        int end = first - 1;
        do {
            end = tokens.findOutsideParentheses(end + 1, tokens.size(), Set.of("WHERE", "ORDER", "LIMIT"));
            // FOR ORDER BY is part of an index hint, and more tables may follow it.
        } while (tokens.keyword(end - 1).equals("FOR"));
        return end;
    }
}
