package io.bloomgate.e2e.sdk;

import static io.bloomgate.testkit.Patient.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Scratch;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loaders that are slow, fail, nest or crowd, and callers that give up. */
class LoadsIT extends OnRedis {
    private final WatchedLoader slow = WatchedLoader.held(WatchedLoader::anyRow);

    @Test
    void aLoaderIsGivenTheKeyAsItWasAskedFor() {
        CompletableFuture<Void> reused = new CompletableFuture<>();
        GatedCache<byte[], String> cache = gate.cache("bytes", byte[].class, String.class)
                .deadline(Patient.WAIT)
                .build(key -> {
                    reused.join();
                    return Optional.of("row " + key[0]);
                });
        byte[] buffer = {1};
        CompletableFuture<Optional<String>> row = cache.getAsync(buffer);
        buffer[0] = 2;
        reused.complete(null);

        assertThat(row.join()).contains("row 1");
    }

    @Test
    void anAsynchronousLoadThatNeverEndsGivesUpItsPlace() {
        try (Bloomgate narrow = Patient.gate(redis).maxConcurrentLoads(1).connect()) {
            CompletableFuture<Void> began = new CompletableFuture<>();
            GatedCache<Long, String> lost = narrow.cache("lost", Long.class, String.class)
                    .deadline(Duration.ofMillis(200))
                    .buildAsync(key -> {
                        began.complete(null);
                        return new CompletableFuture<>();
                    });
            await().until(() ->
                    lost.getAsync(1L).handle((row, late) -> began.isDone()).join());

            assertThat(Patient.cache(narrow, "posts")
                            .build(key -> Optional.of("row"))
                            .get(1L))
                    .contains("row");
        }
    }

    @Test
    void getAsyncEndsWhileOtherCallersBlockTheCallbackThreads() {
        CountDownLatch release = new CountDownLatch(1);
        CompletableFuture<Optional<String>> row = new CompletableFuture<>();
        GatedCache<Long, String> cache = posts().buildAsync(key -> row);
        for (int blocker = 0; blocker < 16 + Runtime.getRuntime().availableProcessors(); blocker++) {
            cache.getAsync(1L).thenRun(() -> Uninterruptibles.awaitUninterruptibly(release));
        }
        row.complete(Optional.of("row"));
        cache.get(1L);
        try {
            CompletableFuture<?> late = posts().deadline(Duration.ofMillis(100))
                    .buildAsync(key -> new CompletableFuture<>())
                    .getAsync(2L);
            assertThatThrownBy(late::join).hasCauseInstanceOf(DeadlineException.class);
        } finally {
            release.countDown();
        }
    }

    @Test
    void aLoaderInGetAllMayGetAKeyOfTheSameCallThatIsCached() {
        GatedCache<Long, String> cache = posts().build();
        cache.get(1L, key -> Optional.of("parent"));

        Map<Long, String> rows = cache.getAll(
                List.of(2L, 1L),
                keys -> Map.of(
                        2L, "child of " + cache.get(1L, key -> Optional.empty()).orElseThrow()));

        assertThat(rows).containsEntry(2L, "child of parent");
    }

    @Test
    void aLoadersExceptionReachesAllItsCallersAndIsNotCached() {
        SQLException thrown = new SQLException("The database is down.");
        WatchedLoader failing = WatchedLoader.held(key -> {
            throw thrown;
        });
        GatedCache<Long, String> cache = posts().build(failing);
        List<CompletableFuture<Optional<String>>> calls =
                Stream.generate(() -> cache.getAsync(1L)).limit(20).toList();
        awaitEarlierReads(cache);
        failing.release();

        assertThat(calls)
                .allSatisfy(call -> assertThatThrownBy(call::join)
                        .cause()
                        .isInstanceOf(LoaderException.class)
                        .hasCause(thrown));
        assertThat(failing.loads()).isEqualTo(1);
        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(LoaderException.class);
        assertThat(failing.loads()).isEqualTo(2);
        assertThat(postsElsewhere().build(WatchedLoader::anyRow).get(1L)).contains("row 1");
    }

    @Test
    @SuppressWarnings("NullOptional")
    void aLoaderThatReturnsNullHasFailed() {
        GatedCache<Long, String> cache = posts().build(key -> null);
        assertThatThrownBy(() -> cache.get(1L))
                .isInstanceOf(LoaderException.class)
                .hasMessageContaining("not null");
    }

