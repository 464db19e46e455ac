package io.bloomgate.e2e.fresh;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.bloomgate.e2e.spring.Application;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.ValueType;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.Patient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;

/** Also tries what does not depend on the kind of server: the ways to a replica, and the replica's faults. */
@SuppressWarnings("try") // What a test has staged is only there to be undone.
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FreshOnMariaDbIT extends ServerCases {
    @AutoClose
    private static Pair servers;

    @BeforeAll
    static void start() {
        servers = new Pair(Flavour.MARIADB);
    }

    @Override
    Pair pair() {
        return servers;
    }

    @Test
    void batchAsynchronousAndHintedLoadersAreRoutedToo() {
        Bloomgate reader = servers.connect();
        List<GatedCache<Long, String>> caches = List.of(
                servers.cache(reader)
                        .batchLoader(ids -> Maps.toMap(ids, id -> "PRIMARY"))
                        .replicaBatchLoader(ids -> Maps.toMap(ids, id -> "REPLICA"))
                        .build(),
                servers.cache(reader)
                        .asyncReplicaLoader(id -> CompletableFuture.supplyAsync(() -> Optional.of("REPLICA")))
                        .buildAsync(id -> CompletableFuture.supplyAsync(() -> Optional.of("PRIMARY"))),
                servers.cache(reader)
                        .routesByHint()
                        .build(id -> Optional.of(Route.current().name())));
        caches.forEach(servers::awaitReplicaUse);
        ReplicaProbe probe = new ReplicaProbe(servers, reader);
        List<Long> ids = servers.unusedRows(3);
        // A stopped replica never gets past an invalidation that an earlier test has just made.
        probe.await(ids.get(0), ids.get(2));

        try (Pair.Undo stopped = servers.stopReplica()) {
            servers.rig.write("UPDATE posts SET title = 'edited' WHERE id = " + ids.get(1));
            for (GatedCache<Long, String> cache : caches) {
                probe.await(ids.get(0), ids.get(2));
                assertThat(cache.fresh().getAll(ids).values()).containsExactly("REPLICA", "PRIMARY", "REPLICA");
            }
        }
        assertThat(Route.current()).isEqualTo(Route.PRIMARY);
    }

    @EnableCaching
    static class SpringService {
        private final AtomicInteger runs = new AtomicInteger();

        @Cacheable("hinted")
        public String hinted(long id) {
            return Route.current().name();
        }

        @Cacheable("unhinted")
        public String unhinted(long id) {
            return Route.current().name();
        }

        @Cacheable("brief")
        public int brief(long id) {
            return runs.incrementAndGet();
        }

        @Cacheable("lasting")
        public int lasting(long id) {
            return runs.incrementAndGet();
        }
    }

    private static ConfigurableApplicationContext startSpring(String filter, String... settings) {
        Stream<String> shared = Stream.of("hinted", "unhinted", "brief", "lasting")
                .flatMap(cache -> Stream.of(cache + ".filter=" + filter, cache + ".deadline=2m"));
        return Application.start(
                List.of(SpringService.class),
                Stream.concat(
                                Stream.of("spring.data.redis.url="
                                        + servers.rig.redis().url()),
                                Stream.concat(shared, Stream.of(settings))
                                        .map(setting -> "bloomgate.caches." + setting))
                        .toArray(String[]::new));
    }

    @Test
    void aSpringMethodIsSentToAReplicaOnlyIfItsCacheRoutesByHint() {
        try (ConfigurableApplicationContext context = startSpring("posts", "hinted.routes-by-hint=true")) {
            SpringService service = context.getBean(SpringService.class);
            Patient.await("a load reads the replica")
                    .until(() -> service.hinted(servers.unusedRows(1).get(0)).equals("REPLICA"));
            List<Long> ids = servers.unusedRows(2);
            assertThat(service.unhinted(ids.get(0))).isEqualTo("PRIMARY");

            try (Pair.Undo stopped = servers.stopReplica()) {
                servers.rig.write("UPDATE posts SET title = 'edited' WHERE id = " + ids.get(1));
                context.getBean(Bloomgate.class).sync();
                assertThat(service.hinted(ids.get(1))).isEqualTo("PRIMARY");
            }
        }
    }

    @Test
    void withNoDaemonASpringMethodRunsAgainAfterItsMaxStaleness() {
        try (ConfigurableApplicationContext context =
                startSpring("unkept", "brief.max-staleness=1s", "lasting.max-staleness=1h")) {
            SpringService service = context.getBean(SpringService.class);
            int lasting = service.lasting(1);
            int first = service.brief(1);

            Patient.await("the method has run again").until(() -> service.brief(1) > first);

            assertThat(service.lasting(1)).isEqualTo(lasting);
        }
    }

    @Test
    void aReplicasNotFoundIsCachedAndReportedOnce() {
        List<Long> reported = new CopyOnWriteArrayList<>();
        long gone = servers.unusedRows(1).get(0);
        Bloomgate reader = servers.connect();
        GatedCache<Long, String> cache = servers.awaitReplicaUse(servers.cache(reader)
                .replicaLoader(id -> id == gone ? Optional.empty() : Optional.of("replica"))
                .onAbsent(reported::add)
                .build(id -> Optional.of("primary")));
        long loads = cache.stats().count(Event.LOAD);
        new ReplicaProbe(servers, reader).await(gone);

        assertThat(cache.get(gone)).isEmpty();
        assertThat(cache.get(gone)).isEmpty();

        assertThat(cache.stats().count(Event.LOAD)).isEqualTo(loads + 1);
        assertThat(reported).containsExactly(gone);
    }

    @Test
    void anInvalidatedKeyIsLoadedFromThePrimaryWhileTheReplicaMayLackTheCause() {
        GatedCache<Long, String> cache = servers.awaitReplicaUse(servers.cache()
                .routesByHint()
                .build(id -> Optional.of(Route.current().name())));
        long id = servers.unusedRows(1).get(0);
        try (Pair.Undo stopped = servers.stopReplica()) {
            servers.rig.write("CREATE TABLE something_else (id INT)");
            cache.invalidate(id);
            Patient.await("the replica lags")
                    .until(() ->
                            servers.daemon.status().at("/replicas/0/lagMillis").asLong() > 3000);

            assertThat(cache.get(id)).contains("PRIMARY");
        }
        Patient.await("the replica is used again")
                .until(() ->
                        cache.lookup(id).variant("" + System.nanoTime()).get().equals(Optional.of("REPLICA")));
    }

    @Test
    void noLoadReadsAReplicaThatTheDaemonCannotAsk() {
        GatedCache<Long, String> cache = servers.awaitReplicaUse(servers.cache()
                .routesByHint()
                .build(id -> Optional.of(Route.current().name())));
        servers.daemonToReplica.goSilent();
        try {
            Patient.await("loads read the primary")
                    .until(() -> cache.getAll(servers.unusedRows(1)).containsValue("PRIMARY"));
            Patient.await("the daemon has given up")
                    .until(() -> servers.daemon.status().at("/replicas/0").hasNonNull("problem"));
            assertThat(servers.daemon.command("status").awaitSuccess())
                    .contains("replica", "All loads read the primary.");
        } finally {
            servers.daemonToReplica.resume();
            servers.daemonToReplica.dropConnections();
        }
        servers.awaitReplicaUse(cache);
    }

    @Test
    void aReplicaThatHangsForTheServiceAloneIsGivenUpWithinTheDeadline() {
        AtomicBoolean hangs = new AtomicBoolean();
        GatedCache<Long, String> cache = servers.awaitReplicaUse(servers.cache()
                .deadline(Duration.ofSeconds(6))
                .replicaLoader(id -> {
                    new CountDownLatch(hangs.get() ? 1 : 0).await();
                    return Optional.of("replica");
                })
                .build(id -> Optional.of("primary")));
        hangs.set(true);
        long before = cache.stats().count(Event.REPLICA_LOAD);

        servers.unusedRows(5).forEach(id -> assertThat(cache.get(id)).contains("primary"));

        assertThat(cache.stats().count(Event.REPLICA_LOAD) - before).isLessThanOrEqualTo(1);
    }

    @Test
    void aBatchThatHangsOnAReplicaHoldsUpNoLoadFromThePrimary() {
        CompletableFuture<?> ignoresInterrupts = new CompletableFuture<>();
        List<Long> ids = servers.unusedRows(3);
        GatedCache<Long, String> cache = servers.awaitReplicaUse(servers.cache()
                .deadline(Duration.ofSeconds(6))
                .batchLoader(keys -> Maps.toMap(keys, id -> "primary"))
                .replicaBatchLoader(keys -> {
                    if (!Collections.disjoint(keys, ids)) {
                        ignoresInterrupts.join();
                    }
                    return Maps.toMap(keys, id -> "replica");
                })
                .build());
        try {
            assertThat(cache.getAll(ids).values()).containsExactly("primary", "primary", "primary");
        } finally {
            ignoresInterrupts.complete(null);
        }
    }

    @Test
    void aDoubtedCacheLoadsADeniedKeyWhoseValueIsTooOldForIt() {
        // While it is open, this reader invalidates its key each second, which keeps that partition off the replica.
        try (Bloomgate reader = servers.connect()) {
            GatedCache<Long, List<String>> cache = reader.cache("doubted", Long.class, new ValueType<List<String>>() {})
                    .filter("posts")
                    .build(id -> Optional.of(id == -1 ? List.of("row") : List.of()));
            Patient.await("it is doubted")
                    .until(() -> cache.get(-1L).isPresent() && cache.stats().count(Event.WRONG_REJECTION) > 0);

            for (int nth = 0; nth < 3; nth++) {
                assertThat(cache.fresh().get(-2L)).contains(List.of());
            }
        }
    }

    @Test
    void aLoadThatHangsAfterAnEvictionKeepsNoCallFromAnotherProcessesValue() {
        long id = servers.unusedRows(1).get(0);
        String name = "hangs-" + id;
        CompletableFuture<?> hangs = new CompletableFuture<>();
        CompletableFuture<?> goesOn = new CompletableFuture<>();
        GatedCache<Long, String> other =
                Patient.cache(servers.connect(), name).filter("posts").build(Pair.titles(servers.primary));
        GatedCache<Long, String> cache = Patient.cache(servers.connect(), name)
                .filter("posts")
                .build(key -> {
                    hangs.complete(null);
                    goesOn.join();
                    return Optional.of("late");
                });
        other.get(id);
        Patient.await("it is held near")
                .until(() -> cache.get(id).isPresent() && cache.stats().count(Event.NEAR_HIT) > 0);
        try {
            servers.rig.write("UPDATE posts SET title = 'first' WHERE id = " + id);
            Patient.await("the load hangs")
                    .until(() -> !cache.getAsync(id).isCompletedExceptionally() && hangs.isDone());
            servers.rig.write("UPDATE posts SET title = 'second' WHERE id = " + id);
            Patient.await("the other process has stored the row")
                    .until(() -> other.fresh().get(id).isPresent()
                            && servers.label(id).contains("settled"));

            List<CompletableFuture<Optional<String>>> calls = new ArrayList<>();
            Patient.await("a call is given that")
                    .until(() -> calls.add(cache.getAsync(id))
                            && calls.stream()
                                    .anyMatch(call ->
                                            call.getNow(Optional.empty()).equals(Optional.of("second"))));
        } finally {
            goesOn.complete(null);
        }
    }

    @Test
    void aReplicaThatWasWrittenToIsNotUsed() {
        GatedCache<Long, String> cache = servers.cacheWithReplica();
        long id = servers.unusedRows(1).get(0);
        servers.replica.execute("DELETE FROM posts WHERE id = " + id);
        try {
            Patient.await("it is noticed")
                    .until(() -> servers.daemon
                            .status()
                            .at("/replicas/0/problem")
                            .asText()
                            .contains("written to"));
            Patient.await("readers have heard").until(() -> {
                long before = cache.stats().count(Event.REPLICA_LOAD);
                return !cache.getAll(servers.unusedRows(1)).isEmpty()
                        && cache.stats().count(Event.REPLICA_LOAD) == before;
            });
            assertThat(cache.get(id)).contains("seeded");
        } finally {
            servers.replica.execute("STOP SLAVE", "RESET MASTER", "START SLAVE");
        }
        servers.awaitReplicaUse(cache);
    }

    @Test
    void checkAndStatusShowTheReplicaAndItsLag() {
        servers.cacheWithReplica();
        String address = Loopback.HOST + ":" + servers.daemonToReplica.port();
        assertThat(servers.daemon.command("check").awaitSuccess()).containsPattern(address + ".*its lag is \\d+ ms");
        assertThat(servers.daemon.command("status").awaitSuccess()).containsPattern(address + ": lag \\d+ ms");

        try (Pair.Undo stopped = servers.stopReplica()) {
            servers.rig.write("UPDATE posts SET title = 'edited' WHERE id = "
                    + servers.unusedRows(1).get(0));
            assertThat(servers.daemon.command("check").awaitSuccess())
                    .containsPattern(address + ".*its lag is over 2 s");
        }
    }

    @Test
    void theAuditCorrectsAnUnwatchedLoaderThatReadsALaggingReplica() {
        GatedCache<Long, String> cache = servers.cache().ignoreTables().build(Pair.titles(servers.replica));
        long edited = servers.unusedRows(1).get(0);
        long added = edited + 1;
        try (Pair.Undo stopped = servers.stopReplica()) {
            servers.rig.write("UPDATE posts SET title = 'new' WHERE id = " + edited);
            servers.rig.write("INSERT INTO posts VALUES (" + added + ", 'new')");
            Patient.await("the wrong answers are cached")
                    .until(() -> cache.fresh().getAll(List.of(edited, added)).equals(Map.of(edited, "seeded"))
                            && servers.label(edited).contains("settled")
                            && servers.label(added).contains("marker"));
        }

        Patient.await("both are right")
                .until(() ->
                        List.of(cache.get(edited), cache.get(added)).stream().allMatch(Optional.of("new")::equals));
        assertThat(cache.stats().count(Event.WRONG_VALUE)).isEqualTo(2);
    }

    @Test
    void fencesAndSettlingTogetherKeepToFourHundredStatementsASecond() {
        GatedCache<Long, String> cache = servers.cache().fresh().build(id -> Optional.of("any"));
        long id = servers.unusedRows(1).get(0);
        long began = System.nanoTime();
        long before = servers.primary.globalStatus("Questions");
        int writes = 500;
        for (int nth = 0; nth < writes; nth++) {
            servers.rig.write("UPDATE posts SET title = 'edit " + nth + "' WHERE id = " + id);
            cache.mightExist(-1L - nth);
        }
        long statements = servers.primary.globalStatus("Questions") - before - writes;

        // Beside the fences, the daemon checks the server's role and address, in up to 30 statements a second, as when
        // it is idle.
        assertThat(statements).isLessThan(30 + (long) ((400 + 30) * (System.nanoTime() - began) / 1e9));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aPromotedReplicaIsReadAsThePrimaryThatItIs() {
        GatedCache<Long, String> cache = servers.awaitReplicaUse(
                servers.cache().replicaLoader(Pair.titles(servers.replica)).build(Pair.titles(servers.replica)));
        List<Long> ids = servers.unusedRows(50);
        cache.getAll(ids);
        servers.primary.execute("SET GLOBAL read_only = ON");
        servers.replica.awaitCaughtUpWith(servers.primary);
        servers.daemonToPrimary.retarget(servers.replica.port());
        servers.replica.promote();

        for (long id : ids) {
            servers.replica.execute("UPDATE posts SET title = 'promoted' WHERE id = " + id);
            assertThat(cache.fresh().get(id)).contains("promoted");
        }
        servers.awaitReplicaUse(cache);
    }
}
