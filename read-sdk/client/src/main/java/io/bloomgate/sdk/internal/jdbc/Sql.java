package io.bloomgate.sdk.internal.jdbc;

import static io.bloomgate.sdk.internal.tables.StatementShape.COMMENT;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A text that is sent to the database, and what it can do to the data. That is told from each statement's first words,
 * and in doubt the stronger effect is taken. A query that writes through a stored function looks like any other query.
 */
record Sql(String text, Effect effect, boolean mayChangeSchema) {
    /** The first three are in the order of their strength. */
    enum Effect {
        NONE,
        /** The rows are committed with the transaction that the statement is in. */
        WRITES_ROWS,
        /** It may write and commit, as DDL and {@code CALL} do, and may leave a transaction open. */
        ANYTHING,
        COMMITS,
        ROLLS_BACK
    }

    private static final Pattern NO_EFFECT = beginsWith("\\z|(?:select|show|explain|desc|describe|values|table|do|use"
            + "|savepoint|release|rollback(?:\\s+work)?\\s+to"
            + "|set(?!\\s+(?:statement|password)\\b|.*\\bautocommit\\b)"
            + "|with(?!.*\\b(?:(?<!\\bfor\\s)update|delete)\\b))\\b");
    private static final Pattern USE = beginsWith("use\\b");
    private static final Pattern ANY_USE = Pattern.compile("(?i)\\buse\\b");
    private static final Pattern ROW_WRITE = beginsWith("(?:insert|update|delete|replace|with)\\b");
    private static final Pattern ROLLBACK = beginsWith("rollback(?:\\s+work)?\\s*\\z");

    /** The beginning of a transaction commits the one before it. */
    private static final Pattern COMMIT = beginsWith("(?:commit|start\\s+transaction)\\b|begin(?:\\s+work)?\\s*\\z");

    private static final Pattern QUOTED =
            Pattern.compile("(?s)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`|" + COMMENT);
    private static final Splitter STATEMENTS = Splitter.on(';').trimResults().omitEmptyStrings();

    private static Pattern beginsWith(String words) {
        return Pattern.compile("(?is)(?:[\\s(]++|" + COMMENT + ")*+(?:" + words + ")");
    }

    static Sql of(String text) {
        if (text.indexOf(';') < 0) {
            Effect usual = usualEffect(text);
            return usual != null
                    ? new Sql(text, usual, false)
                    : new Sql(text, effectOfOne(text), USE.matcher(text).lookingAt());
        }
        // The server's sql_mode decides whether a backslash escapes a quote, so both readings count.
        Effect escaping = effectOfSeveral(text);
        return new Sql(
                text,
                escaping == effectOfSeveral(text.replace('\\', ' ')) ? escaping : Effect.ANYTHING,
                ANY_USE.matcher(text).find());
    }

    /** Saves nearly every statement the patterns. Null for any other. */
    private static @Nullable Effect usualEffect(String text) {
        return switch (Ascii.toLowerCase(text.substring(0, Math.min(text.length(), "select ".length())))) {
            case "select " -> Effect.NONE;
            case "insert ", "update ", "delete " -> Effect.WRITES_ROWS;
            default -> null;
        };
    }

    boolean mayWrite() {
        return effect == Effect.WRITES_ROWS || effect == Effect.ANYTHING;
    }

    private static Effect effectOfSeveral(String text) {
        return STATEMENTS
                .splitToStream(QUOTED.matcher(text).replaceAll(" "))
                .map(Sql::effectOfOne)
                .reduce((one, next) -> Comparators.min(Comparators.max(one, next), Effect.ANYTHING))
                .orElse(Effect.NONE);
    }

    private static Effect effectOfOne(String statement) {
        if (NO_EFFECT.matcher(statement).lookingAt()) {
            return Effect.NONE;
        }
        if (ROW_WRITE.matcher(statement).lookingAt()) {
            return Effect.WRITES_ROWS;
        }
        if (COMMIT.matcher(statement).lookingAt()) {
            return Effect.COMMITS;
        }
        return ROLLBACK.matcher(statement).lookingAt() ? Effect.ROLLS_BACK : Effect.ANYTHING;
    }
}
