package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import java.io.Closeable;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;

/** The seeded table, and a pool of connections to it. */
final class PostTable implements Closeable {
    static final String SELECT = "SELECT id, author FROM posts WHERE id = ?";
    static final String UPDATE = "UPDATE posts SET author = author + 1 WHERE id = ?";

    private static final int CONNECTIONS = 32;
    private static final int BYTES_PER_ROW = 40;
    private static final long SPARE_BUFFER_BYTES = 512L << 20;

    private static final int ROWS_PER_INSERT = 10_000;
    private static final String CREATE_POSTS = "CREATE TABLE posts (id BIGINT PRIMARY KEY, author INT NOT NULL)";
    private static final String CREATE_COMMENTS =
            "CREATE TABLE comments (id BIGINT AUTO_INCREMENT PRIMARY KEY, post_id BIGINT NOT NULL, KEY (post_id))";

    /** How another process reaches the table. */
    record Address(long rows, String url, String user, String password) implements Serializable {}

    final Keys keys;
    final HikariDataSource pool = new HikariDataSource();
    private final @Nullable Database database;

    /** On a MariaDB server of its own, with no Redis, for a peer that only reads the binlog. */
    PostTable(long rows) {
        this(rows, Database.start(Flavour.MARIADB, serverOptions(rows)));
    }

    /** Takes over a server that was started with the {@link #serverOptions}. */
    PostTable(long rows, Database database) {
        this(rows, database, true);
    }

    /** A replica has the tables already, but not their first rows, which the binlog lacks. */
    PostTable(long rows, Database database, boolean isPrimary) {
        keys = new Keys(rows);
        this.database = database;
        if (isPrimary) {
            database.createSchema("bench");
            database.execute(CREATE_POSTS, CREATE_COMMENTS);
        }
        database.execute(
                // Without the two checks, InnoDB fills an empty table page by page, and leaves nothing to purge.
                "SET sql_log_bin = 0, unique_checks = 0, foreign_key_checks = 0",
                insertRows(0, rows),
                // Writes the pages out now, and not during a measurement.
                "FLUSH TABLES posts FOR EXPORT");
        configurePool(database.jdbcUrl() + "?sslMode=DISABLED", "root", "");
    }

    /**
     * In an empty schema of the user's server. The rows go through the binlog, in transactions that a replica can bear.
     */
    PostTable(long rows, Addresses server, String schema) throws SQLException {
        keys = new Keys(rows);
        database = null;
        configurePool(server.jdbcUrlOf(schema), server.user(), server.databasePassword());
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute(CREATE_POSTS);
            statement.execute(CREATE_COMMENTS);
            statement.execute("CREATE TABLE numbers (n BIGINT PRIMARY KEY)");
            statement.execute(IntStream.range(0, ROWS_PER_INSERT)
                    .mapToObj(String::valueOf)
                    .collect(joining("), (", "INSERT INTO numbers VALUES (", ")")));
            for (long first = 0; first < rows; first += ROWS_PER_INSERT) {
                statement.execute(insertRowsOf(
                        "(SELECT n + %d AS seq FROM numbers WHERE n < %d) AS batch".formatted(first, rows - first)));
            }
        }
    }

    /** In one of several processes, which divide the connections among them. */
    PostTable(Address address, int processes) {
        keys = new Keys(address.rows);
        database = null;
        configurePool(address.url, address.user, address.password);
        pool.setMaximumPoolSize(CONNECTIONS / processes);
    }

    Address address() {
        return new Address(keys.rows(), pool.getJdbcUrl(), pool.getUsername(), pool.getPassword());
    }

    static String[] serverOptions(long rows) {
        return new String[] {
            "--innodb-buffer-pool-size=" + (rows * BYTES_PER_ROW + SPARE_BUFFER_BYTES),
            "--innodb-log-file-size=1G",
            "--max-allowed-packet=1G",
            "--innodb-sort-buffer-size=64M"
        };
    }

    private void configurePool(String url, String user, String password) {
        pool.setJdbcUrl(url);
        pool.setUsername(user);
        pool.setPassword(password);
        pool.setMaximumPoolSize(CONNECTIONS);
        for (String option : List.of("useServerPrepStmts", "cachePrepStmts", "useLocalSessionState")) {
            pool.addDataSourceProperty(option, "true");
        }
    }

    Database database() {
        return requireNonNull(database, "This needs a throwaway server.");
    }

    /** Not a number on the user's server, which does not tell. */
    double cpuNanos() {
        return database == null
                ? Double.NaN
                : (double) database.process().cpuTime().toNanos();
    }

    static String insertRows(long first, long count) {
        return insertRowsOf("seq_%d_to_%d".formatted(first, first + count - 1));
    }

    private static String insertRowsOf(String sequence) {
        return "INSERT INTO posts (id, author) SELECT %s, seq MOD 1000 FROM %s".formatted(Keys.ID_OF_SEQ, sequence);
    }

    Optional<Post> load(long id) throws SQLException {
        return load(SELECT, id);
    }

    Optional<Post> load(String sql, long id) throws SQLException {
        return load(pool, sql, id);
    }

    static Optional<Post> load(DataSource source, String sql, long id) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement query = connection.prepareStatement(sql)) {
            query.setLong(1, id);
            try (ResultSet row = query.executeQuery()) {
                return row.next() ? Optional.of(new Post(row.getLong(1), row.getInt(2))) : Optional.empty();
            }
        }
    }

    Map<Long, Post> loadAll(Collection<Long> ids) {
        return loadAll(new JdbcTemplate(pool), ids);
    }

    static Map<Long, Post> loadAll(JdbcTemplate jdbc, Collection<Long> ids) {
        String sql = "SELECT id, author FROM posts WHERE id IN (?" + ", ?".repeat(ids.size() - 1) + ")";
        return Maps.uniqueIndex(
                jdbc.query(sql, (row, nth) -> new Post(row.getLong(1), row.getInt(2)), ids.toArray()), Post::id);
    }

    boolean insert(long id) throws SQLException {
        return write("INSERT INTO posts (id, author) VALUES (?, 0)", id);
    }

    boolean updateAnyRow() throws SQLException {
        return write(UPDATE, keys.present());
    }

    boolean execute(String sql) throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            return statement.execute(sql);
        }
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
        try (Connection connection = pool.getConnection()) {
            return write(connection, sql, id);
        }
    }

    static boolean write(Connection connection, String sql, long id) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setLong(1, id);
            return statement.executeUpdate() == 1;
        }
    }

    @Override
    public void close() {
        pool.close();
        if (database != null) {
            database.close();
        }
    }
}
