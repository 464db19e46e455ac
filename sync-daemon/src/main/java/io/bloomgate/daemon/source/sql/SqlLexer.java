package io.bloomgate.daemon.source.sql;

import com.google.common.base.Ascii;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Splits a statement into tokens as one kind of server does under one SQL mode, in time that is linear in its length.
 *
 * <p>Comments are dropped. The inside of a version comment is code, because a server that skips one rewrites it as a
 * plain comment before it logs the statement. Reading stops at a quote or a comment that is never closed.
 */
final class SqlLexer {
    /** Keeps a statement of one-letter words from filling the heap. */
    private static final int MAX_TOKENS = 100_000;

    private static final String LETTER = "[\\w$\\x{80}-\\x{10FFFF}]";
    private static final String EXPONENT = "(?:[eE][-+]?\\d++)";

    /**
     * A keyword may follow these literals with no space: a number with a point or an exponent, and {@code \N} for NULL.
     */
    private static final String NUMBER = "(?<![.@])\\d++(?:\\.\\d*+" + EXPONENT + "?|" + EXPONENT + ")|(?<!" + LETTER
            + "|[`\"\\]])\\.\\d++" + EXPONENT + "?|\\\\N";

    private static final List<SqlLexer> MARIADB = forEachMode("/\\*M?!(?:\\d{5,6})?");
    private static final List<SqlLexer> MYSQL = forEachMode("/\\*!(?:\\d{5}(?:\\d(?=\\s))?)?");

    /** @param keyword the text in upper case; empty for a token that can only be a name, and {@code '} for a string */
    record Token(String text, String keyword) {}

    /**
     * @param isWhole false if the tokens are only the start of the statement
     * @param isUnclosed true if the text ends inside a quote or a comment
     */
    record Result(List<Token> tokens, boolean isWhole, boolean isUnclosed) {}

    private final Pattern pattern;

    private SqlLexer(String versionComment, boolean escapesInSingleQuotes, boolean escapesInDoubleQuotes) {
        pattern = Pattern.compile(
                String.join(
                        "|",
                        "(?<opens>" + versionComment + ")",
                        "(?<closes>\\*/)",
                        "(?<comment>/\\*.*?\\*/|(?:--(?![^\\x00-\\x20\\x7F])|#)[^\\n]*+)",
                        "(?<string>" + quoted("'", "'", escapesInSingleQuotes) + ")",
                        "(?<quoted>" + quoted("`", "`", false) + "|" + quoted("\"", "\"", escapesInDoubleQuotes) + "|"
                                + quoted("\\[", "\\]", false) + ")",
                        "(?<unclosed>/\\*|['\"`\\[])",
                        NUMBER,
                        "(?<qualifier>" + LETTER + "++(?=\\." + LETTER + "))",
                        "(?<word>" + LETTER + "++)",
                        "\\S"),
                Pattern.DOTALL);
    }

    /** A backslash escapes in both kinds of quotes, only in single ones (ANSI_QUOTES), or in neither. */
    private static List<SqlLexer> forEachMode(String versionComment) {
        return List.of(
                new SqlLexer(versionComment, true, true),
                new SqlLexer(versionComment, true, false),
                new SqlLexer(versionComment, false, false));
    }

    /** The loops are possessive, which keeps a long literal from overflowing the stack. */
    private static String quoted(String open, String close, boolean escapes) {
        return open + (escapes ? "(?:[^Q\\\\]++|\\\\.|QQ)*+Q" : "(?:[^Q]++|QQ)*+Q").replace("Q", close);
    }

    /** Returns one lexer for each server and mode that could read this text differently. */
    static List<SqlLexer> allFor(String sql) {
        int modes = sql.contains("\\") ? MARIADB.size() : 1;
        List<SqlLexer> lexers = new ArrayList<>(MARIADB.subList(0, modes));
        if (sql.contains("/*!") || sql.contains("/*M!")) {
            lexers.addAll(MYSQL.subList(0, modes));
        }
        return lexers;
    }

    /** If the text is not the whole statement, a token at its very end is left out, since it may have been cut. */
    Result read(String sql, boolean isWhole) {
        List<Token> tokens = new ArrayList<>();
        Matcher match = pattern.matcher(sql);
        boolean isInVersionComment = false;
        for (int at = 0; tokens.size() < MAX_TOKENS && match.find(at); ) {
            at = match.end();
            if (match.start("unclosed") >= 0) {
                return new Result(tokens, false, true);
            } else if (match.start("opens") >= 0) {
                isInVersionComment = true;
            } else if (match.start("closes") >= 0 && isInVersionComment) {
                isInVersionComment = false;
            } else if (match.start("closes") >= 0) {
                // The star multiplies, and the slash may open a comment.
                tokens.add(new Token("*", "*"));
                at--;
            } else if (match.start("comment") < 0 && (isWhole || at < sql.length())) {
                tokens.add(token(
                        match,
                        tokens.isEmpty() ? "" : tokens.get(tokens.size() - 1).keyword()));
            }
        }
        return new Result(tokens, isWhole && tokens.size() < MAX_TOKENS, false);
    }

    private static Token token(Matcher match, String keywordBefore) {
        if (match.start("string") >= 0) {
            return new Token("", "'");
        }
        String text = match.group();
        if (match.start("quoted") >= 0) {
            String close = text.substring(text.length() - 1);
            return new Token(text.substring(1, text.length() - 1).replace(close + close, close), "");
        }
        boolean isName = match.start("qualifier") >= 0
                || (match.start("word") >= 0 && (keywordBefore.equals(".") || keywordBefore.equals("@")));
        // Unicode's upper case would turn some names into keywords, such as "index" with a dotless i.
        return new Token(text, isName ? "" : Ascii.toUpperCase(text));
    }
}
