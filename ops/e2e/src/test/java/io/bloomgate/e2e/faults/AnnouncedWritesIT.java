package io.bloomgate.e2e.faults;

import static com.google.common.collect.Iterables.getOnlyElement;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.TcpProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestInstance.Lifecycle;

/**
 * Once an announcement has returned, no read is older, on one Redis. The writer has no cache of its own. The daemon is
 * far from the database, so a read that an announcement did not cover would beat the eviction.
 */
@TestInstance(Lifecycle.PER_CLASS)
class AnnouncedWritesIT {
    private static final long ID = 2;
    private static final long UNCHANGED = 4;

    @AutoClose
    private final Rig rig = new Rig(Flavour.MARIADB);

    private final RedisServer redis = rig.redis();
    private final AtomicInteger serial = new AtomicInteger();
    private final List<Bloomgate> gates = new ArrayList<>();
    private final Posts notes = Posts.create(rig.database, "notes");
    private DaemonProcess daemon;
    private Bloomgate writer;

    @BeforeAll
    void start() {
        List.of("tags", "users", "items").forEach(table -> rig.createTable(table, 10));
        rig.database.execute(
                "CREATE TABLE posts (id BIGINT PRIMARY KEY, owner BIGINT,"
                        + " FOREIGN KEY (owner) REFERENCES users (id) ON DELETE CASCADE)",
                "INSERT INTO posts SELECT id, id FROM users",
                "CREATE TABLE pins (id BIGINT PRIMARY KEY, owner BIGINT, KEY (owner)) SELECT id, id owner FROM users",
                "CREATE VIEW pages AS SELECT posts.id, title FROM posts JOIN users ON users.id = owner");
        TcpProxy far = rig.own(TcpProxy.to(rig.database.port()));
        daemon = rig.start(daemonVia(far, "tags", "posts", "pins", "notes")
                .set("bloomgate.filters.pins.joins", "users.id=pins.owner")
                .set("bloomgate.filters.posts.joins", "users.id=posts.owner"));
        far.delay(Duration.ofMillis(10));
    }

    @BeforeEach
    void connectWriter() {
        writer = connect(Bloomgate.builder(redis.url()));
    }

    @AfterEach
    void disconnect() {
        gates.forEach(Bloomgate::close);
        gates.clear();
    }

    @Test
    void editsShowInEveryProcessAndNearHitsSendNothing() {
        List<GatedCache<Long, String>> readers = List.of(tags(reader()), tags(reader()));
        for (int i = 0; i < 5; i++) {
            readers.forEach(reader -> Patient.awaitNearHit(reader, ID));
            String title = announceEdit("tags");
            readers.forEach(reader -> assertThat(reader.get(ID)).contains(title));
        }

        GatedCache<Long, String> tags = readers.get(0);
        awaitLastingNearHit(tags, "tags", UNCHANGED);
        long loads = tags.stats().count(Event.LOAD);
        // A reader on a starved machine can lose its lease for a moment, and then asks Redis at each read.
        Patient.await("it keeps its lease through five announcements").untilAsserted(() -> {
            long nearHits = tags.stats().count(Event.NEAR_HIT);
            long commands = commandsSent();
            for (int i = 0; i < 5; i++) {
                announceEdit("tags");
                LongStream.range(0, 10_000).forEach(unused -> tags.get(UNCHANGED));
            }
            assertThat(tags.stats().count(Event.NEAR_HIT) - nearHits).isEqualTo(50_000);
            assertThat(commandsSent() - commands).as("with the daemon's own").isLessThan(2_500);
        });
        assertThat(tags.stats().count(Event.LOAD)).isEqualTo(loads);
    }

    @Test
    void aJoinedRowAndACascadeShow() {
        GatedCache<Long, String> pages = pages(reader());
        Patient.awaitNearHit(pages, ID);
        String title = announceEdit("users");
        assertThat(pages.get(ID)).contains(title);

        Patient.awaitNearHit(pages, 6);
        announce("DELETE FROM users WHERE id = 6");
        assertThat(pages.get(6L)).isEmpty();
    }

