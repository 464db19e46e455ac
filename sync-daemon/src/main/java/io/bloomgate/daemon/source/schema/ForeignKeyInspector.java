package io.bloomgate.daemon.source.schema;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.server.LoggedSchemas;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the cascading foreign keys that lead into a filter's own or joined tables, by walking from each child to its
 * parents.
 *
 * <p>It parses {@code SHOW CREATE TABLE}, because MariaDB hides {@code REFERENTIAL_CONSTRAINTS} from an account that
 * has only {@code SELECT}. That statement also needs a grant on the whole table, which proves that no column is hidden.
 */
final class ForeignKeyInspector {
    private static final String NAME = "`(?:[^`]|``)++`";
    private static final String NAMES = "(?:" + NAME + ",? ?)++";
    private static final Pattern FOREIGN_KEY = Pattern.compile("(?m)^\\s*CONSTRAINT " + NAME + " FOREIGN KEY \\((?<own>"
            + NAMES + ")\\) REFERENCES (?:(?<schema>" + NAME + ")\\.)?(?<table>" + NAME + ") ?\\((?<columns>" + NAMES
            + ")\\)(?<actions>.*)$");
    private static final Pattern COLUMN = Pattern.compile(NAME);

    private final PrimaryConnection primary;
    private final LoggedSchemas logged;
    private final Set<TableName> visited = new HashSet<>();
    private final Map<TableName, List<Column>> columns = new HashMap<>();
    private final Map<TableName, RowLayout> layouts = new HashMap<>();
    private final List<CascadingForeignKey> found = new ArrayList<>();
    private final Set<TableName> missingParents = new HashSet<>();

    private ForeignKeyInspector(PrimaryConnection primary, LoggedSchemas logged) {
        this.logged = logged;
        this.primary = primary;
    }

    static ForeignKeyGraph reaching(
            PrimaryConnection primary, LoggedSchemas logged, List<TableSchema> tables, JoinedTables joins)
            throws SQLException {
        ForeignKeyInspector cascades = new ForeignKeyInspector(primary, logged);
        for (TableSchema table : Iterables.concat(tables, joins.tables().values())) {
            TableName name = primary.server().fold(table.name());
            cascades.columns.put(name, table.columns());
            cascades.visit(name);
        }
        return new ForeignKeyGraph(primary.server(), tables, joins, cascades.found, cascades.missingParents);
    }

    private void visit(TableName child) throws SQLException {
        if (!visited.add(child)) {
            return;
        }
        Matcher key = FOREIGN_KEY.matcher(definition(child));
        while (key.find()) {
            Action onDelete = action(key.group("actions"), "DELETE");
            Action onUpdate = action(key.group("actions"), "UPDATE");
            TableName parent = primary.server().fold(parent(key, child));
            if ((onDelete != Action.NONE || onUpdate != Action.NONE) && checkParent(parent, child)) {
                List<LinkColumn> own = links(child, key.group("own"), child);
                found.add(new CascadingForeignKey(
                        child,
                        own,
                        parent,
                        links(parent, key.group("columns"), child),
                        layoutOf(parent),
                        onDelete,
                        onUpdate,
                        Indexes.of(primary.connection(), child).beginWithOneOf(CascadingForeignKey.names(own))));
                visit(parent);
            }
        }
    }

    /** The foreign keys in this result of {@code SHOW CREATE TABLE}. */
    static List<TableOutline.Parent> parents(TableName child, String definition) {
        List<TableOutline.Parent> parents = new ArrayList<>();
        for (Matcher key = FOREIGN_KEY.matcher(definition); key.find(); ) {
            String actions = key.group("actions");
            parents.add(
                    new TableOutline.Parent(parent(key, child), action(actions, "DELETE"), action(actions, "UPDATE")));
        }
        return parents;
    }

    private static TableName parent(Matcher key, TableName child) {
        return new TableName(
                key.group("schema") == null ? child.schema() : unquote(key.group("schema")),
                unquote(key.group("table")));
    }

    private static Action action(String actions, String event) {
        if (actions.contains("ON " + event + " CASCADE")) {
            return Action.CASCADE;
        }
        return actions.contains("ON " + event + " SET") ? Action.SET_NULL : Action.NONE;
    }

    /** Returns false if the parent does not exist, and refuses one that is not logged or cannot be read. */
    private boolean checkParent(TableName parent, TableName child) throws SQLException {
        if (!logged.include(parent.schema())) {
            throw new Refusal(whyParentMatters(parent, child) + " the server keeps the schema '" + parent.schema()
                    + "' out of its binlog. Change its binlog_do_db or binlog_ignore_db option.");
        }
        try {
            // This comes before any query of information_schema, since it waits for DDL that is logged but not
            // finished.
            showCreate(parent);
            return true;
        } catch (SQLSyntaxErrorException e) {
            // A server says that a table does not exist only to an account that could have read it.
            if (!Sql.isNoSuchTable(e)) {
                throw unreadable(parent, child);
            }
            missingParents.add(parent);
            return false;
        }
    }

    private List<Column> columnsOf(TableName table) throws SQLException {
        if (!columns.containsKey(table)) {
            columns.put(table, Column.of(primary.connection(), table));
        }
        return columns.getOrDefault(table, List.of());
    }

    private RowLayout layoutOf(TableName parent) throws SQLException {
        RowLayout layout = layouts.get(parent);
        if (layout == null) {
            layout = RowLayout.of(primary, parent, columnsOf(parent));
            layouts.put(parent, layout);
        }
        return layout;
    }

    private List<LinkColumn> links(TableName table, String names, TableName child) throws SQLException {
        List<Column> own = columnsOf(table);
        return COLUMN.matcher(names)
                .results()
                .map(name -> Column.named(own, unquote(name.group())).orElseThrow(() -> unreadable(table, child)))
                .map(LinkColumn::of)
                .toList();
    }

    private String definition(TableName table) throws SQLException {
        try {
            return showCreate(table);
        } catch (SQLSyntaxErrorException e) {
            throw new Refusal("Cannot read the definition of " + table + " (" + e.getMessage() + "). GRANT SELECT ON "
                    + table.quoted() + " to the daemon's account: a grant on its columns is not enough.");
        }
    }

    private String showCreate(TableName table) throws SQLException {
        return TableLockedException.rowsOf(primary.connection(), "SHOW CREATE TABLE " + table.quoted(), table)
                .get(0)
                .get(1);
    }

    private static Refusal unreadable(TableName parent, TableName child) {
        return new Refusal(whyParentMatters(parent, child) + " it cannot be read. GRANT SELECT ON " + parent.quoted()
                + " to the daemon's account: a grant on its columns is not enough.");
    }

    private static String whyParentMatters(TableName parent, TableName child) {
        return "Changes to " + parent + " cascade into " + child + ", so the daemon must watch it, but";
    }

    private static String unquote(String name) {
        return name.substring(1, name.length() - 1).replace("``", "`");
    }
}