    @Test
    void anInterruptedCallerLeavesTheLoadToTheOthers() {
        GatedCache<Long, String> cache = posts().build(slow);
        CompletableFuture<Boolean> keptItsFlag = new CompletableFuture<>();
        Thread caller = new Thread(() -> {
            Throwable thrown = catchThrowable(() -> cache.get(1L));
            keptItsFlag.complete(thrown instanceof BloomgateException && Thread.interrupted());
        });
        caller.start();
        slow.awaitLoads(1);
        CompletableFuture<Optional<String>> cancelled = cache.getAsync(1L);
        CompletableFuture<Optional<String>> here = cache.getAsync(1L);
        CompletableFuture<Optional<String>> elsewhere =
                postsElsewhere().build(slow).getAsync(1L);

        caller.interrupt();
        cancelled.cancel(true);
        assertThat(keptItsFlag.join()).isTrue();
        assertThat(leases()).hasSize(1);
        slow.release();

        assertThat(here.join()).contains("row 1");
        assertThat(elsewhere.join()).contains("row 1");
        assertThat(slow.loads()).isEqualTo(1);
        assertThat(leases()).isEmpty();
    }

    @Test
    void theLeaseIsRenewedUnderASlowLoader() {
        CompletableFuture<Optional<String>> holder = posts().build(slow).getAsync(1L);
        slow.awaitLoads(1);
        long firstEnd =
                Long.parseLong(Splitter.on(' ').splitToList(leases().get(0)).get(1));
        CompletableFuture<Optional<String>> waiter =
                postsElsewhere().build(slow).getAsync(1L);

        Patient.await("the first lease is long over").until(() -> System.currentTimeMillis() > firstEnd + 1_000);
        slow.release();

        assertThat(holder.join()).contains("row 1");
        assertThat(waiter.join()).contains("row 1");
        assertThat(slow.loads()).isEqualTo(1);
    }

    @Test
    void theLeasePassesOnWhenItsHolderIsKilled() {
        try (Scratch files = Scratch.create("holder");
                ChildProcess holder = ChildProcess.startJava(
                        StuckHolder.class, List.of(redis.url()), Map.of(), files.resolve("log"))) {
            holder.await("it holds the lease", () -> leases().size() == 1);
            WatchedLoader heir = WatchedLoader.counting(WatchedLoader::anyRow);
            long before = RedisCounters.requests(redis);
            CompletableFuture<Optional<String>> call = posts().build(heir).getAsync(1L);
            Patient.await("the call polls").until(() -> call.isDone() || RedisCounters.requests(redis) > before + 10);
            assertThat(heir.loads()).isZero();

            holder.kill();

            assertThat(call.join()).contains("row 1");
        }
    }

    /** A process whose loader never returns. */
    static final class StuckHolder {
        private StuckHolder() {}

        public static void main(String[] arguments) {
            Bloomgate gate =
                    Bloomgate.builder(arguments[0]).redisTimeout(Patient.WAIT).connect();
            Patient.cache(gate, "posts")
                    .build(WatchedLoader.held(WatchedLoader::anyRow))
                    .get(1L);
        }
    }

    @Test
    void aLoaderMayReadOtherKeysEvenAtTheCap() {
        try (Bloomgate narrow = Patient.gate(redis).maxConcurrentLoads(1).connect()) {
            AtomicReference<GatedCache<Long, String>> cache = new AtomicReference<>();
            cache.set(Patient.cache(narrow, "posts")
                    .build(key -> key == 0
                            ? Optional.of("0")
                            : cache.get().get(key - 1).map(parent -> parent + "/" + key)));

            assertThat(cache.get().get(3L)).contains("0/1/2/3");
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 3})
    void aLoaderThatComesBackToItsOwnKeyFailsWithoutWaiting(long cycleLength) {
        AtomicReference<GatedCache<Long, String>> cache = new AtomicReference<>();
        cache.set(posts().build(key -> cache.get().get((key + 1) % cycleLength)));

        assertThatThrownBy(() -> cache.get().get(0L))
                .isInstanceOf(LoaderException.class)
                .hasMessageContaining("the key that it loads");
    }

