package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.sql.SqlTokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The words of some SQL that may name a table or a routine. No grammar is involved, so no clause can be overlooked.
 *
 * @param tables once for each word
 */
record Words(List<TableName> tables, List<Call> calls) {
    private static final Set<String> BEFORE_A_TABLE = Set.of("FROM", "JOIN", "STRAIGHT_JOIN", ",", "(");

    /** After these, a name and a parenthesis are a type, a list of columns, or a clause such as {@code AGAINST}. */
    private static final Set<String> NEVER_BEFORE_A_CALL = Set.of(")", "?", "'", "AS", "INTO");

    /** @param mayBeBuiltIn false for a procedure, and for a name with a schema */
    record Call(TableName name, boolean mayBeBuiltIn, boolean isQuoted) {}

    /** One for each way in which a server may read the text. */
    static List<Words> of(String sql, String schema) {
        return SqlTokens.readings(List.of(sql), schema, true).stream()
                .map(tokens -> of(tokens, schema))
                .toList();
    }

    private static Words of(SqlTokens tokens, String schema) {
        if (!tokens.isWhole()) {
            throw new Untraceable("It is too long, or has a quote that is not closed.");
        }
        Words words = new Words(new ArrayList<>(), new ArrayList<>());
        for (int at = 0; at < tokens.size(); at++) {
            String next = tokens.keyword(at + 1);
            if (tokens.keyword(at).equals("EXECUTE")) {
                throw new Untraceable("It runs dynamic SQL.");
            }
            if (tokens.keyword(at).equals("?") && (next.equals("(") || next.equals("."))) {
                throw new Untraceable("It has a name in double quotes.");
            }
            if (isName(tokens, at) && !next.equals(".") && !next.equals("BY")) {
                words.add(tokens, at, schema);
            }
        }
        return words;
    }

    private void add(SqlTokens tokens, int at, String schema) {
        // MariaDB reads ".posts" as a table of the default schema.
        boolean isQualified =
                at > 1 && tokens.keyword(at - 1).equals(".") && !BEFORE_A_TABLE.contains(tokens.keyword(at - 2));
        TableName name = new TableName(isQualified ? tokens.text(at - 2) : schema, tokens.text(at));
        String before = tokens.keyword(isQualified ? at - 3 : at - 1);
        if (!before.equals("AS") && !before.equals(".")) {
            tables.add(name);
        }
        if (before.equals("CALL")) {
            calls.add(new Call(name, false, false));
        } else if (!NEVER_BEFORE_A_CALL.contains(before) && isCalled(tokens, at)) {
            calls.add(new Call(name, !isQualified, tokens.keyword(at).isEmpty()));
        }
    }

    private static boolean isCalled(SqlTokens tokens, int at) {
        // MariaDB takes JSON_TABLE for a stored function, except in FROM.
        if (!tokens.keyword(at + 1).equals("(") || tokens.keyword(at).equals("JSON_TABLE")) {
            return false;
        }
        int after = tokens.afterGroup(at + 1);
        boolean isCommonTable =
                tokens.keyword(after).equals("AS") && tokens.keyword(after + 1).equals("(");
        return !isCommonTable;
    }

    private static boolean isName(SqlTokens tokens, int at) {
        String keyword = tokens.keyword(at);
        return keyword.isEmpty() || keyword.charAt(0) > 0x7F || keyword.matches("[\\w$].*");
    }
}
