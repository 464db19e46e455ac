package io.bloomgate.e2e.fresh;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Patient;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What rests on a server's own word, and so is tried on each kind. {@code -DfreshReads=N} sets how many races run. */
@SuppressWarnings("try") // What a test has staged is only there to be undone.
abstract class ServerCases {
    private static final int WRITERS = 8;

    abstract Pair pair();

    @Test
    void noFreshReadIsStale() throws Exception {
        assertThat(staleAnswers(Integer.getInteger(
                        "freshReads", pair().primary.flavour().isEmulated() ? 160 : 5_000)))
                .isEmpty();
    }

    @Test
    void norUnderSemiSynchronousReplication() throws Exception {
        long acknowledged = pair().semiSyncCount("yes_tx");
        try (Pair.Undo semiSync = pair().semiSync(true)) {
            assertThat(staleAnswers(Integer.getInteger("freshReads", 160))).isEmpty();
            assertThat(pair().semiSyncCount("yes_tx")).isGreaterThan(acknowledged);
        }
    }

    @Test
    void norOneWhoseLoaderReadsAnotherCache() {
        Bloomgate gate = pair().rig.connect(Patient.gate(pair().rig.redis()));
        GatedCache<Long, String> inner = pair().cache(gate).build(Pair.titles(pair().primary));
        GatedCache<Long, String> outer = pair().cache(gate)
                .build(id -> id % 4 == 0
                        ? inner.get(id)
                        : Optional.of(inner.getAll(List.of(id)).get(id)));

        try (Pair.Undo semiSync = pair().semiSync(true)) {
            for (long id : pair().unusedRows(pair().primary.flavour().isEmulated() ? 20 : 200)) {
                inner.get(id);
                pair().rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);
                assertThat(outer.fresh().get(id)).contains("edited");
            }
        }
    }

    /** Each row is cached, written and read, while another process keeps loading it into the same cache. */
    private List<String> staleAnswers(int reads) throws Exception {
        String name = "raced-" + pair().unusedRows(1).get(0);
        List<GatedCache<Long, String>> processes = IntStream.range(0, 2)
                .mapToObj(nth -> Patient.cache(
                                pair().rig.connect(Patient.gate(pair().rig.redis())), name)
                        .filter("posts")
                        .replicaLoader(Pair.titles(pair().replica))
                        .build(Pair.titles(pair().primary)))
                .toList();
        List<String> stale = new CopyOnWriteArrayList<>();
        Callable<Void> writer = () -> {
            try (Connection connection = pair().primary.connect();
                    Statement session = connection.createStatement()) {
                for (long id : pair().unusedRows(reads / WRITERS / 5)) {
                    for (String title : new String[] {"a", "b", "c", "d", null}) {
                        processes.get(0).get(id);
                        CompletableFuture<?> racer = processes
                                .get(1)
                                .getAsync(id)
                                .thenCompose(first -> processes.get(1).getAsync(id));
                        session.execute(
                                (title == null ? "DELETE FROM posts" : "UPDATE posts SET title = '" + title + "'")
                                        + " WHERE id = " + id);
                        Optional<String> read = processes.get(0).fresh().get(id);
                        if (!read.equals(Optional.ofNullable(title))) {
                            stale.add(id + " gave " + read + ", not " + title);
                        }
                        racer.join();
                    }
                }
            }
            return null;
        };
        ExecutorService writers = Executors.newFixedThreadPool(WRITERS);
        try {
            for (Future<Void> ended : writers.invokeAll(Collections.nCopies(WRITERS, writer))) {
                ended.get();
            }
        } finally {
            writers.shutdownNow();
        }
        return stale;
    }

    @Test
    void aValueLoadedWhileItsChangeIsHiddenLivesAQuarterSecondAndReachesNoFreshRead() {
        long id = pair().unusedRows(1).get(0);
        GatedCache<Long, String> cache = pair().cache().build(Pair.titles(pair().primary));
        CompletableFuture<?> commit;
        pair().primary
                .execute(
                        "CREATE TABLE IF NOT EXISTS padding (filler TEXT)",
                        "INSERT INTO padding VALUES (REPEAT('x', 5000))");
        try (Pair.Undo hold = pair().semiSync(false)) {
            // The commit then ends the binlog file, which moves MariaDB's snapshot position past it.
            pair().primary.execute("SET GLOBAL max_binlog_size = 4096");
            commit = CompletableFuture.runAsync(
                    () -> pair().primary.execute("UPDATE posts SET title = 'held' WHERE id = " + id));
            Patient.await("the commit waits").until(() -> pair().semiSyncCount("wait_sessions") == 1);
            Patient.await("each load is stored as unsettled")
                    .during(Duration.ofMillis(1500))
                    .until(() -> {
                        assertThat(cache.fresh().get(id)).contains("seeded");
                        List<String> label = pair().label(id);
                        return label.isEmpty()
                                || (label.get(4).equals("unsettled")
                                        && Long.parseLong(label.get(2)) - Long.parseLong(label.get(5)) <= 250);
                    });
        }
        commit.join();
        pair().primary.execute("SET GLOBAL max_binlog_size = DEFAULT");

        assertThat(cache.fresh().get(id)).contains("held");
    }

    @Test
    void aChangedKeyGetsItsFullTtlAndItsMarkerAsSoonAsItHasSettled() {
        List<Long> ids = pair().unusedRows(2);
        GatedCache<Long, String> cache = pair().cache().fresh().build(Pair.titles(pair().primary));
        // A miss waits for no fence. With no entry to evict, a new one could be stored before the change is streamed.
        Patient.await("both are cached")
                .until(() -> cache.getAll(ids).size() == 2
                        && ids.stream().allMatch(id -> pair().label(id).contains("settled")));
        pair().rig.write("UPDATE posts SET title = 'edited' WHERE id = " + ids.get(0));
        pair().rig.write("DELETE FROM posts WHERE id = " + ids.get(1));

        Patient.await("both have settled")
                .until(() -> cache.getAll(ids).equals(Map.of(ids.get(0), "edited"))
                        && pair().label(ids.get(0)).contains("settled")
                        && pair().label(ids.get(1)).contains("marker"));

        List<String> label = pair().label(ids.get(0));
        assertThat(Duration.ofMillis(Long.parseLong(label.get(2)) - Long.parseLong(label.get(5))))
                .isGreaterThan(Duration.ofMinutes(50));
    }

    @Test
    void theMissesOfAQuietTableGoToTheReplica() {
        Bloomgate reader = pair().connect();
        GatedCache<Long, String> cache =
                pair().cache(reader).replicaLoader(Pair.titles(pair().replica)).build(Pair.titles(pair().primary));
        ReplicaProbe probe = new ReplicaProbe(pair(), reader);

        for (long id : pair().unusedRows(200)) {
            probe.await(id);
            assertThat(cache.get(id)).contains("seeded");
        }

        assertThat(cache.stats().count(Event.REPLICA_LOAD)).isGreaterThanOrEqualTo(190);
    }

    @Test
    void aStoppedReplicaHidesNoRowAndGivesNoOldValueButStillServesQuietKeys() {
        GatedCache<Long, String> cache = pair().cacheWithReplica();
        List<Long> ids = pair().unusedRows(100);
        try (Pair.Undo stopped = pair().stopReplica()) {
            for (long id : ids) {
                pair().rig.write("INSERT INTO posts VALUES (" + (id + 1) + ", 'new')");
                assertThat(cache.get(id + 1)).contains("new");
                pair().rig.write("UPDATE posts SET title = 'edited' WHERE id = " + id);
                assertThat(cache.fresh().get(id)).contains("edited");
            }
            Patient.await("the status shows the lag")
                    .until(() ->
                            pair().daemon.status().at("/replicas/0/lagMillis").asLong() > 1500);

            GatedCache<Long, String> cold = pair().cacheWithReplica();
            assertThat(cold.getAll(ids).values()).hasSize(100).containsOnly("edited");
            assertThat(cold.getAll(ids.stream().map(id -> id + 1).toList()).values())
                    .hasSize(100)
                    .containsOnly("new");
        }
        Patient.await("the lag is gone")
                .until(() -> pair().daemon.status().at("/replicas/0/lagMillis").asLong(-1) == 0);
    }
}
