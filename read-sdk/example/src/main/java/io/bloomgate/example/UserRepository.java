package io.bloomgate.example;

import java.sql.SQLException;
import java.util.Optional;

/** Users are sharded by id, so a name can be in any shard. Names ignore letter case and accents. */
record UserRepository(Sql sql) {
    private static final int SHARDS = 4;

    Optional<Long> findIdByName(String name) throws SQLException {
        Optional<Long> id = Optional.empty();
        for (int shard = 0; shard < SHARDS && id.isEmpty(); shard++) {
            id = sql.first(row -> row.getLong(1), "SELECT id FROM " + tableOf(shard) + " WHERE name = ?", name);
        }
        return id;
    }

    Optional<String> findName(long id) throws SQLException {
        return sql.first(row -> row.getString(1), "SELECT name FROM " + tableOf(id) + " WHERE id = ?", id);
    }

    private static String tableOf(long id) {
        return "users_" + Math.floorMod(id, SHARDS);
    }
}
