package io.bloomgate.e2e.sdk;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Sets;
import io.bloomgate.sdk.BatchLoader;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.BloomgateMeters;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.FreshScope;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.ValueType;
import io.bloomgate.testkit.Patient;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a caller can rely on, both on real servers and on the in-memory stand-in. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
abstract class Contract {
    record Comment(String author, List<String> tags) {}

    @AutoClose
    final Posts posts;

    private final List<Set<Long>> batches = new CopyOnWriteArrayList<>();

    Contract(Posts posts) {
        this.posts = posts;
    }

    @Test
    void eachKindOfFreshReadShowsAWriteAtOnce() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        GatedCache<Long, String> always = posts.cache().fresh().build(posts::find);
        List<Supplier<Optional<String>>> reads = List.of(
                () -> always.get(id),
                () -> always.getAsync(id).join(),
                () -> cache.lookup(id).fresh().get(),
                () -> cache.lookup(id).fresh().getAsync().join(),
                () -> Optional.ofNullable(
                        cache.fresh().getAll(List.of(id), posts::findAll).get(id)));

        for (int nth = 0; nth < reads.size(); nth++) {
            Patient.awaitNearHit(cache, id);
            always.get(id);
            posts.update(id, "edit " + nth);
            assertThat(reads.get(nth).get()).contains("edit " + nth);
        }
        posts.delete(id);
        assertThat(reads).allSatisfy(read -> assertThat(read.get()).isEmpty());
    }

    @Test
    void aFreshReadOfAQuietKeyIsNoLoadAndComesFromThisProcess() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().fresh().build(posts::find);

        Patient.awaitNearHit(cache, id);

        assertThat(cache.stats().count(Event.LOAD)).isOne();
    }

    @Test
    void aSyncShowsAWriteInEveryCacheOfTheProcess() {
        long id = posts.settledRow();
        Bloomgate gate = posts.open(posts.builder());
        List<GatedCache<Long, String>> caches = List.of(
                posts.cache(gate).build(posts::find),
                Patient.cache(gate, posts.cacheName() + "-too").filter("posts").build(posts::find));
        List<Runnable> syncs = List.of(gate::sync, () -> gate.syncAsync().join(), gate::syncAsync);

        for (int nth = 0; nth < syncs.size(); nth++) {
            String title = "edit " + nth;
            caches.forEach(cache -> Patient.awaitNearHit(cache, id));
            posts.update(id, title);
            syncs.get(nth).run();
            assertThat(caches).allSatisfy(cache -> assertThat(cache.get(id)).contains(title));
        }
    }

    @Test
    void aPutIsKeptOnlyWithNoFilterAndEndsALoadThatIsUnderWay() {
        Bloomgate gate = posts.open(posts.builder());
        GatedCache<Long, String> codes = Patient.cache(gate, posts.cacheName()).build();

        assertThat(codes.lookup(1L).putIfAbsent("first")).isEmpty();
        assertThat(codes.lookup(1L).putIfAbsent("second")).contains("first");
        codes.lookup(1L).put("third");
        codes.get(2L, id -> {
            codes.lookup(id).put("put");
            return Optional.of("loaded");
        });

        assertThat(codes.getIfPresent(1L)).contains("third");
        assertThat(codes.getIfPresent(2L)).contains("put");
        assertThatThrownBy(() -> posts.cache(gate).build().lookup(1L).put("row"))
                .hasMessageContaining("has a filter");
    }

    @Test
    @SuppressWarnings("try")
    void aFreshScopeShowsEarlierWritesAndItsOwnAfterASync() {
        long id = posts.settledRow();
        Bloomgate gate = posts.open(posts.builder());
        GatedCache<Long, String> cache = posts.cache(gate).build(posts::find);
        Patient.awaitNearHit(cache, id);
        posts.update(id, "before");

        try (FreshScope scope = gate.freshScope()) {
            assertThat(cache.get(id)).contains("before");
            posts.update(id, "within");
            var unused = gate.syncAsync();
            assertThat(cache.getAll(List.of(id))).containsValue("within");
        }
    }

    @Test
    void settingsThatCannotKeepAReadFreshAreRefused() {
        Bloomgate gate = posts.open(posts.builder());
        Duration lag = Duration.ofSeconds(1);

        assertThatThrownBy(() -> posts.cache(gate).fresh().tolerateLag(lag).build())
                .hasMessageContaining("tolerateLag");
        assertThatThrownBy(() ->
                        posts.cache(gate).tolerateLag(lag).build().lookup(1L).fresh())
                .hasMessageContaining("tolerateLag");
        assertThatThrownBy(() -> Patient.cache(gate, "plain").build().fresh()).hasMessageContaining("needs a filter");
        assertThatThrownBy(() ->
                        Patient.cache(gate, "plain").replicaLoader(posts::find).build(posts::find))
                .hasMessageContaining("needs a filter");
        assertThatThrownBy(() -> posts.cache(gate).replicaLoader(posts::find).build())
                .hasMessageContaining("for the primary");
    }

    @Test
    void aReplicaLoaderIsNotUsedWhileNoReplicaIsListed() {
        List<Long> ids = posts.settledRows(3);
        GatedCache<Long, String> cache =
                posts.cache().replicaLoader(id -> Optional.of("replica")).build(posts::find);

        Patient.awaitNearHit(cache, ids.get(0));

        assertThat(cache.getAll(ids).values()).containsExactly("first", "first", "first");
    }

    @Test
    void anAbsentKeyIsRejectedUntilItIsInserted() {
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        List<Long> ids = Posts.unusedIds(20);
        ids.forEach(id -> assertThat(cache.get(id)).isEmpty());
        long spotChecks = cache.stats().count(Event.SPOT_CHECK);
        assertThat(cache.stats().count(Event.LOAD)).isLessThanOrEqualTo(spotChecks);
        assertThat(cache.stats().count(Event.REJECTION)).isPositive().isEqualTo(ids.size() - spotChecks);

        for (long id : ids) {
            posts.insert(List.of(id), "new");
            assertThat(cache.get(id)).contains("new");
        }
    }

    @Test
    void aRowIsLoadedOnceAndItsChangesReachEveryProcess() {
        long id = posts.settledRow();
        WatchedLoader loader = WatchedLoader.counting(posts::find);
        List<GatedCache<Long, String>> caches =
                List.of(posts.cache().build(loader), posts.cache().build(loader));
        caches.forEach(cache -> Patient.awaitNearHit(cache, id));
        assertThat(loader.loads()).isOne();

        posts.update(id, "edited");
        caches.forEach(cache -> Patient.await("the edit")
                .untilAsserted(() -> assertThat(cache.get(id)).contains("edited")));
        posts.delete(id);
        caches.forEach(
                cache -> Patient.await("the delete").until(() -> cache.get(id).isEmpty()));
    }

    @Test
    void invalidateReachesItsOwnProcessAtOnceAndOthersSoon() {
        long id = posts.settledRow();
        AtomicReference<String> footer = new AtomicReference<>("old");
        Loader<Long, String> loader = key -> Optional.of(footer.get());
        GatedCache<Long, String> here = posts.cache().build(loader);
        GatedCache<Long, String> there = posts.cache().build(loader);
        Patient.awaitNearHit(here, id);
        Patient.awaitNearHit(there, id);

        footer.set("new");
        here.invalidate(id);
        assertThat(here.get(id)).contains("new");
        Patient.await("the other process")
                .untilAsserted(() -> assertThat(there.get(id)).contains("new"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void invalidateAllDropsEveryEntryAndLoadOfOneCacheAndNoOthers(boolean onFilter) {
        List<Long> ids = posts.settledRows(3);
        AtomicReference<String> footer = new AtomicReference<>("old");
        Function<String, GatedCache<Long, String>> named = suffix -> {
            CacheBuilder<Long, String> builder = Patient.cache(posts.open(posts.builder()), posts.cacheName() + suffix);
            return (onFilter ? builder.filter("posts") : builder).build(key -> Optional.of(footer.get()));
        };
        GatedCache<Long, String> here = named.apply("");
        GatedCache<Long, String> there = named.apply("");
        GatedCache<Long, String> sibling = named.apply("2");
        for (GatedCache<Long, String> cache : List.of(here, there, sibling)) {
            cache.getAll(ids.subList(0, 2));
            if (onFilter) {
                Patient.awaitNearHit(cache, ids.get(0));
            }
        }
        WatchedLoader slow = WatchedLoader.held(key -> Optional.of("old"));
        CompletableFuture<?> early = there.getAsync(ids.get(2), key -> completedFuture(slow.load(key)));
        slow.awaitLoads(1);

        footer.set("new");
        here.invalidateAll();
        slow.release();
        early.join();

        assertThat(here.getAll(ids).values()).containsExactly("new", "new", "new");
        Patient.await("the other process")
                .untilAsserted(() -> assertThat(there.get(ids.get(0))).contains("new"));
        assertThat(sibling.get(ids.get(1))).contains("old");
        footer.set("newer");
        assertThat(there.get(ids.get(1)))
                .as("what is loaded afterwards is kept")
                .contains("new");
    }

    @Test
    void aLoadThatWasInvalidatedMeanwhileIsNotKept() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        WatchedLoader slow = WatchedLoader.held(key -> Optional.of("outdated"));
        CompletableFuture<?> early = cache.getAsync(id, key -> completedFuture(slow.load(key)));
        slow.awaitLoads(1);
        cache.invalidate(id);
        slow.release();
        early.join();
        assertThat(cache.get(id)).contains("first");
    }

    @Test
    void concurrentMissesInTwoProcessesShareOneLoad() {
        long id = posts.settledRow();
        WatchedLoader loader = WatchedLoader.held(posts::find);
        List<GatedCache<Long, String>> caches =
                List.of(posts.cache().build(loader), posts.cache().build(loader));
        List<CompletableFuture<Optional<String>>> calls = IntStream.range(0, 50)
                .mapToObj(i -> caches.get(i % 2).getAsync(id))
                .toList();
        loader.awaitLoads(1);
        loader.release();
        calls.forEach(call -> assertThat(call.join()).contains("first"));
        assertThat(loader.loads()).isOne();
    }

    @Test
    void aKeyWithBitsButNoRowIsLoadedOnceAndReportedOnce() {
        long id = Posts.unusedId();
        posts.insert(List.of(id), "gone");
        posts.delete(id);
        posts.awaitSettled(List.of(id));
        List<String> reports = new CopyOnWriteArrayList<>();
        GatedCache<Long, String> cache =
                posts.cache().onAbsent(key -> reports.add("cache's")).build(posts::find);

        assertThat(cache.lookup(id)
                        .onAbsent(key -> reports.add("call's " + key))
                        .get())
                .isEmpty();
        assertThat(cache.get(id)).isEmpty();
        assertThat(reports).containsExactly("call's " + id);
        assertThat(cache.stats().count(Event.LOAD)).isOne();

        posts.insert(List.of(id), "back");
        assertThat(cache.get(id)).contains("back");
    }

    @Test
    void mightExistNeedsNoLoaderAndSeesEachInsert() {
        GatedCache<Long, String> cache =
                posts.cache().keyPredicate(id -> id > 0).build();
        for (long id : Posts.unusedIds(20)) {
            assertThat(cache.mightExist(id)).isFalse();
            posts.insert(List.of(id), "taken");
            assertThat(cache.mightExist(id)).isTrue();
        }
        assertThat(cache.mightExist(-1L)).isFalse();
        assertThatThrownBy(() -> cache.get(1L))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("no loader");
    }

    @Test
    void mightExistDoesNotTakeOneLoadersMarkerForTheTable() {
        long id = posts.settledRow();
        GatedCache<Long, String> drafts = posts.cache().build(key -> Optional.empty());
        assertThat(drafts.get(id)).isEmpty();
        assertThat(drafts.mightExist(id)).isTrue();
    }

    @Test
    void aFilterThatNobodyKeepsRejectsNothing() {
        GatedCache<Long, String> cache = posts.cache().filter("unkept").build(WatchedLoader::anyRow);
        assertThat(cache.mightExist(1L)).isTrue();
        assertThat(cache.get(1L)).contains("row 1");
    }

    @Test
    void aCallBringsItsOwnLoaderAndPredicate() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        assertThat(cache.lookup(id).keyPredicate(key -> key < 0).get()).isEmpty();
        assertThat(cache.stats().count(Event.LOAD)).isZero();
        assertThat(cache.get(id, key -> Optional.of("own"))).contains("own");
        assertThat(cache.get(id)).contains("own");
    }

    @Test
    void getIfPresentNeverLoads() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        assertThat(cache.getIfPresent(id)).isEmpty();
        posts.cache().build(posts::find).get(id);
        assertThat(cache.getIfPresent(id)).contains("first");
        assertThat(cache.stats().count(Event.LOAD)).isZero();
    }

    @Test
    void aTtlComesFromTheCallOrElseFromTheValue() {
        List<Long> ids = posts.settledRows(3);
        GatedCache<Long, String> cache = posts.cache()
                .ttl(title -> Duration.ofHours(title.equals("expired") ? -1 : 1))
                .build(posts::find);
        cache.get(ids.get(0), key -> Optional.of("lasting"));
        assertThat(cache.get(ids.get(1), key -> Optional.of("expired"))).contains("expired");
        cache.lookup(ids.get(2)).ttl(Duration.ofMillis(50)).get(key -> Optional.of("brief"));

        Patient.await("two have expired")
                .untilAsserted(
                        () -> assertThat(cache.getAll(ids).values()).containsExactly("lasting", "first", "first"));
    }

    @Test
    void variantsAreKeptApartAndEvictedTogether() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        Supplier<List<String>> pages = () -> Stream.of("1", "2", "")
                .map(page -> cache.lookup(id)
                        .variant(page)
                        .get(key -> posts.find(key).map(title -> title + "/" + page))
                        .orElseThrow())
                .toList();
        assertThat(cache.get(id)).contains("first");
        assertThat(pages.get()).containsExactly("first/1", "first/2", "first/").isEqualTo(pages.get());
        assertThat(cache.stats().count(Event.LOAD)).isEqualTo(4);

        posts.update(id, "edited");
        Patient.await("the edit")
                .untilAsserted(() -> assertThat(pages.get()).containsExactly("edited/1", "edited/2", "edited/"));
    }

    @Test
    void eachCallerGetsItsOwnCopyOfAGenericValue() {
        long id = posts.settledRow();
        List<Comment> comments = List.of(new Comment("ann", List.of("kind")));
        GatedCache<Long, List<Comment>> cache = posts.open(posts.builder())
                .cache(posts.cacheName(), Long.class, new ValueType<List<Comment>>() {})
                .filter("posts")
                .deadline(Patient.WAIT)
                .build(key -> Optional.of(comments));
        Patient.awaitNearHit(cache, id);
        cache.get(id).orElseThrow().get(0).tags().clear();
        assertThat(cache.get(id)).contains(comments);
    }

    @Test
    void aCodecThatWrapsItsBytesSharesNothing() {
        long id = posts.settledRow();
        GatedCache<Long, ByteBuffer> cache = posts.open(posts.builder())
                .cache(posts.cacheName(), Long.class, ByteBuffer.class)
                .filter("posts")
                .deadline(Patient.WAIT)
                .codec(new Codec<>() {
                    @Override
                    public byte[] encode(ByteBuffer value) {
                        return new byte[] {value.get(0)};
                    }

                    @Override
                    public ByteBuffer decode(byte[] bytes) {
                        return ByteBuffer.wrap(bytes);
                    }
                })
                .build(key -> Optional.of(ByteBuffer.allocate(1)));
        Patient.awaitNearHit(cache, id);
        cache.get(id).orElseThrow().put(0, (byte) 1);
        assertThat(cache.get(id).orElseThrow().get(0)).isZero();
    }

    @Test
    void anAsynchronousLoadKeepsItsPlaceUnderTheCapUntilItsStageCompletes() {
        List<Long> ids = posts.settledRows(2);
        List<CompletableFuture<Optional<String>>> stages = new CopyOnWriteArrayList<>();
        GatedCache<Long, String> cache = posts.cache(posts.builder().maxConcurrentLoads(1))
                .buildAsync(id -> {
                    CompletableFuture<Optional<String>> stage = new CompletableFuture<>();
                    stages.add(stage);
                    return stage;
                });
        CompletableFuture<Optional<String>> first = cache.getAsync(ids.get(0));
        Patient.await("a load").until(() -> stages.size() == 1);
        CompletableFuture<Optional<String>> second = cache.getAsync(ids.get(1));
        Patient.await("no second load").during(Duration.ofMillis(200)).until(() -> stages.size() == 1);

        stages.get(0).completeExceptionally(new IOException("down"));
        assertThatThrownBy(first::join)
                .cause()
                .isInstanceOf(LoaderException.class)
                .hasRootCauseMessage("down");
        Patient.await("the second load").until(() -> stages.size() == 2);
        stages.get(1).complete(Optional.of("late"));
        assertThat(second.join()).contains("late");
        assertThat(cache.stats().count(Event.LOAD_FAILURE)).isOne();
    }

    @Test
    void getAllLoadsMoreMissesThanTheCapInOneBatch() {
        List<Long> present = posts.settledRows(200);
        GatedCache<Long, String> cache = posts.cache(posts.builder().maxConcurrentLoads(2))
                .batchLoader(this::recordBatch)
                .build(posts::find);
        cache.get(present.get(0));
        List<Long> asked = new ArrayList<>(present);
        asked.addAll(Posts.unusedIds(200));
        Collections.reverse(asked);

        assertThat(cache.getAll(asked).keySet()).containsExactlyElementsOf(asked.subList(200, 400));
        assertThat(batches).hasSize(1);
        assertThat(batches.get(0))
                .containsAll(present.subList(1, 200))
                .doesNotContain(present.get(0))
                .hasSize(199 + (int) cache.stats().count(Event.SPOT_CHECK));

        assertThat(cache.getAll(present)).hasSize(200);
        assertThat(batches).hasSize(1);
    }

    @Test
    void overlappingBatchesInTwoProcessesLoadEachKeyOnce() {
        List<Long> ids = posts.settledRows(90);
        List<Long> backwards = new ArrayList<>(ids.subList(30, 90));
        Collections.reverse(backwards);
        CountDownLatch bothLoading = new CountDownLatch(2);
        BatchLoader<Long, String> loader = keys -> {
            bothLoading.countDown();
            bothLoading.await();
            return recordBatch(keys);
        };
        GatedCache<Long, String> here = posts.cache().batchLoader(loader).build();
        GatedCache<Long, String> there = posts.cache().batchLoader(loader).build();

        CompletableFuture<Map<Long, String>> other = CompletableFuture.supplyAsync(() -> there.getAll(backwards));
        assertThat(here.getAll(ids.subList(0, 60))).hasSize(60);
        assertThat(other.join()).hasSize(60);
        assertThat(batches.stream().flatMap(Set::stream)).containsExactlyInAnyOrderElementsOf(ids);
    }

    @Test
    void aFailedBatchCachesNothingAndFreesItsPlace() {
        List<Long> ids = posts.settledRows(5);
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().maxConcurrentLoads(1)).build(posts::find);
        assertThatThrownBy(() -> cache.getAll(ids, keys -> {
                    throw new SQLException("down");
                }))
                .isInstanceOf(LoaderException.class)
                .hasRootCauseMessage("down");
        Patient.await("all five have failed").until(() -> cache.stats().count(Event.LOAD_FAILURE) == 5);
        assertThatThrownBy(() -> cache.getAll(ids.subList(0, 1), keys -> Map.of(-1L, "stray")))
                .isInstanceOf(LoaderException.class)
                .rootCause()
                .hasMessageContaining("not given");
        assertThat(cache.getAll(ids)).hasSize(5);
    }

    @Test
    void aBatchLeavesTheLineAfterItsDeadline() {
        List<Long> ids = posts.settledRows(2);
        Bloomgate gate = posts.open(posts.builder().maxConcurrentLoads(1));
        WatchedLoader blocker = WatchedLoader.held(posts::find);
        posts.cache(gate).build(blocker).getAsync(ids.get(0));
        blocker.awaitLoads(1);
        GatedCache<Long, String> hasty =
                posts.cache(gate).deadline(Duration.ofMillis(200)).build();

        Patient.await("a batch has left the line").until(() -> {
            assertThatThrownBy(() -> hasty.getAll(ids.subList(1, 2), this::recordBatch))
                    .isInstanceOfAny(DeadlineException.class, OverloadException.class);
            return hasty.stats().count(Event.LOAD_FAILURE) > 0;
        });
        assertThat(batches).isEmpty();
    }

    @Test
    void aLoaderThatNeedsAKeyOfAWaitingBatchLendsItsPlace() {
        List<Long> ids = posts.settledRows(2);
        GatedCache<Long, String> cache =
                posts.cache(posts.builder().maxConcurrentLoads(1)).build(posts::find);
        WatchedLoader outer = WatchedLoader.held(posts::find);
        CompletableFuture<Optional<String>> nesting = cache.getAsync(ids.get(0), key -> {
            outer.load(key);
            return completedFuture(cache.get(ids.get(1)));
        });
        outer.awaitLoads(1);
        CompletableFuture<Map<Long, String>> batch =
                CompletableFuture.supplyAsync(() -> cache.getAll(ids.subList(1, 2)));
        Patient.await("the batch is in line").until(() -> cache.stats().count(Event.LOAD) == 2);

        outer.release();
        assertThat(nesting.join()).contains("first");
        assertThat(batch.join()).hasSize(1);
    }

    @Test
    void aKeyThatKeepsFailingIsLoadedAtItsPace() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache(posts.builder().loadsPerKeyPerSecond(10))
                .build(key -> {
                    throw new SQLException("down");
                });
        Stopwatch time = Stopwatch.createStarted();
        for (int call = 0; call < 20; call++) {
            assertThatThrownBy(() -> cache.get(id)).isInstanceOf(LoaderException.class);
        }
        assertThat(cache.stats().count(Event.LOAD))
                .isEqualTo(20)
                .isLessThanOrEqualTo(11 + time.elapsed().toMillis() / 100);
    }

    @Test
    void aValueThatIsReadShortlyBeforeItExpiresIsRefreshedBehindItsCallers() {
        long id = posts.settledRow();
        GatedCache<Long, String> cache = posts.cache()
                .ttl(title -> Duration.ofSeconds(title.equals("old") ? 1 : 3_600))
                .build(key -> Optional.of("old"));
        CompletableFuture<Optional<String>> refreshed = new CompletableFuture<>();
        // On a busy machine the last tenth may pass unread. Then the value is simply loaded again.
        Patient.await("a refresh").pollInterval(Duration.ofMillis(5)).until(() -> {
            assertThat(cache.getAsync(
                                    id,
                                    key -> cache.stats().count(Event.REFRESH) > 0
                                            ? refreshed
                                            : completedFuture(Optional.of("old")))
                            .join())
                    .contains("old");
            return cache.stats().count(Event.REFRESH) > 0;
        });
        refreshed.complete(Optional.of("new"));
        Patient.await("the refreshed value")
                .untilAsserted(() -> assertThat(cache.get(id)).contains("new"));
    }

    @Test
    void theCallersContextReachesTheLoader() {
        List<Long> ids = posts.settledRows(3);
        ThreadLocal<String> trace = new ThreadLocal<>();
        Bloomgate.Builder settings = posts.builder().maxConcurrentLoads(1).loaderContext(() -> {
            String captured = trace.get();
            return task -> () -> {
                trace.set(captured.strip());
                task.run();
                trace.remove();
            };
        });
        GatedCache<Long, String> cache = posts.cache(settings).build(id -> Optional.of(trace.get()));
        assertThatThrownBy(() -> cache.get(ids.get(0)))
                .as("the hook fails with no trace")
                .isInstanceOf(LoaderException.class);

        trace.set("single");
        assertThat(cache.get(ids.get(1))).contains("single");
        trace.set("batch");
        assertThat(cache.getAll(ids.subList(2, 3))).containsValue("batch");
    }

    @Test
    void metersFollowCachesThatAreBuiltBeforeAndAfterTheyAreBound() {
        long id = posts.settledRow();
        Bloomgate gate = posts.open(posts.builder());
        Patient.cache(gate, "early").build(WatchedLoader::anyRow).get(id);
        MeterRegistry registry = new SimpleMeterRegistry();
        new BloomgateMeters(gate).bindTo(registry);
        Patient.awaitNearHit(posts.cache(gate).build(posts::find), id);
        Patient.cache(gate, "early").filter("unkept").build();

        assertThat(count(registry, "early", "load")).isOne();
        assertThat(count(registry, posts.cacheName(), "load")).isOne();
        assertThat(count(registry, posts.cacheName(), "redis_hit")).isPositive();
        assertThat(count(registry, posts.cacheName(), "near_hit")).isOne();
        assertThat(registry.get("bloomgate.redis.connected").gauge().value()).isOne();
        assertThat(registry.get("bloomgate.daemon.heard")
                        .tag("filter", "unkept")
                        .gauge()
                        .value())
                .isZero();
        Patient.await("the daemon is heard")
                .until(() -> registry.get("bloomgate.daemon.heard")
                                .tag("filter", "posts")
                                .gauge()
                                .value()
                        == 1);
    }

    @Test
    void closeLeavesNoThreadAndFailsLaterCalls() {
        long id = posts.settledRow();
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Bloomgate gate = posts.open(posts.builder());
        GatedCache<Long, String> cache =
                posts.cache(gate).tolerateLag(Duration.ofSeconds(1)).build(posts::find);
        cache.getAsync(id).join();
        WatchedLoader stuck = WatchedLoader.held(WatchedLoader::anyRow);
        CompletableFuture<?> waiting =
                cache.lookup(id).variant("stuck").getAsync(key -> completedFuture(stuck.load(key)));
        stuck.awaitLoads(1);

        gate.close();
        assertThatThrownBy(waiting::join).hasCauseInstanceOf(BloomgateException.class);
        assertThatThrownBy(() -> cache.get(id)).isInstanceOf(IllegalStateException.class);
        assertThat(gate.health().redisConnected()).isFalse();
        Patient.await("the threads have ended")
                .atMost(Duration.ofSeconds(45)) // Less than an idle thread of a pool lives.
                .pollInSameThread()
                .untilAsserted(() -> assertThat(
                                Sets.difference(Thread.getAllStackTraces().keySet(), before))
                        .isEmpty());
    }

    private Map<Long, String> recordBatch(Set<Long> keys) throws Exception {
        batches.add(keys);
        return posts.findAll(keys);
    }

    private static double count(MeterRegistry registry, String cache, String event) {
        return registry.get("bloomgate.cache.events")
                .tags("cache", cache, "event", event)
                .functionCounter()
                .count();
    }
}
