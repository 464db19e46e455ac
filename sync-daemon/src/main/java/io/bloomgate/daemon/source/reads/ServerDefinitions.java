package io.bloomgate.daemon.source.reads;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.Multimaps;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.TableOutline;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.server.SessionSettings;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.Tables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads each definition from a server when it is first needed, and remembers it. For one thread at a time. */
final class ServerDefinitions implements Definitions {
    private static final int MAX_REMEMBERED = 10_000;

    private static final Set<Integer> DENIED = Set.of(
            MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR,
            MysqlErrorNumbers.ER_TABLEACCESS_DENIED_ERROR,
            MysqlErrorNumbers.ER_COLUMNACCESS_DENIED_ERROR,
            MysqlErrorNumbers.ER_VIEW_NO_EXPLAIN);

    /**
     * The errors of a built-in's call with the wrong arguments. 3566 is MySQL's for a function that only it may call.
     */
    private static final Set<Integer> OF_BUILT_INS = Set.of(
            MysqlErrorNumbers.ER_PARSE_ERROR,
            MysqlErrorNumbers.ER_WRONG_PARAMCOUNT_TO_NATIVE_FCT,
            MysqlErrorNumbers.ER_ILLEGAL_VALUE_FOR_TYPE,
            3566);

    private static final Set<Integer> OF_STORED_FUNCTIONS = Set.of(
            MysqlErrorNumbers.ER_DBACCESS_DENIED_ERROR,
            MysqlErrorNumbers.ER_SP_DOES_NOT_EXIST,
            MysqlErrorNumbers.ER_PROCACCESS_DENIED_ERROR,
            MysqlErrorNumbers.ER_FUNC_INEXISTENT_NAME_COLLISION);

