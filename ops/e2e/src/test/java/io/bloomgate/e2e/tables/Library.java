package io.bloomgate.e2e.tables;

import com.google.common.base.CharMatcher;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import javax.sql.DataSource;

/** A schema with views, a function and cascades, and a daemon with a right filter and some wrong ones. */
public final class Library {
    static final String PREFIX = "library";
    static final String RIGHT = "right";
    static final List<String> WRONG = List.of("no-joins", "other-column", "other-table");

    final Rig rig;
    final DaemonProcess daemon;
    final HikariDataSource pool;
    private final AtomicInteger caches = new AtomicInteger();

    /** One service, whose data source is watched. */
    final class Service {
        final Bloomgate gate;
        final DataSource watched;

        Service(String prefix, DataSource source) {
            gate = rig.connect(Patient.gate(rig.redis()).keyPrefix(prefix).loadsPerKeyPerSecond(1_000));
            watched = gate.watch(source);
        }

        CacheBuilder<Long, String> cache() {
            return Patient.cache(gate, "cache-" + caches.incrementAndGet()).ignoreTables();
        }

        GatedCache<Long, String> cache(CacheBuilder<Long, String> builder, String sql) {
            return builder.build(key -> query(watched, sql, key));
        }

        /** Reads until a pass after a fence makes no load, so that only an eviction can explain a later one. */
        void warm(Runnable reads, LongSupplier loads) {
            Patient.await("all entries are hits").until(() -> {
                long before = loads.getAsLong();
                gate.sync();
                reads.run();
                return loads.getAsLong() == before;
            });
        }

        void warm(GatedCache<Long, ?> cache, long key) {
            warm(() -> cache.get(key), () -> loads(cache));
        }
    }

    public Library(Rig rig) {
        this.rig = rig;
        rig.database.execute(
                "CREATE TABLE authors (id BIGINT PRIMARY KEY, name VARCHAR(40))",
                "CREATE TABLE books (id BIGINT PRIMARY KEY, author_id BIGINT, title VARCHAR(40),"
                        + " FOREIGN KEY (author_id) REFERENCES authors (id) ON DELETE CASCADE)",
                "CREATE TABLE reviews (id BIGINT PRIMARY KEY, book_id BIGINT, stars INT,"
                        + " FOREIGN KEY (book_id) REFERENCES books (id) ON DELETE CASCADE)",
                "CREATE TABLE shelves (id BIGINT PRIMARY KEY)",
                "CREATE TABLE copies (id BIGINT PRIMARY KEY, book_id BIGINT, shelf_id BIGINT, INDEX (book_id),"
                        + " FOREIGN KEY (shelf_id) REFERENCES shelves (id) ON DELETE SET NULL ON UPDATE CASCADE)",
                "CREATE TABLE visits (id BIGINT PRIMARY KEY, hits INT)",
                "CREATE VIEW scores AS SELECT book_id, SUM(stars) AS score FROM reviews GROUP BY book_id",
                "CREATE VIEW best AS SELECT MAX(score) AS highest FROM scores",
                "CREATE FUNCTION shelved(book BIGINT) RETURNS INT READS SQL DATA"
                        + " RETURN (SELECT SUM(shelf_id) FROM copies WHERE book_id = book)",
                "GRANT SHOW VIEW ON *.* TO " + Database.USER);
        DaemonProcess.Builder settings = rig.daemonFor()
                .set("bloomgate.key-prefix", PREFIX)
                .filter(RIGHT, "books", "id")
                .set(
                        "bloomgate.filters.right.joins",
                        "authors.id=books.author_id, reviews.book_id=books.id, copies.book_id=books.id")
                .filter("no-joins", "books", "id")
                .filter("other-column", "books", "author_id")
                .filter("other-table", "authors", "id")
                .set("bloomgate.filters.right.gate", "false");
        WRONG.forEach(filter -> settings.set("bloomgate.filters." + filter + ".gate", "false"));
        daemon = rig.start(settings);
        pool = poolOf(rig.database);
    }

    HikariDataSource poolOf(Database server) {
        HikariDataSource made = rig.own(new HikariDataSource());
        made.setJdbcUrl(server.jdbcUrl() + "?sslMode=DISABLED&allowPublicKeyRetrieval=true");
        made.setUsername("root");
        made.setMaximumPoolSize(4);
        return made;
    }

    Service service() {
        return new Service(PREFIX, pool);
    }

    /** Those that the audit did not make. */
    static long loads(GatedCache<?, ?> cache) {
        return cache.stats().count(Event.REQUEST)
                - cache.stats().count(Event.NEAR_HIT)
                - cache.stats().count(Event.REDIS_HIT)
                - cache.stats().count(Event.REJECTION);
    }

    /** The sorted rows as text, or empty if there are none. The key is every parameter. */
    static Optional<String> query(DataSource source, String sql, long key) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int nth = CharMatcher.is('?').countIn(sql); nth > 0; nth--) {
                statement.setLong(nth, key);
            }
            List<String> rows = new ArrayList<>();
            try (ResultSet result = statement.executeQuery()) {
                while (result.next()) {
                    List<String> cells = new ArrayList<>();
                    for (int nth = 1; nth <= result.getMetaData().getColumnCount(); nth++) {
                        cells.add(String.valueOf(result.getString(nth)));
                    }
                    rows.add(String.join(" ", cells));
                }
            }
            return rows.stream().sorted().reduce((one, next) -> one + ", " + next);
        }
    }

    static void write(DataSource source, String sql) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            connection.setAutoCommit(false);
            statement.execute();
            connection.commit();
        }
    }
}
