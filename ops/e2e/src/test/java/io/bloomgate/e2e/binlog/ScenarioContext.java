package io.bloomgate.e2e.binlog;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * What a {@link Scenario} acts on: a database behind a proxy that can be reset and failed over, and a daemon with a
 * small heap. Faults strike the table {@code posts}; {@code tags} has a filter too, and stands by.
 */
final class ScenarioContext implements AutoCloseable {
    static final String COLUMNS = "id BIGINT PRIMARY KEY, title VARCHAR(400), author INT DEFAULT 1";
    static final String OLD_ROWS = "(id, title) VALUES (1, 'old'), (2, 'old'), (3, 'old'), (4, 'old')";

    /** Just after DDL has moved columns, any number in a changed row is taken for a key. This spares post 1. */
    static final String[] OTHER_AUTHOR = {
        "ALTER TABLE posts ALTER author SET DEFAULT 99", "UPDATE posts SET author = 99"
    };

    private static final String SCHEMA = "blog";
    private static final List<String> FILTERS = List.of("posts", "tags");

    final RedisServer redis;
    final TcpProxy proxy;
    final DaemonProcess daemon;
    final Reader posts;
    final Reader tags;

    private final Rig rig;
    private final List<Database> others = new ArrayList<>();
    private final Map<String, Long> rebuildsBefore = new HashMap<>();
    private final String plainDefinition;
    private long driftBefore;
    private volatile Database primary;

    ScenarioContext(Flavour flavour, UnaryOperator<DaemonProcess.Builder> settings) {
        rig = Rig.on(flavour)
                .schema(SCHEMA)
                .databaseOptions(serverOptions(flavour, List.of()))
                .start();
        primary = rig.database;
        createTables();
        plainDefinition = definition();
        proxy = rig.own(TcpProxy.to(primary.port()));
        redis = rig.redis();
        daemon = rig.launch(settings.apply(rig.daemonFor("posts", "tags")
                .set("quarkus.datasource.jdbc.url", primary.jdbcUrlVia(proxy.port()))
                .set("bloomgate.unrelated-tables", "ops.*")
                .environment("JAVA_OPTS", "-Xmx96m")));
        Bloomgate gate = rig.connect(Bloomgate.builder(redis.url())
                .fenceWait(Duration.ofSeconds(20))
                .redisTimeout(ChildProcess.PATIENCE)
                .unconfirmedLoadsPerSecond(100_000));
        posts = new Reader("posts", gate, this::primary, redis);
        tags = new Reader("tags", gate, this::primary, redis);
        daemon.awaitReady();
    }

    Database primary() {
        return primary;
    }

    boolean isMariaDb() {
        return primary.flavour() == Flavour.MARIADB;
    }

    /** In one session. */
    void execute(String... statements) {
        primary.execute(statements);
    }

    /** Leaves the two tables as they were at first, and no other table or server. */
    void reset() {
        others.forEach(Database::close);
        others.clear();
        List<String> statements = new ArrayList<>(List.of("SET foreign_key_checks = 0"));
        List<String> tables = primary.query("SHOW TABLES").stream()
                .map(row -> row.get("Tables_in_" + SCHEMA))
                .toList();
        if (!tables.contains("posts") || !definition().equals(plainDefinition)) {
            statements.addAll(List.of("DROP TABLE IF EXISTS posts", "CREATE TABLE posts (" + COLUMNS + ")"));
        }
        tables.stream()
                .filter(table -> !FILTERS.contains(table))
                .forEach(table -> statements.add("DROP TABLE " + table));
        statements.addAll(
                List.of("DELETE FROM posts", "INSERT INTO posts " + OLD_ROWS, "DELETE FROM tags WHERE id > 4"));
        execute(statements.toArray(String[]::new));
    }

    /** When it returns no rebuild is left waiting, and counts start from zero. */
    void rebuild() {
        awaitShield();
        for (String filter : FILTERS) {
            forceRebuild(filter);
        }
        countFromNow();
    }

    /**
     * The checkpoint stays before DDL until the tables have been inspected. A stream that resumed there would evict
     * post 1, as {@link #OTHER_AUTHOR} tells.
     */
    void awaitSetUpIsBehind() {
        rig.awaitNothingToReplay(primary(), "posts");
    }

    void forceRebuild(String filter) {
        HttpResponse<String> response = daemon.http().send("POST", "/rebuild/" + filter, "");
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    }

    /** Runs the action while no daemon runs. Counts start from zero. */
    void withoutDaemon(Runnable action) {
        daemon.process().terminate();
        action.run();
        daemon.startAgain().awaitReady();
        countFromNow();
    }