    @Test
    void theCapSpansAllCachesOfAClient() {
        try (Bloomgate narrow = Patient.gate(redis).maxConcurrentLoads(3).connect()) {
            List<GatedCache<Long, String>> caches = List.of(
                    Patient.cache(narrow, "even").build(slow),
                    Patient.cache(narrow, "odd").build(slow));
            List<CompletableFuture<Optional<String>>> calls = LongStream.range(0, 40)
                    .mapToObj(key -> caches.get((int) (key % 2)).getAsync(key))
                    .toList();
            Patient.await("all calls are ready to load").until(() -> leases().size() == 40);
            slow.awaitLoads(3);
            slow.release();

            assertThat(calls).allSatisfy(call -> assertThat(call.join()).isPresent());
            assertThat(slow.mostAtOnce()).isEqualTo(3);
        }
    }

    @Test
    void aCallEndsAtItsDeadlineAndAHungLoaderLosesItsKey() {
        GatedCache<Long, String> cache =
                posts().deadline(Duration.ofMillis(300)).build(slow);

        assertThatThrownBy(() -> cache.get(1L))
                .isInstanceOf(DeadlineException.class)
                .hasMessageContaining("300 ms");
        assertThatThrownBy(cache.getAsync(2L)::join).hasCauseInstanceOf(DeadlineException.class);
        assertThat(postsElsewhere().build(key -> Optional.of("rescued")).get(1L))
                .contains("rescued");
    }

    @Test
    void aLoadThatOutlastsItsCallIsStillCached() {
        GatedCache<Long, String> cache = posts().deadline(Duration.ofSeconds(2)).build(slow);
        assertThatThrownBy(() -> cache.get(1L)).isInstanceOf(DeadlineException.class);
        slow.release();

        assertThat(postsElsewhere().build(key -> Optional.of("loaded again")).get(1L))
                .contains("row 1");
    }

    @Test
    void waitingAsyncCallsHoldNoThreads() {
        GatedCache<Long, String> cache = posts().build(slow);
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        List<CompletableFuture<Optional<String>>> calls = LongStream.range(0, 2_000)
                .mapToObj(call -> cache.getAsync(call % 2))
                .toList();
        awaitEarlierReads(cache);
        slow.awaitLoads(2);

        assertThat(calls).noneMatch(CompletableFuture::isDone);
        assertThat(Sets.difference(Thread.getAllStackTraces().keySet(), before))
                .extracting(Thread::getName)
                .filteredOn(name -> name.startsWith("bloomgate"))
                .filteredOn(name -> !name.equals("bloomgate-timer"))
                // One of the two loads may have found an idle thread.
                .hasSizeBetween(1, 2)
                .allMatch(name -> name.startsWith("bloomgate-loader-"));
        slow.release();
        assertThat(calls).allSatisfy(call -> assertThat(call.join()).isPresent());
    }

    @Test
    void closingFailsWaitingCallsAndLeavesNoThread() {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Bloomgate closing = Patient.gate(redis).connect();
        Patient.cache(closing, "quick")
                .filter("posts")
                .build(WatchedLoader::anyRow)
                .getAsync(1L)
                .join();
        GatedCache<Long, String> cache = Patient.cache(closing, "posts").build(slow);
        CompletableFuture<Optional<String>> waiting = cache.getAsync(1L);
        slow.awaitLoads(1);

        closing.close();
        closing.close();

        assertThatThrownBy(waiting::join).hasCauseInstanceOf(BloomgateException.class);
        assertThatThrownBy(() -> cache.get(2L)).hasMessageContaining("closed");
        Patient.await("the threads have ended")
                .pollInSameThread()
                .untilAsserted(() -> assertThat(
                                Sets.difference(Thread.getAllStackTraces().keySet(), before))
                        .isEmpty());
    }

    /** Redis answers a client in order. The first round is for scripts that it had to be sent again. */
    private static void awaitEarlierReads(GatedCache<Long, String> cache) {
        cache.invalidate(-1L);
        cache.invalidate(-1L);
    }

    private static List<String> leases() {
        return redis.commands().keys("bloomgate:cache:*").stream()
                .flatMap(row -> redis.commands().hgetall(row).entrySet().stream())
                .filter(field -> field.getKey().startsWith("l:"))
                .map(Map.Entry::getValue)
                .toList();
    }
}
