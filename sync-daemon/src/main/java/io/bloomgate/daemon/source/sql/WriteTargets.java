package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.HashSet;
import java.util.Set;

/** Finds the tables that a statement-form write names as its targets. */
final class WriteTargets {
    static final Set<String> MODIFIERS =
            Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM");

    private static final Set<String> BEFORE_TABLE =
            Set.of("UPDATE", "FROM", "USING", "JOIN", "STRAIGHT_JOIN", ",", "(");

    private WriteTargets() {}

    /** Of a join, all its tables and perhaps other names. Empty if they are not known. */
    static Set<TableName> of(SqlTokens tokens) {
        return switch (tokens.keyword(0)) {
            case "INSERT", "REPLACE" -> Set.of(tokens.table(tokens.skip(1, MODIFIERS)));
            case "LOAD" -> Set.of(tokens.table(tokens.find(1, Set.of("TABLE")) + 1));
            case "UPDATE" -> tablesUpTo(tokens, 0, Set.of("SET"));
            case "DELETE" -> tablesUpTo(tokens, tokens.find(1, Set.of("FROM")), Set.of("WHERE", "ORDER", "LIMIT"));
            default -> Set.of();
        };
    }

    private static Set<TableName> tablesUpTo(SqlTokens tokens, int from, Set<String> ends) {
        int end = from;
        while (end < tokens.size() && !ends.contains(tokens.keyword(end))) {
            end = tokens.afterGroup(end);
        }
        Set<TableName> tables = new HashSet<>();
        for (int at = from; at < end; at++) {
            int name = tokens.skip(at + 1, MODIFIERS);
            if (BEFORE_TABLE.contains(tokens.keyword(at))
                    && !tokens.keyword(name).equals("(")) {
                tables.add(tokens.table(name));
            }
        }
        return tables;
    }
}
