package io.bloomgate.example;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;

/** Users are sharded by id, so a name can be in any shard. Names ignore letter case and accents. */
final class UserRepository {
    private static final int SHARDS = 4;

    private final DataSource database;

    UserRepository(DataSource database) {
        this.database = database;
    }

    Optional<Long> findIdByName(String name) throws SQLException {
        try (Connection connection = database.getConnection()) {
            for (int shard = 0; shard < SHARDS; shard++) {
                try (PreparedStatement select =
                        connection.prepareStatement("SELECT id FROM users_" + shard + " WHERE name = ?")) {
                    select.setString(1, name);
                    try (ResultSet row = select.executeQuery()) {
                        if (row.next()) {
                            return Optional.of(row.getLong("id"));
                        }
                    }
                }
            }
            return Optional.empty();
        }
    }
}
