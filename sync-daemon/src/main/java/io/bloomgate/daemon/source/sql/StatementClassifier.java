package io.bloomgate.daemon.source.sql;

import com.google.common.base.Splitter;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.sql.StatementEffect.Alters;
import io.bloomgate.daemon.source.sql.StatementEffect.ChangesGrants;
import io.bloomgate.daemon.source.sql.StatementEffect.ChangesStoredCode;
import io.bloomgate.daemon.source.sql.StatementEffect.Creates;
import io.bloomgate.daemon.source.sql.StatementEffect.Drops;
import io.bloomgate.daemon.source.sql.StatementEffect.DropsSchema;
import io.bloomgate.daemon.source.sql.StatementEffect.Harmless;
import io.bloomgate.daemon.source.sql.StatementEffect.Replaces;
import io.bloomgate.daemon.source.sql.StatementEffect.TooLong;
import io.bloomgate.daemon.source.sql.StatementEffect.Writes;
import io.bloomgate.daemon.source.sql.StatementEffect.WritesOnly;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Decides what one reading of a statement may have done to tables.
 *
 * <p>This is not a parser. The server has already run the statement, so its syntax is valid, and a few keywords tell
 * its kind and where its table names are. Every doubt is resolved towards more harm: a statement that is not recognised
 * counts as a write to any table, and an ALTER TABLE that is not understood counts as replacing its table.
 */
final class StatementClassifier {
    /** The first of these after CREATE, ALTER, DROP or RENAME says what the statement is about. */
    private static final Set<String> OBJECTS = Set.copyOf(Splitter.on(' ')
            .splitToList("DATABASE SCHEMA TABLE TABLES SEQUENCE VIEW INDEX TRIGGER PROCEDURE FUNCTION PACKAGE LIBRARY"
                    + " EVENT USER ROLE SERVER TABLESPACE LOGFILE INSTANCE REFERENCE RESOURCE"));

    private StatementClassifier() {}

    static Stream<StatementEffect> effectsOf(SqlTokens tokens) {
        StatementEffect effect = tokens.isWhole() ? classify(tokens) : classifyStart(tokens);
        if (effect instanceof Creates && tokens.keyword(tokens.find(1, OBJECTS)).equals("VIEW")) {
            return Stream.of(effect, new ChangesStoredCode());
        }
        // CREATE OR REPLACE TABLE ... SELECT both writes rows and gives the table new columns.
        return effect instanceof Writes writes && tokens.keyword(1).equals("OR")
                ? Stream.of(effect, new Replaces(writes.targets()))
                : Stream.of(effect);
    }

    /** Classifies a statement whose end is not known. Only an effect that the rest could not worsen is believed. */
    private static StatementEffect classifyStart(SqlTokens tokens) {
        if (tokens.size() < 2) {
            return new TooLong();
        }
        StatementEffect start = classify(tokens);
        if (start instanceof WritesOnly) {
            return new Writes(WriteTargets.of(tokens));
        }
        boolean isOfATable = tokens.keyword(tokens.find(1, OBJECTS)).startsWith("TABLE");
        boolean changesNoRow =
                start instanceof Harmless || start instanceof ChangesStoredCode || start instanceof ChangesGrants;
        return start instanceof Writes || (changesNoRow && !isOfATable) ? start : new TooLong();
    }

    private static StatementEffect classify(SqlTokens tokens) {
        if (tokens.size() == 0) {
            return new Harmless();
        }
        return switch (tokens.keyword(0)) {
            case "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "XA" -> new Harmless();
            case "GRANT", "REVOKE" -> new ChangesGrants();
            case "SET", "FLUSH", "OPTIMIZE", "INSTALL", "UNINSTALL" -> new Harmless();
            case "ANALYZE" -> tokens.keyword(1).startsWith("TABLE") ? new Harmless() : new Writes(Set.of());
            case "TRUNCATE" -> new Alters(tokens.table(tokens.skip(1, Set.of("TABLE"))), Alteration.TRUNCATION);
            case "REPAIR" -> new Replaces(everyName(tokens, tokens.find(1, OBJECTS) + 1));
            case "CREATE", "ALTER", "DROP", "RENAME" -> definition(tokens);
            case "INSERT", "REPLACE", "UPDATE", "DELETE" ->
                MaintenanceWrites.target(tokens)
                        .<StatementEffect>map(WritesOnly::new)
                        .orElseGet(() -> new Writes(WriteTargets.of(tokens)));
            default -> new Writes(WriteTargets.of(tokens));
        };
    }

    private static StatementEffect definition(SqlTokens tokens) {
        String verb = tokens.keyword(0);
        boolean replaces = tokens.keyword(1).equals("OR");
        int object = tokens.find(1, OBJECTS);
        int name = tokens.skip(object + 1, Set.of("IF", "NOT", "EXISTS"));

        return switch (tokens.keyword(object)) {
            case "" -> tokens.isWhole() ? new Writes(Set.of()) : new TooLong();
            case "DATABASE", "SCHEMA" ->
                verb.equals("DROP") || replaces ? new DropsSchema(tokens.text(name)) : new Harmless();
            case "TABLE", "TABLES", "SEQUENCE" -> {
                if (verb.equals("CREATE") && hasQuery(tokens, name)) {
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
            case "VIEW" -> verb.equals("DROP") ? new ChangesStoredCode() : new Creates(tokens.table(name));
            case "FUNCTION", "PROCEDURE", "PACKAGE", "LIBRARY" -> new ChangesStoredCode();
            case "INDEX" -> new Alters(tokens.table(tokens.find(name, Set.of("ON")) + 1), Alteration.OF_NO_VALUE);
            default -> new Harmless();
        };
    }

    /** Returns true if a CREATE TABLE, whose table is named at this index, also fills it from a query. */
    private static boolean hasQuery(SqlTokens tokens, int name) {
        for (int at = name; at < tokens.size(); at++) {
            String keyword = tokens.keyword(at);
            // VALUES LESS THAN and VALUES IN give a partition's bounds. A cut text may end before the second word.
            boolean givesRows = keyword.equals("VALUES")
                    && at + 1 < tokens.size()
                    && !Set.of("LESS", "IN").contains(tokens.keyword(at + 1));
            if (givesRows || keyword.equals("SELECT") || keyword.equals("TABLE")) {
                return true;
            }
        }
        return false;
    }

    private static StatementEffect alteration(SqlTokens tokens, int name) {
        return AlterClauses.read(tokens, tokens.afterTable(name), tokens.find(0, Set.of("IGNORE")) < name)
                .<StatementEffect>map(alteration -> new Alters(tokens.table(name), alteration))
                .orElseGet(() -> new Replaces(alteredTables(tokens, name)));
    }

    /** Returns the altered table, and any that it is renamed to, or exchanges or converts a partition with. */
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

    /** Reads a list of tables, as in DROP or RENAME. Options such as CASCADE are taken for names too, which is safe. */
    private static Set<TableName> everyName(SqlTokens tokens, int from) {
        Set<TableName> tables = new HashSet<>();
        Set<String> separators = Set.of("TO", ",");
        for (int at = tokens.skip(from, separators);
                at < tokens.size();
                at = tokens.skip(tokens.afterTable(at), separators)) {
            tables.add(tokens.table(at));
        }
        return tables;
    }
}
