package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.schema.TableOutline;
import java.util.List;
import java.util.Optional;

/** One server's catalogue, as far as the daemon's account sees it. A method throws if the server fails. */
interface Definitions {
    /** Whether the server ignores the case of tables' names and aliases. */
    boolean foldsNames();

    /** Whether the account may read every schema, so that a word which names no known table names none at all. */
    boolean showsEveryTable();

    boolean isLogged(String schema);

    List<String> schemas();

    /** The tables and views of one of the {@link #schemas}. */
    List<TableName> tables(String schema);

    /** The tables and views with this name, in any case. */
    List<TableName> named(TableName name);

    /**
     * Empty for a view, and for a table that does not exist.
     *
     * @throws Untraceable if the account may not see the definition
     */
    Optional<TableOutline> outline(TableName table);

    /** The view's {@code SELECT}, if the account may see it. */
    Optional<String> view(TableName view);

    /** The bodies of the stored functions and procedures with this name. Empty unless the account may see them all. */
    List<String> routines(TableName name);

    /** Whether this word before a parenthesis is a keyword or a function of the server's own. */
    boolean isBuiltIn(String word, boolean isQuoted);

    default boolean isSameName(String one, String other) {
        return foldsNames() ? one.equalsIgnoreCase(other) : one.equals(other);
    }

    /** The table or view that a statement means by this name. */
    default Optional<TableName> find(TableName name) {
        return named(name).stream()
                .filter(table -> isSameName(table.schema(), name.schema()) && isSameName(table.table(), name.table()))
                .findFirst();
    }

    default List<TableName> matching(TablePattern pattern) {
        return schemas().stream()
                .filter(schema -> pattern.schema().matches(schema, foldsNames()) && !isOfServer(schema))
                .flatMap(schema -> tables(schema).stream())
                .filter(table -> pattern.matches(table, foldsNames()))
                .toList();
    }

    /** Whether the server itself fills this schema, which the binlog does not show. */
    static boolean isOfServer(String schema) {
        return schema.matches("(?i)information_schema|performance_schema|mysql|sys");
    }
}
