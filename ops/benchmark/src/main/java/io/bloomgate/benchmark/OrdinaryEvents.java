package io.bloomgate.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.TcpProxy;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;

/** What a production database's ordinary events cost a {@link Flood}ed service. It has servers of its own. */
final class OrdinaryEvents {
    private static final long MOST_ROWS = 3_000_000;
    private static final int ROWS_PER_CHUNK = 10_000;
    private static final int MOST_FILTERS = 256;
    private static final int SECONDS = 8;
    private static final String TAGS = "CREATE TABLE tags (id BIGINT PRIMARY KEY, picture LONGBLOB)";

    private final Bench bench;
    private final Testbed testbed;
    private final Database database;
    private final Table results = new Table("Event", "Refused, %", "Hits, %", "Longest stale, ms", "Scans of posts");
    private DaemonProcess daemon;

    private OrdinaryEvents(Bench bench, Testbed testbed) {
        this.bench = bench;
        this.testbed = testbed;
        this.database = testbed.table.database();
        this.daemon = testbed.daemon;
    }

    static void run(Bench bench) throws Exception {
        long rows = Math.min(MOST_ROWS, bench.options.rows());
        try (Testbed testbed = new Testbed(
                bench.options, new ThrowawayServers(rows), "-Xmx400m", Map.of("bloomgate.unrelated-tables", "jobs"))) {
            OrdinaryEvents events = new OrdinaryEvents(bench, testbed);
            try {
                events.measureAll();
            } finally {
                events.daemon.close();
            }
            bench.report.table("Ordinary events under a flood, on %,d rows".formatted(rows), events.results);
        }
    }

    private void measureAll() throws Exception {
        database.execute(
                TAGS,
                "ALTER TABLE posts ADD edits INT NOT NULL DEFAULT 0",
                "CREATE TABLE jobs (id BIGINT, payload LONGBLOB)",
                "CREATE TABLE teams (id INT PRIMARY KEY) SELECT seq id FROM seq_0_to_1099",
                "CREATE TABLE authors (id INT PRIMARY KEY, team INT, FOREIGN KEY (team) REFERENCES teams (id) ON DELETE CASCADE) SELECT id, id team FROM teams",
                "INSERT INTO posts (id, author) SELECT seq, 1000 + seq MOD 100 FROM seq_1_to_1000",
                "SET foreign_key_checks = 0",
                "ALTER TABLE posts ADD FOREIGN KEY (author) REFERENCES authors (id) ON DELETE CASCADE");
        restart(settings -> settings.filter("tags", "tags", "id"));
        try (Gated reader = new Gated(testbed)) {
            Flood flood = new Flood(testbed, reader);
            // The JIT warms up.
            flood.during(() -> Thread.sleep(2 * SECONDS * 1000L));
            measureUpdates(flood, reader);
            measureOfTheDatabase(flood);
            measure("15 MB values, read 20 times a second", flood, () -> readLargeValues(reader));
            measureDistances(flood);
            measureManyFilters(flood);
        }
        daemon.process().terminate();
        if (isChosen("new rows, with no daemon")) {
            NewRowsUnconfirmed.run(bench, testbed);
        }
    }

    private boolean isChosen(String event) {
        return bench.options.includes(event);
    }

    private void measureUpdates(Flood flood, Gated reader) throws Exception {
        GatedCache<Long, String> tags = reader.gate()
                .cache("tags", Long.class, String.class)
                .filter("tags")
                .build(id -> Optional.empty());
        Awaitility.await("the reader hears of the second filter")
                .until(() -> reader.gate().health().daemonsHeard().getOrDefault("tags", false));
        long rows = testbed.keys.rows();
        measureUpdate("an UPDATE of %,d watched rows".formatted(rows), rows, flood, tags);
        measureUpdate("the same UPDATE, in chunks of %,d".formatted(ROWS_PER_CHUNK), ROWS_PER_CHUNK, flood, tags);
    }

    /** Meanwhile a second filter, whose table does not change, gets 1,000 absent keys a second too. */
    private void measureUpdate(String event, long chunk, Flood flood, GatedCache<Long, String> tags) throws Exception {
        if (!isChosen(event)) {
            return;
        }
        LongAdder refusedTags = new LongAdder();
        ScheduledExecutorService second = Executors.newSingleThreadScheduledExecutor();
        second.scheduleAtFixedRate(
                () -> tags.getAsync(testbed.keys.absent())
                        .whenComplete((row, failure) -> refusedTags.add(failure == null ? 0 : 1)),
                0,
                1,
                MILLISECONDS);
        try {
            Flood.Outcome outcome = record(event, flood, () -> {
                for (long first = 0; first < testbed.keys.rows(); first += chunk) {
                    database.execute("UPDATE posts SET edits = edits + 1 WHERE id >= %d AND id < %d"
                            .formatted(Keys.id(first), Keys.id(first + chunk)));
                }
                // The binlog gets a transaction only at its commit, and a call is refused only when it has waited.
                Thread.sleep(SECONDS * 1000L);
            });
            bench.report.limit(
                    "refused: " + event,
                    "none, on any filter",
                    "%s %%, and %,d calls on a second filter"
                            .formatted(Figures.of(outcome.refusedPercent()), refusedTags.sum()),
                    outcome.refusedPercent() == 0 && refusedTags.sum() == 0);
        } finally {
            second.shutdown();
        }
    }

