package io.bloomgate.daemon.stream;

import com.google.common.collect.Sets;
import io.bloomgate.daemon.config.TableName;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** What a statement in the binlog may have done to tables. What is not recognised counts as a write to any table. */
sealed interface Statement {
    /** Changed no table's rows or columns. */
    record Harmless() implements Statement {}

    /** Made an empty table, or did nothing because it was there. */
    record Creates(TableName table) implements Statement {}

    /** Altered, emptied, dropped, renamed or replaced these tables. */
    record Redefines(Set<TableName> tables) implements Statement {}

    record DropsSchema(String schema) implements Statement {}

    /** Wrote to a table of the server's own or of a checksum tool, which are taken to have no triggers. */
    record KeepsBooks(TableName table) implements Statement {}

    /** Wrote rows. Triggers, views and functions are hidden from the daemon, so it may have been to any table. */
    record Writes() implements Statement {}

    /** A backslash escapes a quote or not by the session's mode and character set, so both readings count. */
    static Statement classify(String sql, String defaultSchema) {
        Statement escaping = classify(new SqlTokens(sql, defaultSchema));
        if (sql.indexOf('\\') < 0) {
            return escaping;
        }
        Statement literal = classify(new SqlTokens(sql.replace('\\', ' '), defaultSchema));
        if (escaping instanceof Redefines one && literal instanceof Redefines other) {
            return new Redefines(Sets.union(one.tables(), other.tables()));
        }
        return literal instanceof Redefines && escaping instanceof Harmless ? literal : escaping;
    }

    private static Statement classify(SqlTokens tokens) {
        if (tokens.size() == 0) {
            return new Harmless();
        }
        return switch (tokens.keyword(0)) {
            case "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "XA" -> new Harmless();
            case "GRANT", "REVOKE", "SET", "FLUSH", "OPTIMIZE", "INSTALL", "UNINSTALL" -> new Harmless();
            case "ANALYZE" -> tokens.keyword(1).startsWith("TABLE") ? new Harmless() : new Writes();
            case "TRUNCATE", "REPAIR" -> everyName(tokens, 1);
            case "CREATE", "ALTER", "DROP", "RENAME" -> definition(tokens);
            case "INSERT", "REPLACE", "UPDATE", "DELETE" -> write(tokens);
            default -> new Writes();
        };
    }

    private static Statement definition(SqlTokens tokens) {
        String verb = tokens.keyword(0);
        boolean replaces = tokens.keyword(1).equals("OR");
        int object = tokens.skip(1, Set.of("OR", "REPLACE", "ONLINE", "OFFLINE", "IGNORE"));
        int name = tokens.skip(object + 1, Set.of("IF", "NOT", "EXISTS"));
        if (Set.of("DATABASE", "SCHEMA").contains(tokens.keyword(object))) {
            return verb.equals("DROP") || replaces ? new DropsSchema(tokens.text(name)) : new Harmless();
        }
        boolean temporary = tokens.keyword(object).equals("TEMPORARY");
        if (!temporary && !Set.of("TABLE", "TABLES").contains(tokens.keyword(object))) {
            return new Harmless();
        }
        if (verb.equals("CREATE") && tokens.has("SELECT")) {
            return new Writes();
        }
        if (temporary) {
            return new Harmless();
        }
        return switch (verb) {
            case "CREATE" -> replaces ? new Redefines(Set.of(tokens.table(name))) : new Creates(tokens.table(name));
            case "ALTER" -> alteration(tokens, name);
            default -> everyName(tokens, name);
        };
    }

    /** The table, and any that it is renamed to or exchanges a partition with. */
    private static Statement alteration(SqlTokens tokens, int name) {
        Set<TableName> tables = new HashSet<>(Set.of(tokens.table(name)));
        int first = tokens.afterTable(name);
        boolean keepsRows = keepsRows(tokens, first);
        int depth = 0;
        for (int at = first; at < tokens.size(); at++) {
            switch (tokens.keyword(at)) {
                case "(" -> depth++;
                case ")" -> depth--;
                case "," -> keepsRows &= depth > 0 || keepsRows(tokens, at + 1);
                case "TABLE", "RENAME" -> {
                    keepsRows = false;
                    tables.add(tokens.table(tokens.skip(at + 1, Set.of("TO", "AS", "="))));
                }
                case "PARTITION" -> keepsRows = false;
                default -> {}
            }
        }
        return keepsRows ? new Harmless() : new Redefines(tables);
    }

    private static boolean keepsRows(SqlTokens tokens, int clause) {
        return Set.of("ALGORITHM", "LOCK", "COMMENT", "AUTO_INCREMENT").contains(tokens.keyword(clause))
                || (Set.of("ADD", "DROP", "ENABLE", "DISABLE").contains(tokens.keyword(clause))
                        && Set.of("INDEX", "KEY", "KEYS").contains(tokens.keyword(clause + 1)));
    }

    /** Of a statement that holds little but names. */
    private static Statement everyName(SqlTokens tokens, int from) {
        Set<TableName> tables = new HashSet<>();
        for (int at = from; at < tokens.size(); at = tokens.afterTable(at)) {
            if (!Set.of("TABLE", "TO", ",", ";").contains(tokens.keyword(at))) {
                tables.add(tokens.table(at));
            }
        }
        return new Redefines(tables);
    }

    private static Statement write(SqlTokens tokens) {
        int name =
                tokens.skip(1, Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM"));
        String next = tokens.keyword(tokens.afterTable(name));
        boolean oneTarget =
                switch (tokens.keyword(0)) {
                    case "UPDATE" -> next.equals("SET");
                    case "DELETE" -> next.equals("WHERE") || tokens.afterTable(name) >= tokens.size();
                    default -> true;
                };
        TableName target = tokens.table(name);
        boolean computesChecksum = tokens.has("BIT_XOR")
                || (target.table().toLowerCase(Locale.ROOT).contains("checksum") && tokens.has("SELECT"));
        // The columns by which pt-table-checksum keeps its results.
        boolean bookkeeping =
                target.schema().equals("mysql") || computesChecksum || (tokens.has("DB") && tokens.has("TBL"));
        return oneTarget && bookkeeping ? new KeepsBooks(target) : new Writes();
    }
}
