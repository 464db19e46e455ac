package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A statement's words, names and punctuation, without its comments or the text of its strings. */
final class SqlTokens {
    /** Keeps a statement of one-letter words from filling the heap. */
    private static final int MAX_TOKENS = 100_000;

    private static final String LETTER = "[\\w$\\x{80}-\\x{10FFFF}]";

    /** A backslash escapes in both kinds of quotes, only in single ones (ANSI_QUOTES), or in neither. */
    private static final List<Pattern> LEXERS = List.of(lexer(true, true), lexer(true, false), lexer(false, false));

    /** After these a name begins, so a dot that follows is MariaDB's {@code .table}, and qualifies nothing. */
    private static final Set<String> BEFORE_NAME =
            Set.of("TABLE", "TABLES", "TRUNCATE", "SEQUENCE", "EXISTS", "RENAME", "TO", "AS", "ON", "=", ",");

    /** {@code keyword} is empty for what can only be a name, and {@code '} for a string. */
    private record Token(String text, String keyword) {}

    private final List<Token> tokens = new ArrayList<>();
    private final String defaultSchema;
    private final boolean isWhole;
    private boolean hasOpenQuote;

    /**
     * Each way in which the server may have read the text. That depends on the session's mode and character set, and on
     * the server: what is code to MariaDB in one of its own comments is none to MySQL.
     */
    static List<SqlTokens> readings(String sql, String defaultSchema, boolean isWhole) {
        List<SqlTokens> all = new ArrayList<>();
        for (String text : sql.contains("/*M!") ? List.of(sql, sql.replace("/*M!", "/* ")) : List.of(sql)) {
            for (Pattern lexer : sql.contains("\\") ? LEXERS : LEXERS.subList(0, 1)) {
                all.add(new SqlTokens(lexer.matcher(text), defaultSchema, isWhole));
            }
        }
        // The server ran the statement, so it found every quote closed.
        List<SqlTokens> valid =
                all.stream().filter(reading -> !reading.hasOpenQuote).toList();
        return valid.isEmpty() || !isWhole ? all : valid;
    }

    /** The inside of a version comment is code: a server logs one that it has skipped as a plain comment. */
    private static Pattern lexer(boolean escapesInSingle, boolean escapesInDouble) {
        return Pattern.compile(
                "/\\*M?!\\d*+|\\*/(?!\\*)|/\\*.*?\\*/|(?:--(?![^\\x00-\\x20])|#)[^\\n]*+"
                        + "|(?<string>" + quoted("'", escapesInSingle) + ")"
                        + "|(?<quoted>" + quoted("`", false) + "|" + quoted("\"", escapesInDouble) + "|\\[[^\\]]*+\\])"
                        + "|(?<qualifier>" + LETTER + "++(?=\\." + LETTER + "))"
                        + "|(?<word>" + LETTER + "++|\\S)",
                Pattern.DOTALL);
    }

    /** Possessive loops keep a long literal from overflowing the stack. */
    private static String quoted(String quote, boolean escapes) {
        return (escapes ? "Q(?:[^Q\\\\]++|\\\\.|QQ)*+Q" : "Q(?:[^Q]++|QQ)*+Q").replace("Q", quote);
    }

    private SqlTokens(Matcher token, String defaultSchema, boolean isWhole) {
        this.defaultSchema = defaultSchema;
        boolean afterDot = false;
        // Where the text was cut off within a string, the rest is not code.
        while ((isWhole || !hasOpenQuote) && size() < MAX_TOKENS && token.find()) {
            String text = token.group();
            if (token.start("string") >= 0) {
                tokens.add(new Token("", "'"));
            } else if (token.start("quoted") >= 0) {
                String quote = text.substring(0, 1);
                tokens.add(new Token(text.substring(1, text.length() - 1).replace(quote + quote, quote), ""));
            } else if (token.start("qualifier") >= 0) {
                tokens.add(new Token(text, ""));
            } else if (token.start("word") < 0) {
                continue;
            } else if (!text.equals(".") || !BEFORE_NAME.contains(keyword(tokens.size() - 1))) {
                hasOpenQuote |= text.length() == 1 && "'\"`".contains(text);
                boolean isName = afterDot && Character.isLetter(text.charAt(0));
                tokens.add(new Token(text, isName ? "" : text.toUpperCase(Locale.ROOT)));
            }
            afterDot = text.equals(".");
        }
        this.isWhole = isWhole && size() < MAX_TOKENS;
        while (keyword(size() - 1).equals(";")) {
            tokens.remove(size() - 1);
        }
        // MariaDB's SET STATEMENT variable = value FOR statement.
        while (keyword(0).equals("SET") && keyword(1).equals("STATEMENT")) {
            int at = 0;
            while (at < size() && !keyword(at).equals("FOR")) {
                at = afterGroup(at);
            }
            tokens.subList(0, Math.min(at + 1, size())).clear();
        }
    }

    /** False if these are only the statement's first tokens. */
    boolean isWhole() {
        return isWhole;
    }

    int size() {
        return tokens.size();
    }

    /** In upper case; empty for a quoted or qualified name, and beyond either end. */
    String keyword(int at) {
        return at >= 0 && at < size() ? tokens.get(at).keyword() : "";
    }

    String text(int at) {
        return at < size() ? tokens.get(at).text() : "";
    }

    /** The first place from here that holds one of these keywords, or else the end. */
    int find(int from, Set<String> keywords) {
        int at = from;
        while (at < size() && !keywords.contains(keyword(at))) {
            at++;
        }
        return at;
    }

    /** The first place from here that holds none of these keywords. */
    int skip(int from, Set<String> keywords) {
        int at = from;
        while (keywords.contains(keyword(at))) {
            at++;
        }
        return at;
    }

    /** The keywords from here on, between spaces, with {@code ?} for a name that is none. */
    String words(int from) {
        return tokens.stream().skip(from).map(SqlTokens::word).collect(Collectors.joining(" "));
    }

    /** The same, with {@code ()} for each pair of parentheses and all within it. */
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

    /** The place after this token, or after the parenthesis that closes it. */
    int afterGroup(int from) {
        int at = from;
        int depth = 0;
        do {
            depth += keyword(at).equals("(") ? 1 : keyword(at).equals(")") ? -1 : 0;
            at++;
        } while (depth > 0 && at < size());
        return at;
    }

    /** The next comma outside parentheses, or else {@code limit}. */
    int endOfClause(int from, int limit) {
        int at = from;
        while (at < limit && !keyword(at).equals(",")) {
            at = afterGroup(at);
        }
        return at;
    }

    /** Reads {@code table} or {@code schema.table}. */
    TableName table(int at) {
        return isQualified(at) ? new TableName(text(at), text(at + 2)) : new TableName(defaultSchema, text(at));
    }

    int afterTable(int at) {
        return at + (isQualified(at) ? 3 : 1);
    }

    private boolean isQualified(int at) {
        return keyword(at + 1).equals(".");
    }
}
