package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.server.LoggedSchemas;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Looks up the tables that one filter's settings name on one server, and refuses those whose changes cannot be
 * followed.
 */
final class Catalogue {
    private static final int MAX_TABLES = 8192;

    private final PrimaryConnection primary;
    private final Connection connection;
    private final LoggedSchemas logged;
    private final FilterSpec spec;
    private final boolean isOnlyServer;
    private final Set<TablePattern> unmatched = new LinkedHashSet<>();

    /** @param isOnlyServer false if there are other servers, which may have a table that this one lacks */
    Catalogue(PrimaryConnection primary, LoggedSchemas logged, FilterSpec spec, boolean isOnlyServer) {
        this.primary = primary;
        this.connection = primary.connection();
        this.logged = logged;
        this.spec = spec;
        this.isOnlyServer = isOnlyServer;
    }

    ServerInfo server() {
        return primary.server();
    }

    boolean isOnlyServer() {
        return isOnlyServer;
    }

    /** The patterns and names for which this server has no table. */
    Set<TablePattern> unmatched() {
        return Set.copyOf(unmatched);
    }

    /**
     * Returns the existing tables that match a name or pattern.
     *
     * @param setting the setting that contains the pattern, for error messages
     */
    List<TableName> tables(TablePattern pattern, String setting) throws SQLException {
        List<TableName> found = pattern.isWild() ? matching(pattern, setting) : named(pattern, setting);
        if (found.isEmpty() && isOnlyServer) {
            throw new Refusal("No table on the server matches " + pattern + ". Check " + spec.setting(setting) + ".");
        }
        if (found.isEmpty()) {
            unmatched.add(pattern);
        }
        return found;
    }

    private List<TableName> named(TablePattern pattern, String setting) throws SQLException {
        TableName name = server().fold(
                        new TableName(pattern.schema().text(), pattern.table().text()));
        if (exists(name, setting)) {
            return List.of(name);
        }
        if (isOnlyServer) {
            throw missing(name, setting);
        }
        return List.of();
    }

    private List<TableName> matching(TablePattern pattern, String setting) throws SQLException {
        List<TableName> listed = listed(pattern);
        checkCount(listed.size(), setting);
        List<TableName> found = new ArrayList<>();
        for (TableName name : listed) {
            if (exists(name, setting)) {
                found.add(name);
            } else if (listed(pattern).contains(name)) {
                // A table that is no longer listed has just been dropped, which is no error.
                throw new Refusal("The server lists the table " + name + ", but does not find it by that name."
                        + " If the JDBC URL sets characterEncoding or characterSetResults, remove that.");
            }
        }
        return found;
    }

    private List<TableName> listed(TablePattern pattern) throws SQLException {
        List<TableName> names = new ArrayList<>();
        for (TablePattern ofOneSchema : pattern.bySchema()) {
            names.addAll(new WildcardTables(primary, logged, ofOneSchema).tables());
        }
        return names;
    }

    void checkCount(int tables, String setting) {
        if (tables > MAX_TABLES) {
            throw new Refusal(
                    spec.setting(setting) + " matches " + tables + " tables; the limit is " + MAX_TABLES + ".");
        }
    }

    /**
     * Queries the table itself. Unlike {@code information_schema}, that waits for DDL that is logged but not finished.
     */
    boolean exists(TableName name, String setting) throws SQLException {
        try {
            TableLockedException.rowsOf(connection, "SELECT * FROM " + name.quoted() + " LIMIT 0", name);
            return true;
        } catch (SQLSyntaxErrorException e) {
            if (Sql.isNoSuchTable(e)) {
                return false;
            }
            throw missing(name, setting);
        }
    }

    private Refusal missing(TableName name, String setting) throws SQLException {
        Optional<TableName> inOtherCase = Sql.rows(
                        connection,
                        "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE LOWER(TABLE_SCHEMA) = LOWER(?)"
                                + " AND LOWER(TABLE_NAME) = LOWER(?)",
                        name.schema(),
                        name.table())
                .stream()
                .map(row -> new TableName(row.get(0), row.get(1)))
                .filter(other -> !other.equals(name))
                .findFirst();
        return new Refusal(inOtherCase
                .map(other -> "The table " + name + " does not exist, but " + other
                        + " does, and this server minds letter case." + " Write that in " + spec.setting(setting) + ".")
                .orElse("The table " + name + " does not exist, or the account may not read it. Check "
                        + spec.setting(setting) + ", and GRANT SELECT ON " + name.quoted() + " to the account."));
    }

    TableSchema table(TableName name, TableKey key, String setting) throws SQLException {
        checkKind(name, setting);
        return table(name, Column.of(connection, name), key);
    }

    TableSchema table(TableName name, List<Column> columns, TableKey key) throws SQLException {
        List<Integer> ignored = spec.ignoredIn(name, server().foldsNames()).stream()
                .map(wanted -> column(name, columns, wanted, "ignore-columns").index())
                .toList();
        return new TableSchema(
                name, columns, RowLayout.of(primary, name, columns).columns(), key, ignored);
    }

    Column column(TableName table, List<Column> columns, String wanted, String setting) {
        return Column.named(columns, wanted)
                .orElseThrow(() -> new Refusal("The table " + table + " has no column '" + wanted + "'. In "
                        + spec.setting(setting) + ", name one of: "
                        + columns.stream().map(Column::name).collect(Collectors.joining(", "))));
    }

    Indexes indexes(TableName table) throws SQLException {
        return Indexes.of(connection, table);
    }

    void checkKind(TableName name, String setting) throws SQLException {
        List<List<String>> rows = Sql.rows(
                connection,
                "SELECT TABLE_TYPE, ENGINE FROM information_schema.TABLES" + Sql.OF_TABLE,
                name.schema(),
                name.table());
        if (rows.isEmpty()) {
            throw missing(name, setting);
        }
        List<String> found = rows.get(0);
        if (!found.get(0).equals("BASE TABLE")) {
            throw new Refusal(name + " is of the type " + found.get(0) + ", which is not supported. Set "
                    + spec.setting(setting) + " to ordinary tables only.");
        }
        // Only InnoDB lets a scan read rows that are logged but not yet visible.
        if (!found.get(1).equals("InnoDB")) {
            throw new Refusal(
                    name + " uses the " + found.get(1) + " engine, which is not supported. Convert it to InnoDB.");
        }
        if (!logged.include(name.schema())) {
            throw new Refusal("The server keeps the schema '" + name.schema() + "' out of its binlog. Change its"
                    + " binlog_do_db or binlog_ignore_db option.");
        }
    }
}