    @Test
    void aCacheThatToleratesLagFindsANewRow() {
        GatedCache<Long, String> tags =
                cache(reader(), "tags").tolerateLag(Duration.ofMinutes(1)).build(rig.titles("tags"));
        for (long id = 101; id <= 103; id++) {
            long missing = id;
            long rejections = tags.stats().count(Event.REJECTION);
            Patient.await("the key is rejected")
                    .until(() -> tags.get(missing).isEmpty() && tags.stats().count(Event.REJECTION) > rejections + 10);

            announce("INSERT INTO tags VALUES (" + id + ", 'new')");

            assertThat(tags.get(id)).contains("new");
        }
    }

    @Test
    void withNoDaemonAReadLoadsOnceAndThenHits() {
        writer = connect(Bloomgate.builder(redis.url()).keyPrefix("alone"));
        GatedCache<Long, String> tags =
                tags(connect(Bloomgate.builder(redis.url()).keyPrefix("alone")));
        for (int i = 0; i < 3; i++) {
            awaitHit(tags);
            String title = announceEdit("tags");
            long loads = tags.stats().count(Event.LOAD);

            assertThat(tags.get(ID)).contains(title);

            assertThat(tags.stats().count(Event.LOAD)).isEqualTo(loads + 1);
        }
        Patient.await("the read after the load is a hit").until(() -> {
            announceEdit("tags");
            long loads = tags.stats().count(Event.LOAD);
            return tags.get(ID).equals(tags.get(ID)) && tags.stats().count(Event.LOAD) == loads + 1;
        });
    }

    @Test
    void aDaemonThatIsFrozenOrKilledLeavesNoLeaseToWaitFor() {
        GatedCache<Long, String> tags = tags(reader());
        awaitLease(tags);
        daemon.process().freeze();
        try {
            assertEditsShowWithNoRound(tags);
        } finally {
            daemon.process().thaw();
        }

        awaitLease(tags);
        daemon.process().kill();
        try {
            assertEditsShowWithNoRound(tags);
        } finally {
            daemon.startAgain().awaitReady();
        }
    }

    private void assertEditsShowWithNoRound(GatedCache<Long, String> tags) {
        assertEditShows("tags", tags);
        Patient.await("the reader takes no more leases").until(() -> leases().isEmpty());
        for (int i = 0; i < 3; i++) {
            awaitHit(tags);
            assertEditShows("tags", tags);
            assertThat(leases()).isEmpty();
        }
    }

    @Test
    void anEditBehindALargeTransactionShows() {
        GatedCache<Long, String> tags = tags(reader());
        rig.write("CREATE TABLE archive (id BIGINT PRIMARY KEY, title VARCHAR(200))");
        awaitLease(tags);

        rig.write("INSERT INTO archive SELECT seq, REPEAT('x', 200) FROM seq_1_to_300000");

        assertEditShows("tags", tags);
        assertEditShows("tags", tags);
    }

    @Test
    void whileAJoinsTableIsLockedItsEditsShowAndOtherFiltersKeepTheirHits() throws SQLException {
        Bloomgate reader = reader();
        GatedCache<Long, String> tags = tags(reader);
        // This loader does without the locked table, in which each pin has its owner's id.
        GatedCache<Long, String> owners = cache(reader, "pins").build(rig.titles("users"));
        awaitLastingNearHit(tags, "tags", UNCHANGED);
        awaitLastingNearHit(owners, "pins", ID);
        long loads = tags.stats().count(Event.LOAD);

        try (Connection connection = rig.database.connect();
                Statement session = connection.createStatement()) {
            session.execute("LOCK TABLES pins WRITE");
            for (int i = 0; i < 3; i++) {
                assertEditShows("users", owners);
                assertThat(tags.get(UNCHANGED)).isPresent();
            }
            Patient.awaitNearHit(tags, UNCHANGED);
            assertThat(tags.stats().count(Event.LOAD)).isEqualTo(loads);
        }
    }

