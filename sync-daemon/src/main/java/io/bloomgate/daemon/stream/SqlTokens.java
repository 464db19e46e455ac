package io.bloomgate.daemon.stream;

import io.bloomgate.daemon.config.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement's words, names and punctuation, without its comments and strings. */
final class SqlTokens {
    // The inside of a version comment is code. Possessive loops keep a long literal from overflowing the stack.
    private static final Pattern TOKEN = Pattern.compile(
            "/\\*M?!\\d*+|\\*/|/\\*.*?\\*/|(?:--\\s|#)[^\\n]*+|'(?:[^'\\\\]++|\\\\.)*+'"
                    + "|(?<quoted>`(?:[^`]++|``)*+`|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\")"
                    + "|(?<word>[\\w$\\x{80}-\\x{10FFFF}]++|\\S)",
            Pattern.DOTALL);

    /** {@code keyword} is empty for a quoted name. */
    private record Token(String text, String keyword) {}

    private final List<Token> tokens = new ArrayList<>();
    private final String defaultSchema;

    SqlTokens(String sql, String defaultSchema) {
        this.defaultSchema = defaultSchema;
        Matcher token = TOKEN.matcher(sql);
        while (token.find()) {
            String quoted = token.group("quoted");
            String word = token.group("word");
            if (quoted != null) {
                String quote = quoted.substring(0, 1);
                tokens.add(new Token(quoted.substring(1, quoted.length() - 1).replace(quote + quote, quote), ""));
            } else if (word != null) {
                tokens.add(new Token(word, word.toUpperCase(Locale.ROOT)));
            }
        }
        // MariaDB's SET STATEMENT variable = value FOR statement.
        while (keyword(0).equals("SET") && keyword(1).equals("STATEMENT") && indexOf(Set.of("FOR")) > 0) {
            tokens.subList(0, indexOf(Set.of("FOR")) + 1).clear();
        }
    }

    int size() {
        return tokens.size();
    }

    /** In upper case; empty for a quoted name, and past the end. */
    String keyword(int at) {
        return at < tokens.size() ? tokens.get(at).keyword() : "";
    }

    String text(int at) {
        return at < tokens.size() ? tokens.get(at).text() : "";
    }

    boolean has(String keyword) {
        return indexOf(Set.of(keyword)) >= 0;
    }

    /** Of the first of these keywords, or -1. */
    private int indexOf(Set<String> keywords) {
        for (int at = 0; at < tokens.size(); at++) {
            if (keywords.contains(keyword(at))) {
                return at;
            }
        }
        return -1;
    }

    /** The first place from here that holds none of these keywords. */
    int skip(int from, Set<String> keywords) {
        int at = from;
        while (keywords.contains(keyword(at))) {
            at++;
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
