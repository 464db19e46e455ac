package io.bloomgate.benchmark;

import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import java.io.Closeable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** A MariaDB server of its own, with one seeded table and a pool of connections. */
final class PostTable implements Closeable {
    private static final int CONNECTIONS = 32;
    private static final int BYTES_PER_ROW = 40;
    private static final long SPARE_BUFFER_BYTES = 512L << 20;

    final Database database;
    final Keys keys;
    final HikariDataSource pool = new HikariDataSource();

    PostTable(long rows) {
        keys = new Keys(rows);
        database = Database.start(
                Flavour.MARIADB,
                "--innodb-buffer-pool-size=" + (rows * BYTES_PER_ROW + SPARE_BUFFER_BYTES),
                "--innodb-log-file-size=1G",
                "--max-allowed-packet=1G",
                "--innodb-sort-buffer-size=64M");
        database.createSchema("bench");
        database.execute(
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, author INT NOT NULL)",
                "CREATE TABLE comments (id BIGINT AUTO_INCREMENT PRIMARY KEY, post_id BIGINT NOT NULL, KEY (post_id))",
                // Without the two checks, InnoDB fills an empty table page by page, and leaves nothing to purge.
                "SET sql_log_bin = 0, unique_checks = 0, foreign_key_checks = 0",
                insertRows(0, rows),
                // Writes the pages out now, and not during a measurement.
                "FLUSH TABLES posts FOR EXPORT");
        pool.setJdbcUrl(database.jdbcUrl() + "?sslMode=DISABLED&useServerPrepStmts=true&cachePrepStmts=true"
                + "&useLocalSessionState=true");
        pool.setUsername("root");
        pool.setMaximumPoolSize(CONNECTIONS);
    }

    static String insertRows(long first, long count) {
        return "INSERT INTO posts (id, author) SELECT %s, seq MOD 1000 FROM seq_%d_to_%d"
                .formatted(Keys.ID_OF_SEQ, first, first + count - 1);
    }

    Optional<Post> load(long id) throws SQLException {
        return load("SELECT id, author FROM posts WHERE id = ?", id);
    }

    Optional<Post> load(String sql, long id) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement query = connection.prepareStatement(sql)) {
            query.setLong(1, id);
            try (ResultSet row = query.executeQuery()) {
                return row.next() ? Optional.of(new Post(row.getLong(1), row.getInt(2))) : Optional.empty();
            }
        }
    }

    boolean insert(long id) throws SQLException {
        return write("INSERT INTO posts (id, author) VALUES (?, 0)", id);
    }

    boolean updateAnyRow() throws SQLException {
        return write("UPDATE posts SET author = author + 1 WHERE id = ?", keys.present());
    }

    /** Statements from all clients so far. */
    long statements() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SHOW GLOBAL STATUS LIKE 'Questions'")) {
            row.next();
            return row.getLong(2);
        }
    }

    boolean write(String sql, long id) throws SQLException {
        try (Connection connection = pool.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setLong(1, id);
            return statement.executeUpdate() == 1;
        }
    }

    @Override
    public void close() {
        pool.close();
        database.close();
    }
}
