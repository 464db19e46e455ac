package io.bloomgate.daemon.source.server;

import static com.google.common.base.Preconditions.checkState;

import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import com.mysql.cj.jdbc.result.ResultSetImpl;
import com.mysql.cj.protocol.ResultsetRows;
import com.mysql.cj.protocol.a.MysqlTextValueDecoder;
import com.mysql.cj.result.Row;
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
import java.util.function.Consumer;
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

    /** A row's cells as the server has sent them, counted from zero. None may be {@code NULL}. */
    public interface Cells {
        byte[] get(int column);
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
        RowReader eachRow = result -> {
            while (result.next()) {
                reader.read(result);
            }
        };
        query(connection, sql, eachRow, parameters);
    }

    /**
     * Streams a result in the text protocol. It reads the driver's rows directly, since a {@link ResultSet} takes locks
     * for each row and cell, which costs more than the server's work on them.
     */
    public static void forEachText(Connection connection, String sql, Consumer<Cells> reader) throws SQLException {
        query(connection, sql, result -> {
            ResultsetRows rows = result.unwrap(ResultSetImpl.class).getRows();
            try {
                for (Row row = rows.next(); row != null; row = rows.next()) {
                    reader.accept(row::getBytes);
                }
            } catch (CJException e) {
                throw SQLExceptionsMapping.translateException(e);
            }
            // The rows also end if another thread closes the result, and then this throws.
            checkState(!result.next());
        });
    }

    /** Parses a cell that holds a whole number. */
    public static long number(byte[] cell) {
        return MysqlTextValueDecoder.getLong(cell, 0, cell.length);
    }

    /** Calls the reader once, with the result before its first row. */
    private static void query(Connection connection, String sql, RowReader reader, Object... parameters)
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
                reader.read(result);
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
