package io.bloomgate.testkit;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import com.google.common.io.Closer;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.Loader;
import io.lettuce.core.Range;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * What an end-to-end test runs on: a database, a Redis deployment, and the daemons and readers that the test starts.
 * Closing it closes them, the newest first. Its tables have an {@code id} and a {@code title}.
 */
public class Rig implements AutoCloseable {
    public static final Duration SETTLE_WINDOW = Duration.ofSeconds(1);

    public final Database database;

    private final RedisDeployment redis;
    private final Connection reader;
    private final Connection writer;
    private final List<DaemonProcess> daemons = new CopyOnWriteArrayList<>();
    private final Closer closer = Closer.create();

    /** Starts one Redis, and a database with the schema {@code blog}. Skips the test if that is not installed. */
    public Rig(Flavour flavour) {
        this(Installed.orSkip(flavour), RedisServer.start());
    }

    /** The same on a Redis deployment of the test's choice, which the rig closes too. */
    public Rig(Flavour flavour, RedisDeployment redis, String... databaseOptions) {
        this(startDatabase(flavour, databaseOptions), true, redis);
    }

    /** Starts one Redis beside a database that the caller closes, such as one of several that fail over. */
    public Rig(Database database) {
        this(database, false, RedisServer.start());
    }

    private Rig(Database database, boolean closesDatabase, RedisDeployment redis) {
        if (closesDatabase) {
            closer.register(database);
        }
        this.database = database;
        this.redis = closer.register(redis);
        reader = openConnection();
        writer = openConnection();
    }

    private static Database startDatabase(Flavour flavour, String... options) {
        Database database = Database.start(Installed.orSkip(flavour), options);
        database.createSchema("blog");
        return database;
    }

    private Connection openConnection() {
        try {
            Connection connection = database.connect();
            closer.register(() -> {
                try {
                    connection.close();
                } catch (SQLException e) {
                    throw new IOException(e);
                }
            });
            return connection;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The one server that takes writes. A Cluster has several, and fails here. */
    public RedisServer redis() {
        List<RedisServer> primaries = redis.primaries();
        checkState(primaries.size() == 1, "Redis has %s primaries", primaries.size());
        return primaries.get(0);
    }

    /** Creates a table with the even ids from 2 to twice {@code rows}. */
    public void createTable(String name, long rows) {
        database.execute("CREATE TABLE " + name + " (id BIGINT PRIMARY KEY, title VARCHAR(40))");
        database.seed(name, LongStream.rangeClosed(1, rows), row -> 2 * row + ", 'seeded'");
    }

    /** Settings with a filter on each table's id, named as the table is. */
    public DaemonProcess.Builder daemonFor(String... tables) {
        DaemonProcess.Builder settings = DaemonProcess.builder(database, redis)
                .set("bloomgate.settle-window", SETTLE_WINDOW.toSeconds() + "s")
                // Not the default, which would disturb a run at three in the morning.
                .set("bloomgate.rebuild-cron", "0 0 3 1 1 ? 2099");
        for (String table : tables) {
            settings.filter(table, table, "id");
        }
        return settings;
    }

    /** Does not wait for the daemon. */
    public DaemonProcess launch(DaemonProcess.Builder settings) {
        DaemonProcess daemon = closer.register(settings.start());
        daemons.add(daemon);
        return daemon;
    }

    /** Returns once the daemon is ready. */
    public DaemonProcess start(DaemonProcess.Builder settings) {
        return launch(settings).awaitReady();
    }

    /** The daemon that was started last. */
    public DaemonProcess daemon() {
        return daemons.get(daemons.size() - 1);
    }

    /** The logs of all its daemons. */
    public String logs() {
        return String.join("\n", daemons.stream().map(DaemonProcess::log).toList());
    }

    /** Connects a reader, which the rig closes. */
    public Bloomgate connect(Bloomgate.Builder settings) {
        Bloomgate gate = settings.connect();
        closer.register(gate::close);
        return gate;
    }

    /** Commits on a connection that is already open, so that a read can follow at once. */
    public void write(String sql) {
        try (Statement statement = writer.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }

    /** A loader of one statement a load. */
    public <K extends Number> Loader<K, String> titles(String table) {
        return titles(reader, table);
    }

    public static <K extends Number> Loader<K, String> titles(Connection connection, String table) {
        return id -> {
            try (Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery("SELECT title FROM " + table + " WHERE id = " + id)) {
                return row.next() ? Optional.of(row.getString(1)) : Optional.empty();
            }
        };
    }

    /** Waits until the key's entry would get its full TTL, so that only an eviction can explain its end. */
    public void awaitSettled(String filter, long key) {
        KeyHash hash = KeyHash.of(IntegerKey.encode(key));
        Layout layout = new Layout(filter);
        Patient.await(key + " has settled").until(() -> {
            Optional<RedisServer> holder = redis.holderOf(layout.state(hash.partition()));
            if (holder.isEmpty()) {
                return false;
            }
            var commands = holder.get().commands();
            // A daemon lists changes for a fixed time after they settle, and notes up to where it has dropped them.
            String dropped = commands.hget(layout.state(hash.partition()), "trimmed");
            long settled = dropped == null || dropped.equals("0")
                    ? 0
                    : Long.parseLong(dropped) + MICROSECONDS.convert(Layout.CHANGES_REMEMBERED);
            List<String> members = commands.zrangebyscore(
                    layout.unsettled(hash.partition()),
                    Range.from(Range.Boundary.including(settled), Range.Boundary.unbounded()));
            return !members.isEmpty() && !members.contains("*") && !members.contains(hash.hex());
        });
    }

    /**
     * The checkpoints in Redis trail the stream by up to a second, and a new leader evicts again what came after them.
     */
    public void awaitNothingToReplay(Database primary, String filter) {
        Map<String, String> end =
                primary.query(primary.spelled("SHOW BINARY LOG STATUS")).get(0);
        Pattern place = Pattern.compile(" (\\d+) " + Pattern.quote(String.valueOf(end.get("File"))));
        long offset = Long.parseLong(String.valueOf(end.get("Position")));
        Patient.await("Redis has the last checkpoint")
                .until(() -> redis.primaries().stream()
                        .flatMap(server -> server.commands().keys("bloomgate:{" + filter + ":*}:state").stream()
                                .map(state -> place.matcher(
                                        String.valueOf(server.commands().hget(state, "checkpoint")))))
                        .allMatch(stored -> stored.find() && Long.parseLong(stored.group(1)) >= offset));
    }

    @Override
    public void close() {
        try {
            closer.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