    @Test
    void aReaderThatIsPausedOrKilledIsWaitedForOnce() {
        Patient.await().until(() -> leases().isEmpty());
        String before = announceEdit("tags");
        try (WatchingProcess reader = new WatchingProcess(rig, "tags", ID)) {
            reader.awaitNearHitOf(before);
            String lease = awaitOnlyLease();

            reader.process.freeze();
            String title = announceEdit("tags");
            long announced = System.nanoTime();
            assertIsWaitedForNoMore(lease);
            reader.process.thaw();
            assertThat(reader.lastReadBefore(title) - announced)
                    .as("ns from the announcement to the last read of the old title")
                    .isNegative();

            assertThat(awaitOnlyLease()).isEqualTo(lease);
            reader.process.kill();
            writer.announceWrite();
            assertIsWaitedForNoMore(lease);
        }
    }

    @Test
    void aReaderThatIsCutOffIsWaitedForOnceAndLoads() {
        try (TcpProxy network = TcpProxy.to(redis.port())) {
            GatedCache<Long, String> tags =
                    tags(connect(Bloomgate.builder("redis://" + Loopback.HOST + ":" + network.port())));
            String lease = awaitLease(tags);

            network.goSilent();
            String title = announceEdit("tags");
            assertIsWaitedForNoMore(lease);
            assertThat(tags.get(ID)).contains(title);

            title = announceEdit("tags");
            network.resume();
            assertThat(tags.get(ID)).contains(title);
            awaitLease(tags);
            disconnect();
        }
    }

    @Test
    void aReaderThatClosesGivesItsLeaseBack() {
        Bloomgate reader = reader();
        String lease = awaitLease(tags(reader));

        reader.close();

        assertThat(redis.commands().hkeys(Layout.marks("bloomgate"))).doesNotContain(lease);
    }

    @Test
    void aFlushLosesNeitherALeaseNorAnAnnouncement() {
        GatedCache<Long, String> tags = tags(reader());
        awaitLease(tags);
        redis.commands().flushall();
        assertEditShows("tags", tags);

        awaitLease(tags);
        String title = announceEdit("tags");
        redis.commands().flushall();
        assertThat(tags.get(ID)).contains(title);
        awaitLease(tags);
    }

    @Test
    void whileRedisIsDownAnAnnouncementReturnsAndADumpDoesNotUndoIt() {
        GatedCache<Long, String> tags = tags(reader());
        awaitLastingNearHit(tags, "tags", ID);
        awaitLease(tags);
        redis.save();
        redis.kill();
        String title;
        try {
            assertEditShows("tags", tags);
            title = announceEdit("tags");
            assertThat(tags.get(ID)).contains(title);
        } finally {
            redis.restartFromDump();
        }

        String expected = title;
        Patient.await("it holds a lease again").until(() -> {
            assertThat(tags.get(ID)).contains(expected);
            return !leases().isEmpty();
        });
        awaitLease(tags);
    }

    @Test
    void aSecondDaemonWithOtherFiltersIsRefused() {
        try (DaemonProcess second = rig.daemonFor("items").start()) {
            assertThat(second.process().awaitExit()).isOne();
            assertThat(second.log()).contains("Set bloomgate.key-prefix");
        }
    }

    /** Channels span the numbered databases, so each deployment hears the other's rounds. */
    @Test
    void theRoundsOfADeploymentInAnotherNumberedDatabaseDoNotSpeakForOneThatIsBehind() {
        String url = redis.url() + "/1";
        try (TcpProxy binlog = TcpProxy.to(rig.database.port());
                DaemonProcess second = daemonVia(binlog, "items")
                        .set("quarkus.redis.hosts", url)
                        .start();
                AnnouncedEdits inDatabaseZero = new AnnouncedEdits(notes, 0, Bloomgate.builder(redis.url()))) {
            second.awaitReady();
            writer = connect(Bloomgate.builder(url));
            GatedCache<Long, String> items =
                    cache(connect(Bloomgate.builder(url)), "items").build(rig.titles("items"));
            assertEditsShowWhileHeld(binlog, items);
            inDatabaseZero.awaitHits();
        }
    }

