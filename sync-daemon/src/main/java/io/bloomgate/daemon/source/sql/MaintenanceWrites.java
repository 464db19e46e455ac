package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Recognises the statement-form writes that reach only the table that they name. There are two kinds: writes to the
 * {@code mysql} schema, where managed services keep a heartbeat and no trigger is allowed, and those of
 * pt-table-checksum, whose results table is assumed to have no trigger.
 */
final class MaintenanceWrites {
    private static final String CHUNK = "WHERE DB = ' AND TBL = '( AND CHUNK (=|> =|>) \\S+)?";
    private static final String RESULT = "(CHUNK_TIME|(MASTER|SOURCE)_(CRC|CNT)) = [^,]+";
    /** What follows the table's name in pt-table-checksum's statements, as {@link SqlTokens#words} shows it. */
    private static final Pattern CHECKSUM_TOOL = Pattern.compile(String.join(
            "|",
            "\\( DB , TBL , CHUNK , (CHUNK_INDEX , LOWER_BOUNDARY , UPPER_BOUNDARY , )?THIS_CNT , THIS_CRC \\) SELECT .*",
            "SET " + RESULT + "( , " + RESULT + "){0,2} " + CHUNK,
            CHUNK));

    /** Any other word before a parenthesis may be a stored function, which can write to any table. */
    private static final Pattern BUILT_IN = Pattern.compile(
            "[^\\w$\\P{ASCII}]|VALUES?|SELECT|FROM|WHERE|AND|OR|NOT|IN|EXISTS|INDEX|IF|IFNULL|ISNULL|COALESCE|COUNT|MAX|MIN"
                    + "|CAST|CONVERT|CONV|CONCAT|CONCAT_WS|LOWER|UPPER|LPAD|SUBSTRING|TRIM|LENGTH|HEX|ROUND"
                    + "|BIT_XOR|CRC32|MD5|SHA1|FNV_64|FNV1A_64|MURMUR_HASH|NAME_CONST|USER|CURRENT_USER|VERSION"
                    + "|NOW|SYSDATE|(CURRENT|UNIX|UTC)_TIMESTAMP|FROM_UNIXTIME");

    private MaintenanceWrites() {}

    /** Returns the one table that this INSERT, REPLACE, UPDATE or DELETE wrote, if it is of either kind. */
    static Optional<TableName> target(SqlTokens tokens) {
        int name = tokens.skip(WriteTargets.start(tokens) + 1, WriteTargets.MODIFIERS);
        int rest = tokens.afterTable(name);
        boolean oneTarget =
                switch (tokens.keyword(0)) {
                    case "UPDATE" -> tokens.keyword(rest).equals("SET");
                    case "DELETE" -> tokens.keyword(rest).equals("WHERE") || rest >= tokens.size();
                    default -> true;
                };
        TableName target = tokens.table(name);
        boolean known = target.schema().equals("mysql")
                || CHECKSUM_TOOL.matcher(tokens.words(rest)).matches();
        return oneTarget && known && callsOnlyBuiltIns(tokens, rest) ? Optional.of(target) : Optional.empty();
    }

    private static boolean callsOnlyBuiltIns(SqlTokens tokens, int from) {
        return IntStream.range(from, tokens.size())
                .filter(at -> tokens.keyword(at + 1).equals("("))
                .allMatch(at -> BUILT_IN.matcher(tokens.keyword(at)).matches());
    }
}
