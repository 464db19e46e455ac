package io.bloomgate.example;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import javax.sql.DataSource;

/** Plain JDBC. The writes know nothing of Bloomgate: the daemon sees them in the binlog. */
final class PostRepository {
    private final DataSource database;

    PostRepository(DataSource database) {
        this.database = database;
    }

    Optional<Post> findById(long id) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement select = connection.prepareStatement("SELECT title FROM posts WHERE id = ?")) {
            select.setLong(1, id);
            try (ResultSet row = select.executeQuery()) {
                return row.next() ? Optional.of(new Post(id, row.getString("title"))) : Optional.empty();
            }
        }
    }

    Post publish(String title) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement insert = connection.prepareStatement(
                        "INSERT INTO posts (title) VALUES (?)", Statement.RETURN_GENERATED_KEYS)) {
            insert.setString(1, title);
            insert.executeUpdate();
            try (ResultSet key = insert.getGeneratedKeys()) {
                key.next();
                return new Post(key.getLong(1), title);
            }
        }
    }

    Optional<Post> edit(long id, String title) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement update = connection.prepareStatement("UPDATE posts SET title = ? WHERE id = ?")) {
            update.setString(1, title);
            update.setLong(2, id);
            return update.executeUpdate() > 0 ? Optional.of(new Post(id, title)) : Optional.empty();
        }
    }
}