    private void assertEditsShowWhileHeld(TcpProxy binlog, GatedCache<Long, String> items) {
        Patient.awaitNearHit(items, ID);
        assertEditShows("items", items);

        Patient.awaitNearHit(items, UNCHANGED);
        binlog.goSilent();
        for (int i = 0; i < 3; i++) {
            String title = "edit " + serial.incrementAndGet();
            announce("UPDATE items SET title = '" + title + "' WHERE id = " + UNCHANGED);
            assertThat(items.get(UNCHANGED)).contains(title);
        }
    }

    private DaemonProcess.Builder daemonVia(TcpProxy proxy, String... tables) {
        return rig.daemonFor(tables).set("quarkus.datasource.jdbc.url", rig.database.jdbcUrlVia(proxy.port()));
    }

    private Bloomgate connect(Bloomgate.Builder settings) {
        Bloomgate gate = settings.connect();
        gates.add(gate);
        return gate;
    }

    private Bloomgate reader() {
        return connect(Bloomgate.builder(redis.url()));
    }

    /** Each has a name of its own, so it holds nothing that an earlier test has stored. */
    private CacheBuilder<Long, String> cache(Bloomgate gate, String filter) {
        return Patient.cache(gate, filter + serial.incrementAndGet()).filter(filter);
    }

    private GatedCache<Long, String> tags(Bloomgate gate) {
        return cache(gate, "tags").build(rig.titles("tags"));
    }

    private GatedCache<Long, String> pages(Bloomgate gate) {
        return cache(gate, "posts").build(rig.titles("pages"));
    }

    private void announce(String sql) {
        rig.write(sql);
        writer.announceWriteAsync().join();
    }

    private String announceEdit(String table) {
        String title = "edit " + serial.incrementAndGet();
        announce("UPDATE " + table + " SET title = '" + title + "' WHERE id = " + ID);
        return title;
    }

    private void assertEditShows(String table, GatedCache<Long, String> cache) {
        String title = announceEdit(table);
        assertThat(cache.get(ID)).contains(title);
    }

    private static void awaitHit(GatedCache<Long, String> cache) {
        Patient.await("a hit").until(() -> {
            long loads = cache.stats().count(Event.LOAD);
            return cache.get(ID).isPresent() && cache.stats().count(Event.LOAD) == loads;
        });
    }

    /** For a key that the cache has not read yet. */
    private void awaitLastingNearHit(GatedCache<Long, String> cache, String filter, long id) {
        rig.awaitSettled(filter, id);
        Patient.awaitNearHit(cache, id);
    }

    /** Waits until the test's one reader has a lease and a value in its memory. */
    private String awaitLease(GatedCache<Long, String> cache) {
        String lease = awaitOnlyLease();
        Patient.awaitNearHit(cache, ID);
        return lease;
    }

    private String awaitOnlyLease() {
        return getOnlyElement(Patient.await("one reader holds a lease")
                .until(this::leases, held -> held.size() == 1 && !held.contains("r:0")));
    }

    /** A writer waits only for the leases that have not lapsed when it raises the mark. */
    private void assertIsWaitedForNoMore(String lease) {
        assertThat(leases()).as("after the announcement that waited").doesNotContain(lease);
        writer.announceWrite();
        assertThat(leases()).as("after the next").doesNotContain(lease);
    }

    /** The fields of the leases that have not lapsed, by Redis's clock. */
    private Set<String> leases() {
        List<String> time = redis.commands().time();
        long millis = Long.parseLong(time.get(0)) * 1000 + Long.parseLong(time.get(1)) / 1000;
        return redis.commands().hgetall(Layout.marks("bloomgate")).entrySet().stream()
                .filter(field -> field.getKey().startsWith("r:") && Long.parseLong(field.getValue()) > millis)
                .map(Map.Entry::getKey)
                .collect(toSet());
    }

    /** The commands that a reader has for a hit. */
    private long commandsSent() {
        return Pattern.compile("cmdstat_(?:evalsha|eval|publish|hmget):calls=(\\d+)")
                .matcher(redis.commands().info("commandstats"))
                .results()
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .sum();
    }
}
