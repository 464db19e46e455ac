package io.bloomgate.sdk.internal.tables;

import com.google.common.base.CharMatcher;
import io.bloomgate.format.Question;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A statement with its comments left out, and a {@code ?} in place of each literal and of each list after {@code IN}.
 * Only this text leaves the process.
 *
 * @param slots for each {@code ?} of the text, the literals and parameters that it stands for
 */
public record StatementShape(String text, List<List<Operand>> slots) {
    /** A comment that the server skips. */
    public static final String COMMENT = "/\\*(?!M?!).*?\\*/|(?:--(?!\\S)|#)[^\\n]*+";

    private static final String LETTER = "[\\w$\\x{80}-\\x{10FFFF}]";
    private static final String QUOTED_NAME = "`[^`]*+`";
    private static final int MAX_DIGITS = 65;

    /** Under {@code ANSI_QUOTES} double quotes hold a name. That cannot be known here, so they count as a literal. */
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    QUOTED_NAME,
                    "(?<comment>" + COMMENT + ")",
                    "(?<text>[xXbBnN]?'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\")",
                    "(?<number>(?:0[xb]\\p{XDigit}++|\\d++(?:\\.\\d*+)?+(?:[eE][-+]?\\d++)?+)(?!" + LETTER + "))",
                    "(?<parameter>\\?)",
                    "(?<unreadable>/\\*|['\"`])",
                    LETTER + "++"),
            Pattern.DOTALL);

    private static final Pattern SLOT = Pattern.compile(
            QUOTED_NAME + "|(?<list>\\bin\\s*+\\(\\s*+\\?(?:\\s*+,\\s*+\\?)*+\\s*+\\))|\\?", Pattern.CASE_INSENSITIVE);

    /** The statement's parameter of this number, or if that is negative, a literal. An unusual literal is null. */
    record Operand(int parameter, @Nullable Object literal) {
        @Nullable
        Object valueIn(List<@Nullable Object> parameters) {
            if (parameter < 0) {
                return literal;
            }
            return parameter < parameters.size() ? parameters.get(parameter) : null;
        }
    }

    /** Empty if it is too long, has a comment that the server runs, or its literals cannot be told for certain. */
    static Optional<StatementShape> of(String sql) {
        Optional<StatementShape> shape = read(sql);
        // The server's sql_mode decides whether a backslash escapes a quote, so both readings must agree.
        boolean isCertain = sql.indexOf('\\') < 0
                || shape.map(StatementShape::text)
                        .equals(read(sql.replace('\\', '\t')).map(StatementShape::text));
        return shape.filter(known -> isCertain && known.text().length() <= Question.MAX_SHAPE_CHARS);
    }

    private static Optional<StatementShape> read(String sql) {
        StringBuilder text = new StringBuilder();
        List<Operand> operands = new ArrayList<>();
        int parameters = 0;
        Matcher token = TOKEN.matcher(sql);
        while (token.find()) {
            if (token.start("unreadable") >= 0) {
                return Optional.empty();
            } else if (token.start("comment") >= 0) {
                token.appendReplacement(text, " ");
            } else if (token.start("parameter") >= 0) {
                operands.add(new Operand(parameters++, null));
            } else if (token.start("text") >= 0 || token.start("number") >= 0) {
                operands.add(new Operand(-1, valueOf(token.group())));
                token.appendReplacement(text, "?");
            }
        }
        return Optional.of(withListsAsOne(token.appendTail(text).toString(), operands));
    }

    private static @Nullable Object valueOf(String literal) {
        if (CharMatcher.inRange('0', '9').matchesAllOf(literal)) {
            return literal.length() <= MAX_DIGITS ? new BigInteger(literal) : null;
        }
        String inside = literal.substring(1, literal.length() - 1);
        return literal.startsWith("'") && CharMatcher.anyOf("'\\").matchesNoneOf(inside) ? inside : null;
    }

    private static StatementShape withListsAsOne(String withSigns, List<Operand> operands) {
        StringBuilder text = new StringBuilder();
        List<List<Operand>> slots = new ArrayList<>();
        int next = 0;
        Matcher slot = SLOT.matcher(withSigns);
        while (slot.find()) {
            if (!slot.group().startsWith("`")) {
                int count = CharMatcher.is('?').countIn(slot.group());
                slots.add(operands.subList(next, next + count));
                next += count;
                slot.appendReplacement(text, slot.start("list") >= 0 ? "IN (?)" : "?");
            }
        }
        return new StatementShape(slot.appendTail(text).toString(), slots);
    }
}
