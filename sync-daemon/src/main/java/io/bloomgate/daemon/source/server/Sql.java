package io.bloomgate.daemon.source.server;

import com.mysql.cj.exceptions.MysqlErrorNumbers;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * Runs queries. If a connection has a {@link SameServerCheck}, a query that ran on another server throws
 * {@link OtherServerException}.
 */
public final class Sql {
    /** Narrows a view of {@code information_schema} to the schema and table given as parameters. */
    public static final String OF_TABLE = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

    /** The fetch size that makes the driver stream rows. It then also reads a request's results one at a time. */
    private static final int STREAM = Integer.MIN_VALUE;

    /** Receives a result set that is positioned on the next row. */
    public interface RowReader {
        void read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    /** Returns a small result as text, with the empty string for {@code NULL}. */
    public static List<List<String>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        forEach(connection, sql, row -> rows.add(text(row)), parameters);
        return rows;
    }

    /** Returns the values of these expressions. The explicit limit overrides a session's {@code sql_select_limit}. */
    public static List<String> selectOne(Connection connection, String columns, Object... parameters)
            throws SQLException {
        return rows(connection, "SELECT " + columns + " LIMIT 1", parameters).get(0);
    }

    /** Runs a statement that has no result. */
    public static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Streams a result of any size. */
    public static void forEach(Connection connection, String sql, RowReader reader, Object... parameters)
            throws SQLException {
        SameServerCheck sameServer = SameServerCheck.on(connection);
        String request = sameServer == null ? sql : SameServerCheck.QUERY + "; " + sql;
        try (Statement statement =
                parameters.length == 0 ? connection.createStatement() : connection.prepareStatement(request)) {
            statement.setFetchSize(STREAM);
            if (parameters.length == 0) {
                statement.setEscapeProcessing(false);
                statement.execute(request);
            } else {
                bindAndExecute((PreparedStatement) statement, parameters);
            }
            if (sameServer != null) {
                checkServer(statement, sameServer);
            }
            try (ResultSet result = statement.getResultSet()) {
                while (result.next()) {
                    reader.read(result);
                }
            }
        }
    }

    private static void bindAndExecute(PreparedStatement statement, Object... parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        statement.execute();
    }

    /** Checks the identity in the first result, and moves on to the second result. */
    private static void checkServer(Statement statement, SameServerCheck sameServer) throws SQLException {
        ResultSet identity = statement.getResultSet();
        identity.next();
        List<String> server = text(identity);
        try {
            statement.getMoreResults();
        } catch (SQLException failed) {
            // "No such table" from another server says nothing about the expected one.
            sameServer.check(server);
            throw failed;
        }
        if (!sameServer.equals(SameServerCheck.of(server))) {
            // The connection cannot be used while a result is unread.
            statement.getResultSet().close();
            throw new OtherServerException();
        }
    }

    /** Runs several statements as one request, and returns their small results. The caller must check the server. */
    public static List<List<List<String>>> results(Connection connection, String statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            List<List<List<String>>> results = new ArrayList<>();
            for (boolean more = statement.execute(statements); more; more = statement.getMoreResults()) {
                List<List<String>> rows = new ArrayList<>();
                for (ResultSet result = statement.getResultSet(); result.next(); ) {
                    rows.add(text(result));
                }
                results.add(rows);
            }
            return results;
        }
    }

    /** Runs {@code SHOW STATUS} or {@code SHOW VARIABLES}, and returns the values by their names in lower case. */
    public static Map<String, String> named(Connection connection, String show) throws SQLException {
        return byName(rows(connection, show));
    }

    public static Map<String, String> byName(List<List<String>> namesAndValues) {
        return namesAndValues.stream()
                .collect(Collectors.toMap(row -> row.get(0).toLowerCase(Locale.ROOT), row -> row.get(1)));
    }

    /** Whether the server says that the table, or its schema, does not exist. */
    public static boolean isNoSuchTable(SQLException failure) {
        return failure.getErrorCode() == MysqlErrorNumbers.ER_NO_SUCH_TABLE
                || failure.getErrorCode() == MysqlErrorNumbers.ER_BAD_DB_ERROR;
    }

    private static List<String> text(ResultSet result) throws SQLException {
        List<String> row = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
            row.add(Objects.requireNonNullElse(result.getString(column), ""));
        }
        return row;
    }
}