    private void measureOfTheDatabase(Flood flood) throws Exception {
        measure("none", flood, () -> {});
        measure(
                "a grandparent of 10 rows is deleted each second",
                flood,
                () -> eachSecond(nth -> "DELETE FROM teams WHERE id = " + (1000 + nth)));
        measure(
                "ADD COLUMN, ALGORITHM=INSTANT",
                flood,
                () -> database.execute("ALTER TABLE posts ADD views INT, ALGORITHM = INSTANT"));
        measure(
                "a statement-form write each second, to an unrelated table",
                flood,
                () -> eachSecond(nth -> "SET STATEMENT binlog_format = STATEMENT FOR INSERT INTO jobs VALUES (1, '')"));
        measure(
                "a dump into another filter's table, locked for 15 s",
                flood,
                () -> database.execute(
                        "DROP TABLE tags",
                        TAGS,
                        "LOCK TABLES tags WRITE",
                        "INSERT INTO tags VALUES (1, '')",
                        "DO SLEEP(15)"));
        measure("the server is at max_connections", flood, this::reachConnectionLimit);
        measure(
                "a watched 50 MB row is inserted and updated",
                flood,
                () -> database.execute(
                        "INSERT INTO tags VALUES (2, REPEAT('x', 50000000))", "UPDATE tags SET id = 3 WHERE id = 2"));
        measure(
                "500,000 rows in one transaction, unwatched",
                flood,
                () -> database.execute("INSERT INTO jobs SELECT seq, '' FROM seq_1_to_500000"));
        measure(
                "500,000 rows in one transaction, watched",
                flood,
                () -> database.execute(PostTable.insertRows(testbed.keys.rows(), 500_000)));
        measure(
                "a watched 1 GB row",
                flood,
                () -> database.execute("INSERT INTO tags VALUES (4, REPEAT('x', 1000000000))"));
    }

    private void measureDistances(Flood flood) throws Exception {
        try (TcpProxy far = TcpProxy.to(testbed.redisPrimaries().get(0).port());
                Gated reader = new Gated(Bloomgate.connect("redis://127.0.0.1:" + far.port()))) {
            Flood distant = new Flood(testbed, reader);
            measure("the reader is 50 ms from Redis, each way", distant, () -> far.delay(Duration.ofMillis(50)));
        }
        String event = "the daemon is 20 ms from the database, each way";
        if (isChosen(event)) {
            try (TcpProxy far = TcpProxy.to(database.port())) {
                restart(settings -> settings.set("quarkus.datasource.jdbc.url", database.jdbcUrlVia(far.port())));
                measure(event, flood, () -> far.delay(Duration.ofMillis(20)));
            }
        }
    }

    private void measureManyFilters(Flood flood) throws Exception {
        String event = MOST_FILTERS + " filters";
        if (!isChosen(event)) {
            return;
        }
        long threadsOfTwo = threads();
        restart(settings -> {
            IdleDaemon.addFilters(settings, database, 2, MOST_FILTERS);
            return settings.set("quarkus.datasource.jdbc.url", database.jdbcUrl());
        });
        // The threads of the first scans end.
        Thread.sleep(SECONDS * 1000L);
        bench.report.note(
                "The daemon has %d threads with 2 filters, and %d with 256.".formatted(threadsOfTwo, threads()));
        measure(event, flood, () -> {});
    }

    private long threads() {
        return daemon.http()
                .get("/q/metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith("jvm_threads_live_threads"))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    private void measure(String event, Flood flood, Flood.Event happening) throws Exception {
        if (isChosen(event)) {
            double refused = record(event, flood, happening).refusedPercent();
            bench.report.limit("% refused: " + event, "under 2", Figures.of(refused), refused < 2);
        }
    }

    private Flood.Outcome record(String event, Flood flood, Flood.Event happening) throws Exception {
        long scansBefore = scans();
        Flood.Outcome outcome = flood.during(happening);
        results.row(
                event,
                outcome.refusedPercent(),
                outcome.hitPercent(),
                outcome.longestStale().toMillis(),
                scans() - scansBefore);
        return outcome;
    }

    private long scans() {
        return daemon.status(Testbed.FILTER).path("history").size();
    }

    /** Settings add up from one restart to the next. */
    private void restart(UnaryOperator<DaemonProcess.Builder> settings) {
        daemon.process().terminate();
        if (!daemon.equals(testbed.daemon)) {
            daemon.close();
        }
        daemon = settings.apply(testbed.builder).start().awaitReady();
    }

    private void eachSecond(IntFunction<String> sql) throws InterruptedException {
        for (int nth = 0; nth < SECONDS; nth++) {
            database.execute(sql.apply(nth));
            Thread.sleep(1000);
        }
    }

    /** The pool's connections and the daemon's stay open. */
    private void reachConnectionLimit() throws Exception {
        try (Connection connection = database.connect();
                Statement session = connection.createStatement()) {
            session.execute("SET GLOBAL max_connections = 10");
            Thread.sleep(SECONDS * 1000L);
            session.execute("SET GLOBAL max_connections = 500");
        }
    }

    private void readLargeValues(Gated reader) throws Exception {
        GatedCache<Long, byte[]> files = reader.gate()
                .cache("files", Long.class, byte[].class)
                .filter(Testbed.FILTER)
                .build(id -> Optional.of(new byte[15_000_000]));
        Tally reads = Loops.open(
                        20, () -> files.get(Keys.id(testbed.keys.rows() - 1)).isPresent())
                .run(Duration.ofSeconds(SECONDS));
        bench.report.firstError("large values", reads);
    }
}
