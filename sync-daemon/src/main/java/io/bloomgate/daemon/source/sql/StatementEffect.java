package io.bloomgate.daemon.source.sql;

import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What a statement in the binlog may have done to tables. */
public sealed interface StatementEffect {
    /** The statement changed no table's rows or columns. */
    record Harmless() implements StatementEffect {}

    /** The statement made an empty table or a view, or did nothing because that existed already. */
    record Creates(TableName table) implements StatementEffect {}

    record Alters(TableName table, Alteration alteration) implements StatementEffect {}

    record Drops(Set<TableName> tables) implements StatementEffect {}

    /** These names may now stand for any rows and columns, as after a rename or an ALTER that is not understood. */
    record Replaces(Set<TableName> tables) implements StatementEffect {}

    /** A view or a stored routine was made, changed or dropped. No row changed, but any query may now read others. */
    record ChangesStoredCode() implements StatementEffect {}

    /** An account may now see other tables, views or routines than before. */
    record ChangesGrants() implements StatementEffect {}

    record DropsSchema(String schema) implements StatementEffect {}

    /** The statement wrote to this table and to no other. {@link MaintenanceWrites} says how that is known. */
    record WritesOnly(TableName table) implements StatementEffect {}

    /**
     * The statement wrote rows. The daemon cannot see triggers, views or functions, so any table may have been reached.
     *
     * @param targets the tables that it names as written, and perhaps more; empty if they are not known
     */
    record Writes(Set<TableName> targets) implements StatementEffect {}

    /** The statement is too long to be read to its end, and may be DDL on any table. */
    record TooLong() implements StatementEffect {}

    /**
     * Returns the effects under each way in which the server may have read a statement. The caller must allow for all.
     *
     * @param texts the statement, decoded in each character set that it may be in
     * @param isWhole false if the texts are only the statement's start
     */
    static Set<StatementEffect> readings(List<String> texts, String defaultSchema, boolean isWhole) {
        return SqlTokens.readings(texts, defaultSchema, isWhole).stream()
                .flatMap(StatementClassifier::effectsOf)
                .collect(Collectors.toSet());
    }
}
