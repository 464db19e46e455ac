package io.bloomgate.daemon.source.reads;

import com.alibaba.druid.DbType;
import com.alibaba.druid.sql.SQLUtils;
import com.alibaba.druid.sql.ast.SQLExpr;
import com.alibaba.druid.sql.ast.SQLStatement;
import com.alibaba.druid.sql.ast.expr.SQLCharExpr;
import com.alibaba.druid.sql.dialect.mysql.visitor.MySqlASTVisitorAdapter;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gives SQL to Druid's parser, in a form that it takes. */
final class Parser {
    private static final int MAX_DEPTH = 64;
    private static final int MAX_CHARS = 200_000;
    private static final Pattern NAME_OR_PARAMETER = Pattern.compile("`[^`]*+`|\\?");
    private static final Pattern MARKER = Pattern.compile("\\?(\\d{1,5})");

    /** Clauses that Druid does not know, and that name no table of their own. */
    private static final Pattern PASSED_OVER = Pattern.compile(
            "(?i)\\boffset\\s*'\\?\\d+'\\s*rows?\\b|\\bfetch\\s+(first|next)\\s*('\\?\\d+')?\\s*rows?\\s+only\\b");

    private Parser() {}

    /** Puts a numbered string in place of each {@code ?}, since a string may stand wherever any literal may. */
    static String withMarkers(String shape) {
        AtomicInteger number = new AtomicInteger();
        String marked = NAME_OR_PARAMETER
                .matcher(shape)
                .replaceAll(found -> found.group().equals("?")
                        ? "'?" + number.getAndIncrement() + "' "
                        : Matcher.quoteReplacement(found.group()));
        // Druid lacks MEMBER OF too. LIKE binds as tightly, and proves as little.
        return PASSED_OVER.matcher(marked).replaceAll(" ").replaceAll("(?i)\\bmember\\s+of(?=\\s*\\()", "LIKE");
    }

    /** The number of the parameter that this is the marker of. One with a character set has another class. */
    static Optional<Integer> parameter(SQLExpr expression) {
        Matcher marker =
                MARKER.matcher(expression.getClass() == SQLCharExpr.class ? ((SQLCharExpr) expression).getText() : "");
        return marker.matches() ? Optional.of(Integer.valueOf(marker.group(1))) : Optional.empty();
    }

    static List<SQLStatement> parse(String sql) {
        int depth = 0;
        for (int at = 0; at < sql.length(); at++) {
            depth += sql.charAt(at) == '(' ? 1 : sql.charAt(at) == ')' ? -1 : 0;
            if (depth > MAX_DEPTH || at > MAX_CHARS) {
                throw new Untraceable("It is too long, or nested too deeply.");
            }
        }
        try {
            return SQLUtils.parseStatements(sql, DbType.mysql);
        } catch (RuntimeException | LinkageError e) {
            // Druid has optional libraries that the daemon lacks.
            throw notUnderstood();
        }
    }

    /** Loads the parser's classes, which takes a good part of the time that a reader waits for a reply. */
    static void warmUp() {
        parse(withMarkers("SELECT COUNT(*), (SELECT a FROM b) FROM c LEFT JOIN d ON c.e = d.e WHERE f IN (?) LIMIT ?"))
                .forEach(statement -> statement.accept(new MySqlASTVisitorAdapter()));
    }

    static Untraceable notUnderstood() {
        return new Untraceable("The daemon's parser does not understand it.");
    }

    static String unquote(String name) {
        return name.length() > 1 && name.startsWith("`")
                ? name.substring(1, name.length() - 1).replace("``", "`")
                : name;
    }
}
