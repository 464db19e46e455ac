package io.bloomgate.e2e.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;

/** A service with a table of posts, whose database may move. */
final class Blog implements AutoCloseable {
    private final Rig rig;
    private final GatedCache<Long, String> cache;
    private Connection connection;
    private long lastId = 1_000;

    /** Takes over the rig. The service reads and writes its database, which has the table, until {@link #moveTo}. */
    Blog(Rig rig) {
        this.rig = rig;
        Bloomgate gate = rig.connect(Bloomgate.builder(redis().url()).redisTimeout(Patient.WAIT));
        cache = Patient.cache(gate, "titles").filter("posts").build(this::load);
        moveTo(rig.database);
    }

    RedisServer redis() {
        return rig.redis();
    }

    /** Creates the table, and on a blank server its schema too. */
    static Database withPosts(Database database) {
        if (database.schema().isEmpty()) {
            database.createSchema("blog");
        }
        database.execute("CREATE TABLE posts (id BIGINT PRIMARY KEY, title VARCHAR(40))");
        return database;
    }

    /** Connects anew. The service keeps its one connection, so a read can follow a write at once. */
    synchronized void moveTo(Database other) {
        try {
            disconnect();
            connection = other.connect();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private void disconnect() throws SQLException {
        if (connection != null) {
            connection.close();
        }
    }

    /** The first value of the result, if there is one. */
    synchronized Optional<String> run(String sql) {
        try (Statement statement = connection.createStatement()) {
            ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
            return rows != null && rows.next() ? Optional.of(rows.getString(1)) : Optional.empty();
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }

    DaemonProcess.Builder daemonAt(String jdbcUrl) {
        return rig.daemonFor("posts").set("quarkus.datasource.jdbc.url", jdbcUrl);
    }

    DaemonProcess launch(DaemonProcess.Builder settings) {
        return rig.launch(settings);
    }

    DaemonProcess start(DaemonProcess.Builder settings) {
        DaemonProcess daemon = rig.start(settings);
        awaitShield();
        return daemon;
    }

    long insert() {
        run("INSERT INTO posts (id, title) VALUES (" + ++lastId + ", 'new')");
        return lastId;
    }

    /** A refusal is no answer, so it is not a wrong one. */
    boolean isCalledAbsent(long id) {
        try {
            return cache.get(id).isEmpty();
        } catch (OverloadException refused) {
            return false;
        }
    }

    void assertNewRowsAreNotAbsent(int rows) {
        int absent = 0;
        for (int row = 0; row < rows; row++) {
            absent += isCalledAbsent(insert()) ? 1 : 0;
        }
        assertThat(absent).as("of %d new rows called absent", rows).isZero();
    }

    /** Whether a key that no row has is rejected with no load. */
    boolean isShielded() {
        long before = cache.stats().count(Event.REJECTION);
        return isCalledAbsent(- ++lastId) && cache.stats().count(Event.REJECTION) > before;
    }

    void awaitShield() {
        Patient.await("an absent key is rejected").until(this::isShielded);
    }

    static void awaitObstacle(DaemonProcess daemon, String text) {
        Patient.await("the status says: " + text)
                .untilAsserted(() -> assertThat(daemon.status().toString()).contains(text));
    }

    private Optional<String> load(long id) {
        return run("SELECT title FROM posts WHERE id = " + id);
    }

    @Override
    public void close() {
        rig.close();
        try {
            disconnect();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
