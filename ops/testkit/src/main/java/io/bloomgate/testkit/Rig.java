package io.bloomgate.testkit;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * What a test, a benchmark or the chaos run works on: a database, a Redis deployment, and whatever is started on them.
 * Closing it closes them all, the newest first.
 *
 * <pre>{@code
 * try (Rig rig = Rig.on(Flavour.MARIADB).redis(RedisCluster.start()).withReplica().start()) {
 *     rig.createTable("posts", 100);
 *     rig.start(rig.daemonFor("posts"));
 *     Bloomgate gate = rig.connect(Patient.gate(rig.redisDeployment().url()));
 * }
 * }</pre>
 */
public final class Rig implements AutoCloseable {
    public static final Duration SETTLE_WINDOW = Duration.ofSeconds(1);

    /** The primary that the rig started with. */
    public final Database database;

    private final @Nullable Database replica;
    private final RedisDeployment redis;
    private final Connection reader;
    private final Connection writer;
    private final List<DaemonProcess> daemons = new CopyOnWriteArrayList<>();
    private final Closer closer = Closer.create();

    /** Short for {@code Rig.on(flavour).start()}. */
    public Rig(Flavour flavour) {
        this(on(flavour));
    }

    private Rig(Builder plan) {
        redis = own(plan.redis != null ? plan.redis : RedisServer.start());
        // An emulated server takes long to start, so the two start together.
        CompletableFuture<@Nullable Database> starting = plan.hasReplica
                ? CompletableFuture.supplyAsync(plan::startDatabase)
                : CompletableFuture.completedFuture(null);
        if (plan.running != null) {
            database = plan.running;
        } else {
            database = own(plan.startDatabase());
            database.createSchema(plan.schema);
        }
        replica = starting.join();
        if (replica != null) {
            own(replica).replicateFrom(database);
        }
        try {
            reader = own(database.connect());
            writer = own(database.connect());
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Plans a database of this kind with the schema {@code blog}, and one Redis. Skips a test if it is not installed.
     */
    public static Builder on(Flavour flavour) {
        return new Builder(Installed.orSkip(flavour), null);
    }

    /** Plans one Redis beside a database that the caller has started and will close, such as a Galera node. */
    public static Builder on(Database running) {
        return new Builder(running.flavour(), running);
    }

    /** Has the rig close this too, such as a proxy. */
    public <T extends AutoCloseable> T own(T resource) {
        closer.register(() -> {
            try {
                resource.close();
            } catch (Exception e) {
                throw new IOException(e);
            }
        });
        return resource;
    }

    /** Starts another server of the same kind, with no schema and only these options. */
    public Database addDatabase(String... options) {
        return own(Database.start(database.flavour(), options));
    }

    public Database replica() {
        return requireNonNull(replica, "The rig was built without a replica");
    }

    public RedisDeployment redisDeployment() {
        return redis;
    }

    /** The one server that takes writes. A Cluster has several, and fails here. */
    public RedisServer redis() {
        List<RedisServer> primaries = redis.primaries();
        checkState(primaries.size() == 1, "Redis has %s primaries", primaries.size());
        return primaries.get(0);
    }

    /** Creates a table of ids and titles, with the even ids from 2 to twice {@code rows}. */
    public void createTable(String name, long rows) {
        database.execute("CREATE TABLE " + name + " (id BIGINT PRIMARY KEY, title VARCHAR(40))");
        database.seed(name, LongStream.rangeClosed(1, rows), row -> 2 * row + ", 'seeded'");
    }

    /** Settings that name the rig's servers and nothing else, as a user's would. */
    public DaemonProcess.Builder daemonWithDefaults() {
        return DaemonProcess.builder(database, redis);
    }

    /** Settings that suit a test, with a filter on each table's id, named as the table is. */
    public DaemonProcess.Builder daemonFor(String... tables) {
        DaemonProcess.Builder settings = daemonWithDefaults()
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
        DaemonProcess daemon = own(settings.start());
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
        return own(settings.connect());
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

    /** How a rig differs from the usual one. */
    public static final class Builder {
        private final Flavour flavour;
        private final @Nullable Database running;
        private String[] databaseOptions = {};
        private String schema = "blog";
        private boolean hasReplica;
        private @Nullable RedisDeployment redis;

        private Builder(Flavour flavour, @Nullable Database running) {
            this.flavour = flavour;
            this.running = running;
        }

        /** Options such as {@code --binlog-format=MIXED}, for the primary and its replica. */
        public Builder databaseOptions(String... options) {
            databaseOptions = options.clone();
            return this;
        }

        public Builder schema(String name) {
            schema = name;
            return this;
        }

        /** Adds a read-only replica that follows the primary. No daemon is told of it. */
        public Builder withReplica() {
            hasReplica = true;
            return this;
        }

        /** Takes over this deployment, in place of one plain Redis. */
        public Builder redis(RedisDeployment deployment) {
            redis = deployment;
            return this;
        }

        /** One Redis of this version. Skips a test if it is not installed. */
        public Builder redis(RedisFlavour version) {
            return redis(RedisServer.start(Installed.orSkip(version)));
        }

        /** Starts the servers and waits for them. */
        public Rig start() {
            return new Rig(this);
        }

        private Database startDatabase() {
            return Database.start(flavour, databaseOptions);
        }
    }
}