    /** The server failed, or a table stayed locked. */
    static final class Unavailable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Unavailable(String why, Exception cause) {
            super(why, cause);
        }
    }

    private interface Query<T> {
        T run() throws SQLException;
    }

    private final Database database;
    private final Cache<List<Object>, Object> remembered =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED).build();
    private @Nullable PrimaryConnection primary;
    private @Nullable ServerInfo server;

    ServerDefinitions(Database database) {
        this.database = database;
    }

    /** The server's {@link Tables#SERVER_IDENTITY}. */
    String identity() {
        return once(() -> Sql.selectOne(connection(), Tables.SERVER_IDENTITY).get(0), "identity");
    }

    @Override
    public boolean foldsNames() {
        return once(() -> primary().server().foldsNames(), "folds");
    }

    /** A server admits that a schema does not exist only to an account that could have read it. */
    @Override
    public boolean showsEveryTable() {
        return once(() -> showCreate(new TableName("bloomgate probe", "probe")).isPresent(), "every table");
    }

    @Override
    public boolean isLogged(String schema) {
        return once(() -> primary().loggedSchemas(), "logged").include(schema);
    }

    @Override
    public List<String> schemas() {
        return once(() -> column("SELECT SCHEMA_NAME FROM information_schema.SCHEMATA"), "schemas");
    }

    @Override
    public List<TableName> tables(String schema) {
        return listing(schema).values().asList();
    }

    @Override
    public List<TableName> named(TableName name) {
        return schemas().stream()
                .filter(name.schema()::equalsIgnoreCase)
                .flatMap(schema -> listing(schema).get(name.lowerCase()).stream())
                .toList();
    }

    private ImmutableListMultimap<TableName, TableName> listing(String schema) {
        return once(
                () -> Multimaps.index(
                        column("SHOW TABLES FROM " + TableName.quote(schema)).stream()
                                .map(table -> new TableName(schema, table))
                                .toList(),
                        TableName::lowerCase),
                "tables",
                schema);
    }

    @Override
    public Optional<TableOutline> outline(TableName table) {
        List<String> created = once(() -> showCreate(table), "create", table)
                .orElseThrow(() -> new Untraceable("The daemon may not see the definition of " + table
                        + ". GRANT SELECT, SHOW VIEW ON " + table.quoted() + " to its account."));
        // A view's row has two more columns.
        return created.size() == 2
                ? Optional.of(once(() -> readOutline(table, created.get(1)), "outline", table))
                : Optional.empty();
    }

    private TableOutline readOutline(TableName table, String definition) throws SQLException {
        Connection connection = connection();
        try {
            return TableOutline.read(connection, table, definition);
        } catch (Refusal unreadable) {
            throw new Untraceable(String.valueOf(unreadable.getMessage()));
        }
    }

    /** Returns nothing if the account lacks a grant, and an empty row if there is no such table. */
    private Optional<List<String>> showCreate(TableName table) throws SQLException {
        Connection connection = connection();
        try {
            return Optional.of(
                    Sql.rows(connection, "SHOW CREATE TABLE " + table.quoted()).get(0));
        } catch (SQLException e) {
            if (Sql.isNoSuchTable(e)) {
                return Optional.of(List.of());
            }
            if (DENIED.contains(e.getErrorCode())) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public Optional<String> view(TableName view) {
        String query = "SELECT VIEW_DEFINITION FROM information_schema.VIEWS" + Sql.OF_TABLE;
        return once(() -> column(query, view.schema(), view.table()), "view", view).stream()
                .filter(definition -> !definition.isEmpty())
                .findFirst();
    }

    @Override
    public List<String> routines(TableName name) {
        List<String> bodies = once(() -> readRoutines(name), "routines", name);
        return bodies.contains("") ? List.of() : bodies;
    }

    /** {@code ROUTINE_DEFINITION} has lost the escapes of its strings, so that code could pass for a string. */
    private List<String> readRoutines(TableName name) throws SQLException {
        List<String> bodies = new ArrayList<>();
        for (String type : column(
                "SELECT ROUTINE_TYPE FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?",
                name.schema(),
                name.table())) {
            bodies.add(Sql.rows(connection(), "SHOW CREATE " + type + " " + name.quoted())
                    .get(0)
                    .get(2));
        }
        return bodies;
    }

    @Override
    public boolean isBuiltIn(String word, boolean isQuoted) {
        String name = isQuoted ? TableName.quote(word) : word;
        // MariaDB knows the constructors of geometries, such as POINT, only with their arguments.
        return word.matches("[A-Za-z_]\\w{0,63}")
                && once(() -> isBuiltIn(name + "()") || isBuiltIn(name + "(NULL, NULL)"), "built in", name);
    }

    /** The call is only prepared. The session's schema has no functions, so a stored one fails whatever the grants. */
    private boolean isBuiltIn(String call) throws SQLException {
        Connection connection = connection();
        try {
            Sql.execute(connection, "PREPARE probe FROM 'SELECT " + call + "'");
            return true;
        } catch (SQLException e) {
            if (OF_STORED_FUNCTIONS.contains(e.getErrorCode())) {
                return false;
            }
            if (OF_BUILT_INS.contains(e.getErrorCode())) {
                return true;
            }
            throw e;
        }
    }

    private List<String> column(String query, Object... parameters) throws SQLException {
        return Sql.rows(connection(), query, parameters).stream()
                .map(row -> row.get(0))
                .toList();
    }

    @SuppressWarnings("unchecked") // The first part of a key stands for one query, and so for one type.
    private <T> T once(Query<T> query, Object... key) {
        T result = (T) remembered.getIfPresent(List.of(key));
        if (result == null) {
            try {
                result = query.run();
            } catch (SQLException | Refusal e) {
                // The next connection may lead to another server.
                disconnect();
                forget();
                throw new Unavailable(database.explain(e), e);
            }
            remembered.put(List.of(key), result);
        }
        return result;
    }

    private Connection connection() throws SQLException {
        return primary().connection();
    }

    private PrimaryConnection primary() throws SQLException {
        if (primary == null) {
            primary = server == null ? database.connect() : database.connectTo(server);
            server = primary.server();
            SessionSettings.limitLockWaits(primary.connection());
            Sql.execute(primary.connection(), "USE information_schema");
        }
        return primary;
    }

    /** Makes each definition be read again. */
    void forget() {
        remembered.invalidateAll();
        server = primary == null ? null : server;
    }

    void disconnect() {
        if (primary != null) {
            primary.closeQuietly();
            primary = null;
        }
    }
}
