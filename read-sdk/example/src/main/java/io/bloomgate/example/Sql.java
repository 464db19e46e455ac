package io.bloomgate.example;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;

/** Plain JDBC, without the ceremony. */
record Sql(DataSource database) {
    /** Makes a value of the current row. */
    interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    <T> List<T> all(Reader<T> reader, String sql, Object... parameters) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement select = bound(connection.prepareStatement(sql), parameters);
                ResultSet rows = select.executeQuery()) {
            List<T> values = new ArrayList<>();
            while (rows.next()) {
                values.add(reader.read(rows));
            }
            return values;
        }
    }

    <T> Optional<T> first(Reader<T> reader, String sql, Object... parameters) throws SQLException {
        return all(reader, sql, parameters).stream().findFirst();
    }

    /** Returns the new row's id, if the statement added one. */
    Optional<Long> insert(String sql, Object... parameters) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement insert =
                        bound(connection.prepareStatement(sql, Statement.RETURN_GENERATED_KEYS), parameters)) {
            insert.executeUpdate();
            try (ResultSet key = insert.getGeneratedKeys()) {
                return key.next() ? Optional.of(key.getLong(1)) : Optional.empty();
            }
        }
    }

    /** Whether it found a row. */
    boolean update(String sql, Object... parameters) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement update = bound(connection.prepareStatement(sql), parameters)) {
            return update.executeUpdate() > 0;
        }
    }

    private static PreparedStatement bound(PreparedStatement statement, Object[] parameters) throws SQLException {
        for (int nth = 0; nth < parameters.length; nth++) {
            statement.setObject(nth + 1, parameters[nth]);
        }
        return statement;
    }
}