    /** Runs the action once the daemon has been started again, and before it must be ready. Counts start from zero. */
    void restartDaemon(Runnable action) {
        rig.awaitNothingToReplay(primary(), "posts");
        daemon.process().terminate();
        daemon.startAgain();
        action.run();
        daemon.awaitReady();
        rebuildsBefore.clear();
        driftBefore = 0;
    }

    /** Runs the action while the daemon cannot reach the database. */
    void cutOff(Runnable action) {
        proxy.goSilent();
        proxy.dropConnections();
        try {
            action.run();
        } finally {
            proxy.resume();
        }
    }

    long rebuilds(String filter) {
        return daemon.status(filter).path("rebuilds").asLong() - rebuildsBefore.getOrDefault(filter, 0L);
    }

    long drift() {
        return daemon.status("posts").path("drift").asLong() - driftBefore;
    }

    void awaitShield() {
        daemon.process().await("the shield is up", () -> daemon.isReady() && posts.isShielded() && tags.isShielded());
    }

    /** Waits until the status gives this reason for not trusting {@code posts}. */
    void awaitRefusal(String words) {
        daemon.process().await("the daemon says: " + words, () -> {
            // A rebuild may have failed for the same reason before the stream has noticed.
            JsonNode status = daemon.status("posts");
            return status.path("state").asText().equals("unavailable")
                    && status.path("reason").asText().contains(words);
        });
        assertThat(daemon.isReady()).isFalse();
    }

    /**
     * For a moment after a filter's foreign keys change, a parent's delete clears its entries. This deletes a parent of
     * its own until that evicts a key instead.
     */
    void awaitCascadesAreSearched() {
        execute(
                "CREATE TABLE probes (id INT PRIMARY KEY)",
                "ALTER TABLE posts ADD probe INT, ADD FOREIGN KEY (probe) REFERENCES probes (id) ON DELETE CASCADE");
        Supplier<String> era = () -> redis.commands().hget(new Layout("posts").state(0), "era");
        LongSupplier evictions = () -> daemon.status("posts").path("changes").asLong();
        await("a delete evicts its child").pollInterval(Duration.ofMillis(300)).until(() -> {
            execute("INSERT INTO probes VALUES (1)", "INSERT INTO posts (id, title, probe) VALUES (24, 'old', 1)");
            awaitShield();
            String eraBefore = era.get();
            long evictionsBefore = evictions.getAsLong();
            execute("DELETE FROM probes");
            await("the delete is followed")
                    .until(() -> evictions.getAsLong() > evictionsBefore
                            || !era.get().equals(eraBefore));
            return evictions.getAsLong() > evictionsBefore;
        });
    }

    void resetBinlog() {
        execute(isMariaDb() ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS");
    }

    /** A replica replays the binlog from its start, so history begins anew for it. */
    void startReplica() {
        execute("DROP DATABASE " + SCHEMA);
        primary.useSchema("");
        resetBinlog();
        primary.createSchema(SCHEMA);
        createTables();
        boolean gtids =
                !isMariaDb() && primary.queryString("SELECT @@gtid_mode").equals("ON");
        Database replica = rig.addDatabase(serverOptions(
                primary.flavour(), gtids ? List.of("--gtid-mode=ON", "--enforce-gtid-consistency=ON") : List.of()));
        others.add(replica);
        replica.replicateFrom(primary);
    }

    Database replica() {
        return others.get(0);
    }

    /** Promotes the replica and moves the address. Connections to the old primary stay open. */
    void failOver() {
        Database replica = others.set(0, primary);
        replica.promote();
        primary = replica;
        proxy.retarget(replica.port());
        posts.disconnect();
        tags.disconnect();
    }

    @Override
    public void close() {
        rig.close();
        posts.disconnect();
        tags.disconnect();
    }

    private static String[] serverOptions(Flavour flavour, List<String> options) {
        List<String> all = new ArrayList<>(options);
        all.add("--max-allowed-packet=1G");
        if (flavour != Flavour.MARIADB) {
            all.add("--plugin-load-add=semisync_source.so");
        }
        return all.toArray(String[]::new);
    }

    private void createTables() {
        for (String table : FILTERS) {
            execute("CREATE TABLE " + table + " (" + COLUMNS + ")", "INSERT INTO " + table + " " + OLD_ROWS);
        }
    }

    private String definition() {
        return primary.query("SHOW CREATE TABLE posts").get(0).get("Create Table");
    }

    private void countFromNow() {
        FILTERS.forEach(filter -> rebuildsBefore.put(
                filter, daemon.status(filter).path("rebuilds").asLong()));
        driftBefore = daemon.status("posts").path("drift").asLong();
    }
}
