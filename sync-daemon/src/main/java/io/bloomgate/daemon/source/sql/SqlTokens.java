package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.sql.SqlLexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * The tokens of one statement, with methods to search them. Tokens are addressed by index, and an index beyond the end
 * reads as an empty token, so a caller can look ahead without checking the size.
 */
public final class SqlTokens {
    private final List<Token> tokens;
    private final String defaultSchema;
    private final boolean isWhole;

    /**
     * Returns each way in which the server may have read the statement. The ways differ by the session's character set
     * and SQL mode, and by the kind of server.
     */
    public static List<SqlTokens> readings(List<String> texts, String defaultSchema, boolean isWhole) {
        List<SqlLexer.Result> all = texts.stream()
                .flatMap(sql -> SqlLexer.allFor(sql).stream().map(lexer -> lexer.read(sql, isWhole)))
                .toList();
        // The server ran the statement, so it found every quote and comment closed.
        boolean hasValid = isWhole && !all.stream().allMatch(SqlLexer.Result::isUnclosed);
        return all.stream()
                .filter(reading -> !hasValid || !reading.isUnclosed())
                .map(reading -> new SqlTokens(reading, defaultSchema))
                .toList();
    }

    private SqlTokens(SqlLexer.Result reading, String defaultSchema) {
        this.defaultSchema = defaultSchema;
        isWhole = reading.isWhole();
        tokens = new ArrayList<>(reading.tokens());
        while (keyword(size() - 1).equals(";")) {
            tokens.remove(size() - 1);
        }
        // MariaDB's prefix SET STATEMENT variable = value FOR does not change what the statement does.
        int start = 0;
        while (keyword(start).equals("SET") && keyword(start + 1).equals("STATEMENT")) {
            start = findOutsideParentheses(start, size(), Set.of("FOR")) + 1;
        }
        tokens.subList(0, Math.min(start, size())).clear();
    }

    /** False if these are only the statement's first tokens. */
    public boolean isWhole() {
        return isWhole;
    }

    public int size() {
        return tokens.size();
    }

    /** Returns the token in upper case, or the empty string if it is quoted or part of a qualified name. */
    public String keyword(int at) {
        return at >= 0 && at < size() ? tokens.get(at).keyword() : "";
    }

    public String text(int at) {
        return at < size() ? tokens.get(at).text() : "";
    }

    /** Returns the index of the first of these keywords at or after {@code from}, or else the size. */
    int find(int from, Set<String> keywords) {
        int at = from;
        while (at < size() && !keywords.contains(keyword(at))) {
            at++;
        }
        return at;
    }

    /** Returns the index of the first token at or after {@code from} that is none of these keywords. */
    int skip(int from, Set<String> keywords) {
        int at = from;
        while (keywords.contains(keyword(at))) {
            at++;
        }
        return at;
    }

    /** Joins the tokens with spaces, for a pattern to match. A quoted or qualified name shows as {@code ?}. */
    public String words(int from) {
        return tokens.stream().skip(from).map(SqlTokens::word).collect(Collectors.joining(" "));
    }

    /** Like {@link #words}, but each pair of parentheses and its content shows as {@code ()}. */
    String outline(int from, int to) {
        StringJoiner outline = new StringJoiner(" ");
        for (int at = from; at < to; at = afterGroup(at)) {
            outline.add(keyword(at).equals("(") ? "()" : word(tokens.get(at)));
        }
        return outline.toString();
    }

    private static String word(Token token) {
        return token.keyword().isEmpty() ? "?" : token.keyword();
    }

    /** Returns the index after this token or, if it opens a parenthesis, after the one that closes it. */
    public int afterGroup(int from) {
        int at = from;
        int depth = 0;
        do {
            depth += keyword(at).equals("(") ? 1 : keyword(at).equals(")") ? -1 : 0;
            at++;
        } while (depth > 0 && at < size());
        return at;
    }

    /** Like {@link #find}, but skips what is in parentheses, and gives up at {@code limit}. */
    int findOutsideParentheses(int from, int limit, Set<String> keywords) {
        int at = from;
        while (at < limit && !keywords.contains(keyword(at))) {
            at = afterGroup(at);
        }
        return at;
    }

    int endOfClause(int from, int limit) {
        return findOutsideParentheses(from, limit, Set.of(","));
    }

    /** Reads {@code table}, {@code schema.table}, or MariaDB's {@code .table}, which is in the default schema. */
    TableName table(int at) {
        return new TableName(isQualified(at) ? text(at) : defaultSchema, text(afterTable(at) - 1));
    }

    int afterTable(int at) {
        return at + (keyword(at).equals(".") ? 2 : isQualified(at) ? 3 : 1);
    }

    private boolean isQualified(int at) {
        return keyword(at + 1).equals(".");
    }
}
