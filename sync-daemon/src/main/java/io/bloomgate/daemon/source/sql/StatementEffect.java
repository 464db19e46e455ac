package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;

/** What a statement in the binlog may have done to tables. What is not recognised counts as a write to any table. */
public sealed interface StatementEffect {
    /** Changed no table's rows or columns. */
    record Harmless() implements StatementEffect {}

    /** Made an empty table or a view, or did nothing because it was there. */
    record Creates(TableName table) implements StatementEffect {}

    record Alters(TableName table, Alteration alteration) implements StatementEffect {}

    record Drops(Set<TableName> tables) implements StatementEffect {}

    /** Renamed these tables, exchanged their rows, or altered them in a way that is not understood. */
    record Replaces(Set<TableName> tables) implements StatementEffect {}

    record DropsSchema(String schema) implements StatementEffect {}

    /** Wrote to this table and no other: see {@link MaintenanceWrites}. */
    record KeepsBooks(TableName table) implements StatementEffect {}

    /**
     * Wrote rows. Triggers, views and functions are hidden from the daemon, so it may have been to any table.
     *
     * @param targets all that it names as written, and perhaps more; empty if that is not known
     */
    record Writes(Set<TableName> targets) implements StatementEffect {}

    /** DDL on tables that is too long to be read to its end. */
    record TooLong() implements StatementEffect {}

    /**
     * One for each way in which the server may have read the text. All of them count.
     *
     * @param isWhole false if the text is only the statement's start
     */
    static Set<StatementEffect> readings(String sql, String defaultSchema, boolean isWhole) {
        return SqlTokens.readings(sql, defaultSchema, isWhole).stream()
                .map(tokens -> tokens.isWhole() ? classify(tokens) : classifyStart(tokens))
                .collect(Collectors.toSet());
    }

    private static StatementEffect classifyStart(SqlTokens tokens) {
        StatementEffect start = classify(tokens);
        if (start instanceof Writes || start instanceof KeepsBooks) {
            return new Writes(WriteTargets.of(tokens));
        }
        boolean isOfATable = tokens.keyword(tokens.find(1, DdlGrammar.OBJECTS)).startsWith("TABLE");
        return start instanceof Harmless && tokens.size() > 0 && !isOfATable ? start : new TooLong();
    }

    private static StatementEffect classify(SqlTokens tokens) {
        if (tokens.size() == 0) {
            return new Harmless();
        }
        return switch (tokens.keyword(0)) {
            case "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "XA" -> new Harmless();
            case "GRANT", "REVOKE", "SET", "FLUSH", "OPTIMIZE", "INSTALL", "UNINSTALL" -> new Harmless();
            case "ANALYZE" -> tokens.keyword(1).startsWith("TABLE") ? new Harmless() : new Writes(Set.of());
            case "TRUNCATE" -> new Alters(tokens.table(tokens.skip(1, Set.of("TABLE"))), Alteration.TRUNCATION);
            case "REPAIR" -> new Replaces(everyName(tokens, 1));
            case "CREATE", "ALTER", "DROP", "RENAME" -> definition(tokens);
            case "INSERT", "REPLACE", "UPDATE", "DELETE" ->
                MaintenanceWrites.target(tokens)
                        .<StatementEffect>map(KeepsBooks::new)
                        .orElseGet(() -> new Writes(WriteTargets.of(tokens)));
            default -> new Writes(WriteTargets.of(tokens));
        };
    }

    private static StatementEffect definition(SqlTokens tokens) {
        String verb = tokens.keyword(0);
        boolean replaces = tokens.keyword(1).equals("OR");
        int object = tokens.find(1, DdlGrammar.OBJECTS);
        int name = tokens.skip(object + 1, Set.of("IF", "NOT", "EXISTS"));

        return switch (tokens.keyword(object)) {
            case "" -> new Writes(Set.of());
            case "DATABASE", "SCHEMA" ->
                verb.equals("DROP") || replaces ? new DropsSchema(tokens.text(name)) : new Harmless();
            case "TABLE", "TABLES", "SEQUENCE" -> {
                if (verb.equals("CREATE") && DdlGrammar.hasQuery(tokens, name)) {
                    yield new Writes(Set.of(tokens.table(name)));
                }
                if (tokens.keyword(object - 1).equals("TEMPORARY")) {
                    yield new Harmless();
                }
                yield switch (verb) {
                    case "CREATE" ->
                        replaces ? new Replaces(Set.of(tokens.table(name))) : new Creates(tokens.table(name));
                    case "ALTER" -> alteration(tokens, name);
                    case "DROP" -> new Drops(everyName(tokens, name));
                    default -> new Replaces(everyName(tokens, name));
                };
            }
            case "VIEW" -> verb.equals("DROP") ? new Harmless() : new Creates(tokens.table(name));
            case "INDEX" -> new Alters(tokens.table(tokens.find(name, Set.of("ON")) + 1), Alteration.OF_NO_VALUE);
            default -> new Harmless();
        };
    }

    private static StatementEffect alteration(SqlTokens tokens, int name) {
        return AlterClauses.read(tokens, tokens.afterTable(name), tokens.find(0, Set.of("IGNORE")) < name)
                .<StatementEffect>map(alteration -> new Alters(tokens.table(name), alteration))
                .orElseGet(() -> new Replaces(alteredTables(tokens, name)));
    }

    /** The table, and any that it is renamed to, or exchanges or converts a partition with. */
    private static Set<TableName> alteredTables(SqlTokens tokens, int name) {
        Set<TableName> tables = new HashSet<>(Set.of(tokens.table(name)));
        for (int at = tokens.afterTable(name); at < tokens.size(); at++) {
            if (Set.of("TABLE", "RENAME").contains(tokens.keyword(at))
                    && !Set.of("COLUMN", "INDEX", "KEY").contains(tokens.keyword(at + 1))) {
                tables.add(tokens.table(tokens.skip(at + 1, Set.of("TO", "AS", "="))));
            }
        }
        return tables;
    }

    /** Of a statement that holds little but names. */
    private static Set<TableName> everyName(SqlTokens tokens, int from) {
        Set<TableName> tables = new HashSet<>();
        for (int at = from; at < tokens.size(); at = tokens.afterTable(at)) {
            if (!Set.of("TABLE", "TO", ",", ";").contains(tokens.keyword(at))) {
                tables.add(tokens.table(at));
            }
        }
        return tables;
    }
}
