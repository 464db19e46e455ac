package io.bloomgate.e2e.fresh;

import com.google.common.base.Splitter;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.sql.Connection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** A primary, a listed replica that can acknowledge commits, and a daemon whose settle window is too long to help. */
final class Pair implements AutoCloseable {
    private static final int ROWS = 30_000;

    final Database primary;
    final Database replica;
    final TcpProxy daemonToReplica;
    final TcpProxy daemonToPrimary;
    final Rig rig;
    final DaemonProcess daemon;
    private final AtomicLong lastId = new AtomicLong();
    private final AtomicLong caches = new AtomicLong();

    /** Ends what a test has staged. */
    interface Undo extends AutoCloseable {
        @Override
        void close();
    }

    Pair(Flavour flavour) {
        String[] options = flavour.isMariaDb()
                ? new String[0]
                : new String[] {
                    "--plugin-load-add=semisync_source.so;semisync_replica.so", "--enforce-gtid-consistency=ON"
                };
        rig = Rig.on(flavour).databaseOptions(options).withReplica().start();
        primary = rig.database;
        replica = rig.replica();
        rig.createTable("posts", ROWS);
        replica.awaitCaughtUpWith(primary);
        daemonToReplica = rig.own(TcpProxy.to(replica.port()));
        daemonToPrimary = rig.own(TcpProxy.to(primary.port()));
        daemon = rig.start(rig.daemonFor("posts")
                .set("quarkus.datasource.jdbc.url", primary.jdbcUrlVia(daemonToPrimary.port()))
                .set("bloomgate.settle-window", "1h")
                .set("bloomgate.replicas", Loopback.HOST + ":" + daemonToReplica.port()));
    }

    /** Of rows with the title {@code seeded} that no test has used. One more than such an id has no row. */
    List<Long> unusedRows(int count) {
        return LongStream.generate(() -> lastId.addAndGet(2))
                .limit(count)
                .boxed()
                .toList();
    }

    /** A new cache, in a process of its own. */
    CacheBuilder<Long, String> cache() {
        return cache(connect());
    }

    Bloomgate connect() {
        return rig.connect(Patient.gate(rig.redis()));
    }

    CacheBuilder<Long, String> cache(Bloomgate gate) {
        return Patient.cache(gate, "pages-" + caches.incrementAndGet()).filter("posts");
    }

    /** With a pool of connections, which end with the server. */
    static Loader<Long, String> titles(Database server) {
        Queue<Connection> idle = new ConcurrentLinkedQueue<>();
        return id -> {
            Connection pooled = idle.poll();
            Connection connection = pooled == null ? server.connect() : pooled;
            Optional<String> title = Rig.<Long>titles(connection, "posts").load(id);
            idle.add(connection);
            return title;
        };
    }

    GatedCache<Long, String> cacheWithReplica() {
        return awaitReplicaUse(cache().replicaLoader(titles(replica)).build(titles(primary)));
    }

    GatedCache<Long, String> awaitReplicaUse(GatedCache<Long, String> cache) {
        long before = cache.stats().count(Event.REPLICA_LOAD);
        Patient.await("a load reads the replica")
                .until(() ->
                        !cache.getAll(unusedRows(1)).isEmpty() && cache.stats().count(Event.REPLICA_LOAD) > before);
        return cache;
    }

    /** The parts of the label of the key's only entry, without its mark; or none. */
    List<String> label(long id) {
        return rig
                .redis()
                .commands()
                .hgetall(new Layout("posts").row(KeyHash.of(IntegerKey.encode(id))))
                .entrySet()
                .stream()
                .filter(field -> field.getKey().startsWith("e:"))
                .flatMap(
                        field -> Splitter.on(' ').splitToStream(field.getValue().replaceFirst("@\\d+", "")))
                .toList();
    }

    /**
     * Commits wait for the replica from now on. {@code acknowledged}: if not, they are held until this is turned off.
     */
    Undo semiSync(boolean acknowledged) {
        boolean mariaDb = primary.flavour().isMariaDb();
        String source = "SET GLOBAL rpl_semi_sync_" + (mariaDb ? "master" : "source");
        replica.execute(
                replica.spelled("STOP REPLICA"),
                "SET GLOBAL rpl_semi_sync_" + (mariaDb ? "slave" : "replica") + "_enabled = " + acknowledged,
                replica.spelled("START REPLICA"));
        primary.execute(source + "_wait_point = AFTER_SYNC", source + "_timeout = 3600000", source + "_enabled = ON");
        return () -> primary.execute(source + "_enabled = OFF");
    }

    long semiSyncCount(String name) {
        return primary.globalStatus("Rpl_semi_sync_" + (primary.flavour().isMariaDb() ? "master_" : "source_") + name);
    }

    Undo stopReplica() {
        replica.execute(replica.spelled("STOP REPLICA SQL_THREAD"));
        return () -> {
            replica.execute(replica.spelled("START REPLICA"));
            replica.awaitCaughtUpWith(primary);
        };
    }

    @Override
    public void close() {
        rig.close();
    }
}
