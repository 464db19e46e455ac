package io.bloomgate.e2e.fresh;

import static java.sql.ResultSet.CONCUR_UPDATABLE;
import static java.sql.ResultSet.TYPE_FORWARD_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import io.bloomgate.sdk.WriteScope;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code gate.watch}: one process writes, and another reads at once. No daemon has the key prefix {@link #ALONE}. */
class WatchIT {
    private static final String ALONE = "alone";
    private static final AtomicLong IDS = new AtomicLong();

    @AutoClose
    private static Rig rig;

    private static HikariDataSource pool;
    private static Map<String, Processes> byPrefix;

    private record Processes(Bloomgate writer, DataSource watched, GatedCache<Long, String> elsewhere) {
        static Processes on(String prefix) {
            Bloomgate writer = connect(prefix);
            return new Processes(writer, writer.watch(pool), titles(connect(prefix)));
        }
    }

    enum Way {
        AUTOCOMMIT,
        TRANSACTION,
        TURNING_AUTOCOMMIT_ON,
        BATCH,
        FAILED_BATCH,
        TRANSACTION_AS_TEXT,
        DDL_BEFORE_A_ROLLBACK,
        PROCEDURE,
        UPDATABLE_RESULT
    }

    @BeforeAll
    static void start() {
        rig = new Rig(Flavour.MARIADB);
        rig.createTable("posts", 1_000);
        rig.database.execute("CREATE PROCEDURE edit(post BIGINT) UPDATE posts SET title = 'edited' WHERE id = post");
        rig.start(rig.daemonFor("posts"));
        pool = rig.own(new HikariDataSource());
        pool.setJdbcUrl(rig.database.jdbcUrl());
        pool.setUsername("root");
        pool.setMaximumPoolSize(2);
        byPrefix = Map.of(Layout.DEFAULT_PREFIX, Processes.on(Layout.DEFAULT_PREFIX), ALONE, Processes.on(ALONE));
    }

    @ParameterizedTest
    @EnumSource
    void aCommitShowsElsewhereOnceItsConnectionIsClosed(Way way) throws Exception {
        for (Processes processes : byPrefix.values()) {
            long id = cachedRow(processes.elsewhere());

            // A new thread has not used up its waits for autocommit writes.
            FutureTask<Optional<String>> editAndRead = new FutureTask<>(() -> {
                edit(processes.watched(), way, id);
                return processes.elsewhere().get(id);
            });
            new Thread(editAndRead).start();

            assertThat(editAndRead.get()).contains("edited");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Layout.DEFAULT_PREFIX, ALONE})
    void aScopesCommitsShowInItsOwnReadsAtOnceAndElsewhereAtItsEnd(String prefix) {
        Processes processes = byPrefix.get(prefix);
        GatedCache<Long, String> own = titles(processes.writer());
        List<LongFunction<String>> reads = List.of(
                id -> own.get(id).orElseThrow(),
                id -> own.getAsync(id).join().orElseThrow(),
                id -> own.getAll(List.of(id)).get(id),
                id -> own.getIfPresent(id).orElse("edited"));
        for (LongFunction<String> read : reads) {
            long first = cachedRow(own);
            long last = cachedRow(processes.elsewhere());

            try (WriteScope ignored = processes.writer().writeScope()) {
                edit(processes.watched(), Way.AUTOCOMMIT, first);
                assertThat(read.apply(first)).isEqualTo("edited");
                edit(processes.watched(), Way.AUTOCOMMIT, last);
            }

            assertThat(processes.elsewhere().get(last)).contains("edited");
        }
    }

    @Test
    void aCommitThatNobodyWaitsForIsAnnouncedInTheBackground() throws SQLException {
        Processes processes = byPrefix.get(ALONE);
        long id = cachedRow(processes.elsewhere());

        try (Connection kept = processes.watched().getConnection()) {
            edit(kept, Way.AUTOCOMMIT, id);

            Patient.await("the edit shows").until(() -> processes.elsewhere().get(id), Optional.of("edited")::equals);
        }
    }

    @Test
    void readsAndRollbacksLeaveNoMark() throws SQLException {
        try (Bloomgate gate = connect("unmarked");
                WriteScope ignored = gate.writeScope();
                Connection connection = gate.watch(pool).getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT GROUP_CONCAT(title SEPARATOR '; ') FROM posts WHERE id < 10");
            connection.setAutoCommit(false);
            statement.execute("SELECT * FROM posts WHERE id = 2 FOR UPDATE");
            connection.commit();
            statement.execute("DELETE FROM posts WHERE id = 2");
            connection.rollback();
        }
        assertThat(rig.redis().commands().exists(Layout.marks("unmarked"))).isZero();

        try (Bloomgate gate = connect("unmarked")) {
            edit(gate.watch(pool), Way.TRANSACTION, unusedRow());
            assertThat(rig.redis().commands().exists(Layout.marks("unmarked"))).isOne();
        }
    }

    @Test
    void theWriterWaitsWithNoConnection() throws Exception {
        Processes processes = byPrefix.get(Layout.DEFAULT_PREFIX);
        DataSource nested = processes.writer().watch(processes.watched());
        long id = unusedRow();

        assertThat(WriterWaits.activeConnections(pool, () -> edit(nested, Way.TRANSACTION, id)))
                .containsOnly(0);
    }

    @Test
    void aWriteFailsForNoTroubleOfBloomgates() {
        Bloomgate closed = connect(ALONE);
        closed.close();
        Bloomgate withoutRedis = rig.connect(Bloomgate.builder("redis://" + Loopback.HOST + ":" + Loopback.freePort()));
        Bloomgate inMemory = rig.own(new InMemoryBloomgate().connect());

        Stream.of(closed, withoutRedis, inMemory).forEach(gate -> {
            long id = unusedRow();
            edit(gate.watch(pool), Way.TRANSACTION, id);
            try (WriteScope ignored = gate.writeScope()) {
                edit(gate.watch(pool), Way.AUTOCOMMIT, id);
            }
            assertThat(rig.database.queryString("SELECT title FROM posts WHERE id = " + id))
                    .isEqualTo("edited");
        });
    }

    @Test
    void anInterruptEndsTheWaitAndKeepsItsFlag() throws SQLException {
        Connection connection = byPrefix.get(Layout.DEFAULT_PREFIX).watched().getConnection();
        edit(connection, Way.TRANSACTION, unusedRow());

        Thread.currentThread().interrupt();
        connection.close();

        assertThat(Thread.interrupted()).isTrue();
    }

    private static void edit(DataSource source, Way way, long id) {
        try (Connection connection = source.getConnection()) {
            edit(connection, way, id);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void edit(Connection connection, Way way, long id) throws SQLException {
        String update = "UPDATE posts SET title = 'edited' WHERE id = " + id;
        try (Statement statement = connection.createStatement(TYPE_FORWARD_ONLY, CONCUR_UPDATABLE);
                PreparedStatement prepared = connection.prepareStatement(update)) {
            switch (way) {
                case AUTOCOMMIT -> prepared.executeUpdate();
                case TRANSACTION -> {
                    connection.setAutoCommit(false);
                    prepared.executeUpdate();
                    connection.commit();
                }
                case TURNING_AUTOCOMMIT_ON -> {
                    connection.setAutoCommit(false);
                    prepared.executeUpdate();
                    connection.setAutoCommit(true);
                }
                case BATCH -> {
                    prepared.addBatch();
                    prepared.executeBatch();
                }
                case FAILED_BATCH -> {
                    statement.addBatch(update);
                    statement.addBatch("INSERT INTO posts VALUES (" + id + ", 'duplicate')");
                    assertThatThrownBy(statement::executeBatch).isInstanceOf(BatchUpdateException.class);
                }
                case TRANSACTION_AS_TEXT -> {
                    statement.execute("BEGIN");
                    prepared.executeUpdate();
                    statement.execute("COMMIT");
                }
                case DDL_BEFORE_A_ROLLBACK -> {
                    connection.setAutoCommit(false);
                    prepared.executeUpdate();
                    statement.execute("DROP TABLE IF EXISTS scratch");
                    connection.rollback();
                }
                case PROCEDURE -> statement.execute("CALL edit(" + id + ")");
                case UPDATABLE_RESULT -> {
                    ResultSet row = statement.executeQuery("SELECT id, title FROM posts WHERE id = " + id);
                    assertThat(row.next()).isTrue();
                    row.updateString("title", "edited");
                    row.updateRow();
                }
            }
        }
    }

    private static Bloomgate connect(String prefix) {
        return rig.connect(Patient.gate(rig.redis()).keyPrefix(prefix));
    }

    private static GatedCache<Long, String> titles(Bloomgate gate) {
        return Patient.cache(gate, "titles").filter("posts").build(rig.titles("posts"));
    }

    private static long cachedRow(GatedCache<Long, String> cache) {
        long id = unusedRow();
        Patient.await("the row is cached")
                .until(() -> cache.get(id).isPresent() && cache.getIfPresent(id).isPresent());
        return id;
    }

    private static long unusedRow() {
        return IDS.addAndGet(2);
    }
}
