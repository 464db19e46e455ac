package io.bloomgate.daemon.inspect;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Source;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLSyntaxErrorException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds a filter's tables and column, and refuses those whose every change the daemon could not follow. */
public final class Inspector {
    private static final int MAX_TABLES = 8192;

    private static final Set<String> SYSTEM_SCHEMAS =
            Set.of("mysql", "sys", "information_schema", "performance_schema");

    private final Primary primary;
    private final Connection connection;
    private final Source source;
    private final KeyTypes keyTypes;
    private final List<Table> tables = new ArrayList<>();
    private final Set<TableName> keyless = new HashSet<>();

    private Inspector(Primary primary, Source source) {
        this.primary = primary;
        this.connection = primary.connection();
        this.source = source;
        this.keyTypes = new KeyTypes(primary);
    }

    /** {@code announced}: tables that the binlog has named, which the account may be unable to list. */
    public static Shards inspect(Primary primary, Source source, Collection<TableName> announced) throws SQLException {
        synchronized (primary) {
            return new Inspector(primary, source).inspect(announced);
        }
    }

    private Shards inspect(Collection<TableName> announced) throws SQLException {
        for (TableName name : announced) {
            exists(name);
        }
        Set<TableName> named = new LinkedHashSet<>();
        Set<TableName> matched = new LinkedHashSet<>();
        for (TablePattern pattern : source.tables()) {
            if (pattern.isWild()) {
                matched.addAll(matching(pattern));
            } else {
                TableName name =
                        new TableName(pattern.schema().text(), pattern.table().text());
                named.add(primary.server().foldsNames() ? name.lowerCase() : name);
            }
        }
        matched.addAll(named);
        if (matched.size() > MAX_TABLES) {
            throw new Refusal(source.setting("table") + " matches " + matched.size() + " tables; the limit is "
                    + MAX_TABLES + ".");
        }
        for (TableName name : matched) {
            inspect(name, named.contains(name));
        }
        if (tables.isEmpty()) {
            throw new Refusal("No table that " + source.setting("table") + " matches has a column '" + source.column()
                    + "'. Check " + source.setting("column") + ".");
        }
        return new Shards(primary.server(), List.copyOf(tables), Set.copyOf(keyless), keyTypes.encoding());
    }

    private List<TableName> matching(TablePattern pattern) throws SQLException {
        List<TableName> names = new ArrayList<>();
        for (List<String> schema : Sql.rows(connection, "SHOW DATABASES")) {
            if (pattern.schema().matches(schema.get(0), primary.server().foldsNames())
                    && !SYSTEM_SCHEMAS.contains(schema.get(0))) {
                Sql.rows(connection, "SHOW TABLES FROM " + TableName.quote(schema.get(0))).stream()
                        .map(table -> new TableName(schema.get(0), table.get(0)))
                        .filter(name -> pattern.matches(name, primary.server().foldsNames()))
                        .forEach(names::add);
            }
        }
        if (names.isEmpty()) {
            throw new Refusal("No table that the account may read matches " + pattern + ". Check "
                    + source.setting("table") + ", and GRANT SELECT on the tables.");
        }
        return names;
    }

    /** Unlike {@code information_schema}, this waits for DDL that is in the binlog but has not finished. */
    private boolean exists(TableName name) throws SQLException {
        try {
            Sql.rows(connection, "SELECT * FROM " + name.quoted() + " LIMIT 0");
            return true;
        } catch (SQLSyntaxErrorException e) {
            if (e.getErrorCode() == MysqlErrorNumbers.ER_NO_SUCH_TABLE
                    || e.getErrorCode() == MysqlErrorNumbers.ER_BAD_DB_ERROR) {
                return false;
            }
            throw missing(name);
        }
    }

    private Refusal missing(TableName name) {
        return new Refusal("The table " + name + " does not exist, or the account may not read it. Check "
                + source.setting("table") + ", and GRANT SELECT ON " + name.quoted() + " to the account.");
    }

    private void inspect(TableName name, boolean required) throws SQLException {
        if (!exists(name)) {
            if (required) {
                throw missing(name);
            }
            return;
        }
        List<Column> columns = Column.of(connection, name);
        Optional<Column> key = find(columns, source.column());
        if (key.isEmpty() && !required) {
            keyless.add(name);
            return;
        }
        checkKind(name);
        KeyColumn keyColumn =
                keyTypes.accept(name, key.orElseThrow(() -> noColumn(name, source.column(), "column", columns)));
        List<Integer> ignored = source.ignoredColumns().stream()
                .map(wanted ->
                        find(columns, wanted).orElseThrow(() -> noColumn(name, wanted, "ignore-columns", columns)))
                .map(Column::index)
                .toList();
        try {
            tables.add(new Table(name, columns.size(), keyColumn, ignored, Cascades.reaching(connection, name)));
        } catch (SQLSyntaxErrorException e) {
            throw new Refusal("Cannot read the definition of " + name + " (" + e.getMessage()
                    + "). GRANT SELECT on the whole table to the daemon's account.");
        }
    }

    private static Optional<Column> find(List<Column> columns, String name) {
        return columns.stream().filter(column -> column.isNamed(name)).findFirst();
    }

    private Refusal noColumn(TableName table, String wanted, String setting, List<Column> columns) {
        return new Refusal("The table " + table + " has no column '" + wanted + "'. Set " + source.setting(setting)
                + " to one of: " + columns.stream().map(Column::name).collect(Collectors.joining(", ")));
    }

    private void checkKind(TableName name) throws SQLException {
        List<String> found =
                about(name, "SELECT TABLE_TYPE, ENGINE FROM information_schema.TABLES" + Sql.OF_TABLE).stream()
                        .findFirst()
                        .orElseThrow(() -> missing(name));
        if (!found.get(0).equals("BASE TABLE")) {
            throw new Refusal(name + " is of the type " + found.get(0) + ", which is not supported. Set "
                    + source.setting("table") + " to ordinary tables only.");
        }
        // No other engine shows a scan the rows that are logged but not yet visible.
        if (!found.get(1).equals("InnoDB")) {
            throw new Refusal(
                    name + " uses the " + found.get(1) + " engine, which is not supported. Convert it to InnoDB.");
        }
        if (primary.server().mariaDb()
                && !about(
                                name,
                                "SELECT 1 FROM information_schema.STATISTICS" + Sql.OF_TABLE
                                        + " AND INDEX_TYPE = 'HASH'")
                        .isEmpty()) {
            throw new Refusal(name + " has a UNIQUE ... USING HASH index, whose hidden column cannot be decoded."
                    + " Replace it with a unique index on a prefix or on a stored hash.");
        }
        if (!primary.logs(name.schema())) {
            throw new Refusal("The server keeps the schema '" + name.schema() + "' out of its binlog. Change its"
                    + " binlog_do_db or binlog_ignore_db option.");
        }
    }

    private List<List<String>> about(TableName name, String sql) throws SQLException {
        return Sql.rows(connection, sql, name.schema(), name.table());
    }
}
