package io.bloomgate.e2e.deployment;

import static io.bloomgate.e2e.deployment.Certificates.AUTHORITY;
import static io.bloomgate.e2e.deployment.Certificates.GENUINE;
import static io.bloomgate.e2e.deployment.Certificates.MISNAMED;
import static io.bloomgate.e2e.deployment.Certificates.UNTRUSTED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.e2e.spring.Application;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.DaemonProcess;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.RedisCluster;
import io.bloomgate.testkit.RedisFlavour;
import io.bloomgate.testkit.RedisSentinel;
import io.bloomgate.testkit.RedisServer;
import io.bloomgate.testkit.Rig;
import io.bloomgate.testkit.Scratch;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.io.StringReader;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** A Redis with TLS and the manual's users, and a database with the manual's account. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LockedRedisIT {
    private static final String DAEMON_SECRET = UUID.randomUUID().toString();
    private static final String DAEMON_PASSWORD = DAEMON_SECRET + "+/@%";
    private static final String READER_PASSWORD = UUID.randomUUID().toString();
    private static final String WRONG_PASSWORD = UUID.randomUUID().toString();
    private static final String[] SECRETS = {DAEMON_SECRET, READER_PASSWORD, WRONG_PASSWORD, Database.PASSWORD};
    private static final String OURS = "bloomgate";
    private static final String THEIRS = "bloomgate2";
    private static final String ORDINARY = "ordinary";

    private final int tlsPort = Loopback.freePort();

    @AutoClose
    private final Scratch files = Scratch.create("acl");

    @AutoClose
    private Certificates certificates;

    @AutoClose
    private Rig rig;

    private RedisServer redis;
    private Database database;
    private MainJob job;
    private DaemonProcess daemon;

    @BeforeAll
    void start() throws Exception {
        certificates = new Certificates();
        System.setProperty(
                "javax.net.ssl.trustStore", certificates.store(AUTHORITY).toString());
        System.setProperty("javax.net.ssl.trustStorePassword", Certificates.STORE_PASSWORD);
        redis = RedisServer.start(
                "--tls-port", String.valueOf(tlsPort),
                "--tls-auth-clients", "no",
                "--tls-cert-file", certificates.pem(GENUINE).toString(),
                "--tls-key-file", certificates.key(GENUINE).toString());
        rig = Rig.on(Flavour.MARIADB).redis(redis).start();
        for (String prefix : List.of(OURS, THEIRS)) {
            createUsers(redis, prefix);
        }
        database = rig.database;
        Manual.createAccount(database, Database.PASSWORD);
        job = rig.own(new MainJob(database));
        daemon = rig.launch(daemon(OURS));
    }

    private void createUsers(RedisServer server, String prefix) {
        String replies = ChildProcess.start(
                        List.of(
                                "sh",
                                "-c",
                                "echo \"$USERS\" | \"$0\" -u $1",
                                Installed.orSkip("redis-cli"),
                                server.url()),
                        Map.of("USERS", Manual.redisUsers(prefix, DAEMON_PASSWORD, READER_PASSWORD)),
                        files.resolve(prefix))
                .awaitSuccess();
        assertThat(replies.lines()).containsOnly("OK");
    }

    @BeforeEach
    void awaitDaemon() {
        daemon.awaitReady();
    }

    @AfterEach
    void noPasswordHasShown() {
        assertThat(daemon.log()).doesNotContain(SECRETS);
    }

    @AfterAll
    void restoreTheTrustStore() {
        System.clearProperty("javax.net.ssl.trustStore");
        System.clearProperty("javax.net.ssl.trustStorePassword");
    }

    @Test
    void theManualsUsersAreDeniedNothingThatTheyNeed() throws Exception {
        redis.commands().aclLogReset();
        try (Bloomgate gate = MainJob.gate(readerUrl(OURS)).connect()) {
            job.assertWorks(gate);
            daemon.forceRebuild();
            job.assertWorks(gate);

            // Readers now start partitions themselves, and the daemon must repair them all.
            daemon.process().freeze();
            redis.commands().flushall();
            for (GatedCache<Long, String> cache : List.of(
                    MainJob.cache(gate).build(job::title),
                    Patient.cache(gate, "plain").build(job::title))) {
                assertThat(cache.getAll(List.of(MainJob.SEEDED))).hasSize(1);
                cache.invalidate(MainJob.SEEDED);
                cache.invalidateAll();
                gate.announceWrite();
            }
            daemon.process().thaw();
            job.assertWorks(gate);
        }
        daemon.awaitReady();
        for (String command : List.of("check", "verify posts", "explain posts 2", "purge posts", "status --json")) {
            assertThat(daemon.command(command.split(" ", -1)).awaitSuccess()).doesNotContain(SECRETS);
        }
        assertThat(denials(redis)).isEmpty();
    }

    @Test
    void theManualsUsersAnnounceWritesAndHoldLeases() throws SQLException {
        redis.commands().aclLogReset();
        long id = MainJob.freshId();
        job.execute("INSERT INTO posts VALUES (" + id + ", 'first')");
        try (Bloomgate writer = Bloomgate.connect(readerUrl(OURS));
                Bloomgate reader = Bloomgate.connect(readerUrl(OURS))) {
            GatedCache<Long, String> titles = MainJob.cache(reader).build(job::title);
            Patient.await("the reader holds a lease")
                    .until(() -> redis.commands().hkeys(Layout.marks(OURS)).stream()
                            .anyMatch(field -> field.matches("r:.{2,}")));
            Patient.awaitNearHit(titles, id);

            // Nothing evicts the value, so only the mark can end it.
            daemon.process().freeze();
            try {
                job.execute("UPDATE posts SET title = 'second' WHERE id = " + id);
                writer.announceWrite();
                assertThat(titles.get(id)).contains("second");
            } finally {
                daemon.process().thaw();
            }
        }
        assertThat(denials(redis)).isEmpty();
    }

    @Test
    void theManualsUsersAndAnOrdinaryOneWorkInACluster() throws Exception {
        try (RedisCluster cluster = RedisCluster.start()) {
            for (var shard : cluster.shards()) {
                createUsers(shard.primary(), OURS);
                createUsers(shard.replica(), OURS);
                createOrdinaryUser(shard.primary(), RedisFlavour.REDIS);
                createOrdinaryUser(shard.replica(), RedisFlavour.REDIS);
            }
            String url = cluster.primaries().get(0).url();
            try (DaemonProcess clustered = DaemonProcess.builder(database, cluster)
                    .filter("posts", "posts", "id")
                    .set("quarkus.redis.hosts", url.replace("//", "//" + OURS + "@"))
                    .set("quarkus.redis.password", DAEMON_PASSWORD)
                    .start()) {
                clustered.awaitReady();
                String readerUrl = url.replace("//", "//" + OURS + "-reader:" + READER_PASSWORD + "@");
                assertWorksAndFollowsTheFeedsSlot(cluster, readerUrl);
                for (RedisServer node : cluster.primaries()) {
                    assertThat(node.commands().clientList()).contains("user=" + OURS + " ");
                    assertThat(denials(node))
                            .as("only what Lettuce tries, and does without")
                            .allMatch(denial -> denial.get("username").equals(OURS + "-reader")
                                    && String.valueOf(denial.get("object"))
                                            .matches("info|cluster\\|myid|client\\|setname"));
                }
                assertWorksAndFollowsTheFeedsSlot(cluster, asOrdinaryUser(url));
            }
        }
    }

    /** Only a refresh of the topology tells a reader that the slot has moved. */
    private void assertWorksAndFollowsTheFeedsSlot(RedisCluster cluster, String url) throws SQLException {
        String feed = new Layout("posts").feed();
        try (Bloomgate gate = MainJob.gate(url).connect()) {
            assertThat(gate.health().redisConnected()).isTrue();
            job.assertWorks(gate);
            assertCachesWithoutAFilter(gate);

            RedisServer left = cluster.shardOf(feed).primary();
            cluster.migrateSlotOf(feed, () -> {});
            RedisServer owner = cluster.shardOf(feed).primary();
            Patient.await("the reader listens on the slot's new node alone")
                    .until(() -> owner.commands().pubsubNumsub(feed).get(feed) == 1
                            && left.commands().pubsubNumsub(feed).get(feed) == 0);
            job.assertWorks(gate);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"REDIS_6_0", "REDIS", "VALKEY_9"})
    void aManagedServicesOrdinaryUserCanRead(RedisFlavour flavour) throws SQLException {
        try (RedisServer server = RedisServer.start(Installed.orSkip(flavour));
                DaemonProcess other = DaemonProcess.builder(database, server)
                        .filter("posts", "posts", "id")
                        .start()) {
            createOrdinaryUser(server, flavour);
            try (Bloomgate gate = MainJob.gate(asOrdinaryUser(server.url())).connect()) {
                assertThat(gate.health().redisConnected()).isTrue();
                other.awaitReady();
                job.assertWorks(gate);
                assertCachesWithoutAFilter(gate);
            }
            assertThat(denials(server)).isEmpty();
        }
    }

    @Test
    void anOrdinaryUserCanReadUnderSentinel() {
        try (RedisSentinel sentinel = RedisSentinel.start()) {
            RedisServer primary = sentinel.servers().primary();
            createOrdinaryUser(primary, RedisFlavour.REDIS);
            try (Bloomgate gate = MainJob.gate(asOrdinaryUser(sentinel.url())).connect()) {
                assertThat(gate.health().redisConnected()).isTrue();
                assertCachesWithoutAFilter(gate);
                assertThat(primary.commands().clientList()).contains("user=" + ORDINARY);
            }
            assertThat(denials(primary)).isEmpty();
        }
    }

    /** Before version 7, all of CLUSTER counts as dangerous, and no client can find the shards without it. */
    @ParameterizedTest
    @EnumSource(names = {"REDIS_6_0", "VALKEY_9"})
    void anOrdinaryUserCanReadAClusterOfAnotherVersion(RedisFlavour flavour) {
        try (RedisServer node = RedisServer.start(Installed.orSkip(flavour), "--cluster-enabled", "yes");
                SdkLog log = new SdkLog()) {
            node.commands()
                    .clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT).toArray());
            Patient.await("the Cluster is up")
                    .until(() -> node.commands().clusterInfo().contains("cluster_state:ok"));
            createOrdinaryUser(node, flavour);
            try (Bloomgate gate = MainJob.gate(asOrdinaryUser(node.url())).connect()) {
                if (flavour == RedisFlavour.REDIS_6_0) {
                    assertThat(gate.health().redisConnected()).isFalse();
                    assertThat(log.text()).contains("NOPERM", "'cluster'").doesNotContain(SECRETS);
                    setUser(node, ORDINARY, List.of("+cluster|nodes"));
                }
                Patient.await("it connects").until(() -> gate.health().redisConnected());
                assertCachesWithoutAFilter(gate);
            }
        }
    }

    private static void assertCachesWithoutAFilter(Bloomgate gate) {
        GatedCache<Long, String> plain = Patient.cache(gate, "plain").build(id -> Optional.of("row"));
        List<Long> ids = LongStream.range(0, 30).boxed().toList();
        plain.getAll(ids);
        Patient.await("Redis has them")
                .until(() -> ids.stream().allMatch(id -> plain.getIfPresent(id).isPresent()));
        plain.invalidate(0L);
        assertThat(plain.getIfPresent(0L)).isEmpty();
        plain.invalidateAll();
        assertThat(ids)
                .as("on every node")
                .allMatch(id -> plain.getIfPresent(id).isEmpty());
    }

    private static void createOrdinaryUser(RedisServer server, RedisFlavour flavour) {
        setUser(server, ORDINARY, List.of("on", ">" + READER_PASSWORD, "~*", "+@all", "-@dangerous"));
        // Redis 6.0 has no rules for channels.
        if (flavour != RedisFlavour.REDIS_6_0) {
            setUser(server, ORDINARY, List.of("&*"));
        }
    }

    private static void setUser(RedisServer server, String user, List<String> rules) {
        CommandArgs<String, String> arguments =
                new CommandArgs<>(StringCodec.UTF8).add("SETUSER").add(user).addValues(rules);
        server.commands().dispatch(CommandType.ACL, new StatusOutput<>(StringCodec.UTF8), arguments);
    }

    private static String asOrdinaryUser(String url) {
        return url.replace("//", "//" + ORDINARY + ":" + READER_PASSWORD + "@");
    }

    @Test
    void aUserWhoLacksACommandOrTheChannelsIsToldSo() throws Exception {
        try {
            redis.commands().aclSetuser(OURS, AclSetuserArgs.Builder.removeCommand(CommandType.SETBIT));
            job.execute("INSERT INTO posts VALUES (" + MainJob.freshId() + ", 'new')");
            daemon.awaitLog("ACL LOG names what was denied");

            redis.commands().aclSetuser(OURS, AclSetuserArgs.Builder.resetChannels());
            ChildProcess check = daemon.command("check");
            assertThat(check.awaitExit()).isOne();
            assertThat(check.log()).contains("NOPERM", "bloomgate.key-prefix").doesNotContain("Exception");
            assertThat(daemon.log()).doesNotContain("Exception");
        } finally {
            createUsers(redis, OURS);
        }
    }

    @Test
    void springTrustsWhatItsSslBundleDoesInPlaceOfTheJvmsStore() {
        for (String trusted : List.of(AUTHORITY, "stranger")) {
            try (ConfigurableApplicationContext context = Application.start(
                    List.of(SslAutoConfiguration.class),
                    "spring.data.redis.url=" + readerUrl(OURS).replace("rediss:", "redis:"),
                    "spring.data.redis.ssl.bundle=redis",
                    "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificates.pem(trusted))) {
                assertThat(context.getBean(Bloomgate.class).health().redisConnected())
                        .isEqualTo(trusted.equals(AUTHORITY));
            }
        }
    }

    @Test
    void aReaderCannotWriteTheBitsOrLeaveItsPrefix() {
        String bits = "bloomgate:{posts:0}:bits:0";
        try (RedisClient client = RedisClient.create(readerUrl(OURS))) {
            RedisCommands<String, String> reader = client.connect().sync();
            assertThat(reader.exists(bits)).isOne();
            Stream.<Runnable>of(
                            () -> reader.setbit(bits, 0, 0),
                            () -> reader.set(bits, ""),
                            () -> reader.del(bits),
                            () -> reader.pexpire(bits, 1),
                            () -> reader.del("bloomgate:{posts}:leader"),
                            () -> reader.hset("bloomgate:{posts}:weights", "digest", ""),
                            () -> reader.get(THEIRS + ":{posts:0}:bits:0"),
                            () -> reader.publish(THEIRS + ":{posts}:feed", ""))
                    .forEach(command -> assertThatThrownBy(command::run).hasMessageContaining("NOPERM"));
            assertThatThrownBy(() -> reader.eval("return redis.call('DEL', KEYS[1])", ScriptOutputType.INTEGER, bits))
                    .hasMessageContaining("can't access");
        }
    }

    @Test
    void twoDeploymentsShareAFilterNameWithoutMeeting() throws Exception {
        redis.commands().aclLogReset();
        database.createSchema("shop");
        database.execute("GRANT SELECT ON shop.* TO " + Database.USER);
        try (MainJob theirJob = new MainJob(database);
                DaemonProcess theirDaemon = daemon(THEIRS).start();
                Bloomgate ourGate = MainJob.gate(readerUrl(OURS)).connect();
                Bloomgate theirGate =
                        MainJob.gate(readerUrl(THEIRS)).keyPrefix(THEIRS).connect()) {
            theirDaemon.awaitReady();
            theirJob.assertWorks(theirGate);
            job.execute("INSERT INTO posts VALUES (7, 'ours')");
            theirJob.execute("INSERT INTO posts VALUES (7, 'theirs'), (8, 'only theirs')");
            var ours = Patient.cache(ourGate, "shared").filter("posts").build(job::title);
            var theirs = Patient.cache(theirGate, "shared").filter("posts").build(theirJob::title);
            assertThat(ours.getAll(List.of(7L, 8L))).isEqualTo(Map.of(7L, "ours"));
            assertThat(theirs.getAll(List.of(7L, 8L))).isEqualTo(Map.of(7L, "theirs", 8L, "only theirs"));

            theirDaemon.process().terminate();
            assertThat(redis.commands().keys(THEIRS + ":*:bits:*")).isNotEmpty();
            ChildProcess early = theirDaemon.command("purge", "posts");
            assertThat(early.awaitExit()).isOne();
            assertThat(early.log()).contains("take it out of the configuration");
            Files.write(
                    theirDaemon.configFile(),
                    Files.readAllLines(theirDaemon.configFile()).stream()
                            .filter(line -> !line.startsWith("bloomgate.filters."))
                            .toList());
            theirDaemon.command("purge", "posts").awaitSuccess();
            assertThat(redis.commands().keys(THEIRS + ":*:bits:*")).isEmpty();
            job.assertWorks(ourGate);
            assertThat(denials(redis)).isEmpty();
        } finally {
            database.useSchema("blog");
        }
    }

    @ParameterizedTest
    @CsvSource({
        UNTRUSTED + ", is not from a trusted authority, unable to find valid certification path",
        MISNAMED + ", was refused: No subject alternative names, No subject alternative names"
    })
    void aWrongCertificateIsRefused(String certificate, String daemonSays, String sdkSays) {
        present(certificate);
        try (SdkLog log = new SdkLog();
                Bloomgate gate = MainJob.gate(readerUrl(OURS)).connect()) {
            daemon.awaitLog("the server's TLS certificate " + daemonSays);
            Patient.await("the SDK says why").until(() -> log.text().contains(sdkSays));
            assertThat(gate.health().redisConnected()).isFalse();
            assertThat(redis.commands().clientList()).doesNotContain("user=" + OURS);
        } finally {
            present(GENUINE);
        }
    }

    private void present(String certificate) {
        redis.commands()
                .configSet(Map.of(
                        "tls-cert-file", certificates.pem(certificate).toString(),
                        "tls-key-file", certificates.key(certificate).toString()));
        redis.commands().clientKill(KillArgs.Builder.laddr(Loopback.HOST + ":" + tlsPort));
    }

    @Test
    void noPasswordShowsWhenLoginsStartToFail() throws Exception {
        assertNoPasswordShows();
        redis.commands().aclLogReset();
        try (SdkLog log = new SdkLog();
                Bloomgate gate =
                        MainJob.gate(url(OURS + "-reader", WRONG_PASSWORD)).connect()) {
            Patient.await("the SDK says why").until(() -> log.text().contains("WRONGPASS"));
            assertThat(log.text() + gate.health()).doesNotContain(SECRETS);
        }
        try {
            job.execute("ALTER USER bloomgate IDENTIFIED BY 'changed'");
            job.execute("KILL USER bloomgate");
            daemon.awaitLog("refused the login");
            assertNoPasswordShows();

            redis.commands().aclSetuser(OURS, AclSetuserArgs.Builder.off());
            present(GENUINE);
            daemon.awaitLog("WRONGPASS");
            assertNoPasswordShows();

            ChildProcess check = daemon.command("check");
            assertThat(check.awaitExit()).isNotZero();
            assertThat(check.log()).contains("refused the login", "WRONGPASS").doesNotContain(SECRETS);
        } finally {
            job.execute("ALTER USER bloomgate IDENTIFIED BY '" + Database.PASSWORD + "'");
            createUsers(redis, OURS);
        }
    }

    private void assertNoPasswordShows() {
        for (String path : List.of("/", "/status", "/q/health", "/q/metrics")) {
            var response = daemon.http().get(path);
            assertThat(response.statusCode()).as(path).isIn(200, 503);
            assertThat(response.body()).as(path).doesNotContain(SECRETS);
        }
        assertThat(ProcessHandle.of(daemon.process().pid())
                        .orElseThrow()
                        .info()
                        .commandLine()
                        .orElseThrow())
                .contains("quarkus-run.jar")
                .doesNotContain(SECRETS);
    }

    @Test
    void anUnknownLayoutIsLoadedAroundAndLeftAlone() throws Exception {
        long added = MainJob.freshId();
        String partition =
                "bloomgate:{posts:" + KeyHash.of(IntegerKey.encode(added)).partition() + "}:";
        String complaint = "Redis holds Bloomgate layout 2, and this version knows only layout 1";
        redis.commands().hset(partition + "state", "layout", "2");
        // Other tests' rows could expire meanwhile.
        redis.commands().keys(partition + "row:*").forEach(redis.commands()::del);
        Map<String, String> before = dump(partition);
        try (SdkLog log = new SdkLog();
                Bloomgate gate = MainJob.gate(readerUrl(OURS)).connect()) {
            GatedCache<Long, String> titles = MainJob.cache(gate).build(job::title);
            assertThat(titles.get(added)).isEmpty();
            job.execute("INSERT INTO posts VALUES (" + added + ", 'new')");
            assertThat(titles.get(added)).contains("new");
            assertThat(titles.stats().count(Event.LOAD)).isEqualTo(2);
            assertThat(titles.stats().count(Event.REJECTION)).isZero();
            assertThat(log.text()).contains(complaint).doesNotContain("Redis failed");

            daemon.awaitLog(complaint);
            Patient.await("the status says why")
                    .until(() -> daemon.status("posts").path("reason").asText().contains(complaint));
            assertThat(daemon.isReady()).isFalse();
            assertThat(dump(partition)).isEqualTo(before);
        } finally {
            redis.commands().del(partition + "state");
        }
    }

    private Map<String, String> dump(String partition) {
        return redis.commands().keys(partition + "*").stream()
                .collect(Collectors.toMap(
                        key -> key,
                        key -> HexFormat.of().formatHex(redis.commands().dump(key))));
    }

    /**
     * Not CONFIG, which {@code check} only tries, nor the CLIENT SETINFO that Lettuce offers, which Redis 6 logs as
     * CLIENT.
     */
    private static List<Map<String, Object>> denials(RedisServer server) {
        return server.commands().aclLog().stream()
                .filter(entry -> !String.valueOf(entry.get("object")).matches("config\\|get|client(\\|setinfo)?"))
                .toList();
    }

    /** Both passwords are in URLs, where they are likeliest to leak. */
    private DaemonProcess.Builder daemon(String prefix) throws IOException {
        Properties tls = new Properties();
        tls.load(new StringReader(Manual.block("rediss://")
                .replace(
                        "/etc/bloomgate/authority.pem",
                        certificates.pem(AUTHORITY).toString())));
        tls.remove("quarkus.redis.password");
        DaemonProcess.Builder builder = rig.daemonWithDefaults().filter("posts", "posts", "id");
        tls.stringPropertyNames().forEach(key -> builder.set(key, tls.getProperty(key)));
        return builder.set("bloomgate.key-prefix", prefix)
                .set("quarkus.redis.hosts", url(prefix, DAEMON_PASSWORD))
                .set("quarkus.datasource.jdbc.url", database.jdbcUrl() + "?password=" + Database.PASSWORD)
                .set("quarkus.datasource.password", "");
    }

    private String readerUrl(String prefix) {
        return url(prefix + "-reader", READER_PASSWORD);
    }

    private String url(String user, String password) {
        return "rediss://" + user + ":" + URLEncoder.encode(password, UTF_8) + "@" + Loopback.HOST + ":" + tlsPort;
    }
}
