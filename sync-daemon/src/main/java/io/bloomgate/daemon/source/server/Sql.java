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
 * Runs queries. On a {@link PrimaryConnection}'s connection, each throws {@link OtherServerException} unless it ran on
 * that server.
 */
public final class Sql {
    /** Narrows a view of {@code information_schema} to the schema and table given as parameters. */
    public static final String OF_TABLE = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

    /** The driver's sign to stream rows. It then also reads a request's results one at a time. */
    private static final int STREAM = Integer.MIN_VALUE;

    /** Is given a result that stands on its next row. */
    public interface RowReader {
        void read(ResultSet row) throws SQLException;
    }

    private Sql() {}

    /** A small result, as text. A {@code NULL} is returned as the empty string. */
    public static List<List<String>> rows(Connection connection, String sql, Object... parameters) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        forEach(connection, sql, row -> rows.add(text(row)), parameters);
        return rows;
    }

    /** Streams a result of any size. */
    public static void forEach(Connection connection, String sql, RowReader reader, Object... parameters)
            throws SQLException {
        SameServerCheck pin = SameServerCheck.on(connection);
        String request = pin == null ? sql : SameServerCheck.QUERY + "; " + sql;
        try (Statement statement =
                parameters.length == 0 ? connection.createStatement() : connection.prepareStatement(request)) {
            statement.setFetchSize(STREAM);
            if (parameters.length == 0) {
                statement.setEscapeProcessing(false);
                statement.execute(request);
            } else {
                execute((PreparedStatement) statement, parameters);
            }
            if (pin != null) {
                skipProof(statement, pin);
            }
            try (ResultSet result = statement.getResultSet()) {
                while (result.next()) {
                    reader.read(result);
                }
            }
        }
    }

    private static void execute(PreparedStatement statement, Object... parameters) throws SQLException {
        for (int i = 0; i < parameters.length; i++) {
            statement.setObject(i + 1, parameters[i]);
        }
        statement.execute();
    }

    /** Checks the first result, and moves on to the second. */
    private static void skipProof(Statement statement, SameServerCheck pin) throws SQLException {
        ResultSet proof = statement.getResultSet();
        proof.next();
        List<String> server = text(proof);
        try {
            statement.getMoreResults();
        } catch (SQLException failed) {
            // "No such table" from another server says nothing of ours.
            pin.check(server);
            throw failed;
        }
        if (!pin.equals(SameServerCheck.of(server))) {
            // The connection is of no use while a result is unread.
            statement.getResultSet().close();
            throw new OtherServerException();
        }
    }

    /** Each statement's small result. The caller checks the {@link SameServerCheck}. */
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

    /** The first row of each of those, or an empty list for none. */
    static List<List<String>> firstRows(Connection connection, String statements) throws SQLException {
        return results(connection, statements).stream()
                .map(rows -> rows.isEmpty() ? List.<String>of() : rows.get(0))
                .toList();
    }

    /** The result of {@code SHOW STATUS} or {@code SHOW VARIABLES}, with the names in lower case. */
    public static Map<String, String> named(Connection connection, String show) throws SQLException {
        return rows(connection, show).stream()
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
