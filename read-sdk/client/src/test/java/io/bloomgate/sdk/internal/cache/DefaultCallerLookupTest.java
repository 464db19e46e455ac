package io.bloomgate.sdk.internal.cache;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.CallerLookup;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import io.bloomgate.sdk.Route;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DefaultCallerLookupTest {
    private static final Duration LONG = Duration.ofMinutes(5);

    private final InMemoryBloomgate memory = new InMemoryBloomgate();
    private final InMemoryBloomgate.Filter filter = memory.filter("posts");

    @AutoClose
    private final Bloomgate gate = memory.builder().maxConcurrentLoads(1).connect();

    private final GatedCache<Long, String> cache = builder().build();
    private final CompletableFuture<?> go = new CompletableFuture<>();
    private final AtomicInteger runs = new AtomicInteger();

    DefaultCallerLookupTest() {
        LongStream.rangeClosed(1, 3).forEach(filter::inserted);
    }

    private CacheBuilder<Long, String> builder() {
        return gate.cache("pages", Long.class, String.class).filter("posts").deadline(LONG);
    }

    @Test
    void theLoaderRunsOnThisThreadAndItsVeryResultComesBack() {
        String own = Thread.currentThread().getName();

        assertThat(get(lookup(1), () -> Thread.currentThread().getName())).isSameAs(own);
        assertThat(get(lookup(1), () -> "again")).isEqualTo(own);
    }

    @Test
    void aBatchLoadsWhatMissesInOneRunAndLeavesAKeyToTheCallThatLoadsIt() {
        get(lookup(1), () -> "cached");
        CompletableFuture<String> other = heldLoad(lookup(2), () -> "another call's");
        List<List<Integer>> asked = new CopyOnWriteArrayList<>();
        CompletableFuture<String> batch =
                blocked(() -> CallerLookup.getAll(List.of(lookup(1), lookup(2), lookup(3), lookup(404)), positions -> {
                            asked.add(positions);
                            return List.of(Optional.of("loaded"));
                        })
                        .toString());
        go.complete(null);

        assertThat(batch.join())
                .isEqualTo("[Optional[cached], Optional[" + other.join() + "], Optional[loaded], Optional.empty]");
        assertThat(asked).containsExactly(List.of(2));
        assertThat(cache.getIfPresent(3L)).contains("loaded");
    }

    @Test
    void aBatchPassesTheLoadLimitIfARunningLoaderWaitsForOneOfItsKeys() {
        CompletableFuture<String> outer = heldLoad(lookup(1), () -> get(lookup(2), () -> "the inner loader's"));
        CompletableFuture<String> batch =
                blocked(() -> CallerLookup.getAll(List.of(lookup(2)), positions -> List.of(Optional.of("the batch's")))
                        .get(0)
                        .orElseThrow());
        go.complete(null);

        assertThat(List.of(outer.join(), batch.join())).containsOnly("the batch's");
    }

    @Test
    void aBatchThatFailsThrowsWhatItsLoaderThrewAndHoldsNothingUp() {
        RuntimeException failure = new IllegalStateException();

        assertThatThrownBy(() -> CallerLookup.getAll(List.of(lookup(1), lookup(2)), positions -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(get(lookup(2), () -> "later")).isEqualTo("later");
    }

    @Test
    void aReadThatMustNotBlockGoesOnOnceItIsReady() {
        CompletableFuture<String> first = heldLoad(lookup(1), () -> "first");
        CallerLookup<String> joiner = lookup(1);
        CompletableFuture<String> joined =
                joiner.whenReady(() -> CompletableFuture.completedFuture(get(joiner, () -> "joiner")));
        assertThat(joined).isNotDone();
        CallerLookup<String> inner = lookup(2).withinLoad();
        assertThat(inner.whenReady(() -> CompletableFuture.completedFuture(get(inner, () -> "past the limit")))
                        .join())
                .isEqualTo("past the limit");
        go.complete(null);

        assertThat(joined.join()).isEqualTo(first.join());
    }

    @Test
    void aReadThatIsDroppedOnceItIsReadyHoldsNothingUp() {
        lookup(1).whenReady(() -> CompletableFuture.completedFuture("no get")).join();

        assertThat(get(lookup(1), () -> "later")).isEqualTo("later");
    }

    @Test
    void aValueThatMissingIfCallsMissingIsNoRow() {
        GatedCache<Long, String> envelopes =
                builder().missingIf("404"::equals).build(id -> Optional.of(id == 1 ? "200" : "404"));

        assertThat(envelopes.get(2L)).isEmpty();
        assertThat(envelopes.exists(2L)).isFalse();
        assertThat(envelopes.getAll(List.of(1L, 3L))).containsOnlyKeys(1L);
    }

    @Test
    void callersShareOneLoadAndTheCapHoldsOthersBack() {
        CompletableFuture<String> first = heldLoad(lookup(1), () -> "first");
        CompletableFuture<String> joiner = blocked(() -> get(lookup(1), () -> "joiner"));
        CompletableFuture<String> other = blocked(() -> get(lookup(2), () -> "other"));
        assertThat(runs).hasValue(1);

        go.complete(null);
        assertThat(Stream.of(first, joiner, other).map(CompletableFuture::join))
                .containsExactly("first", "first", "other");
    }

    @Test
    void anExceptionReachesOnlyTheCallerThatRanTheLoader() {
        IOException denied = new IOException("not for this user");
        CompletableFuture<String> first = heldLoad(lookup(1), () -> {
            throw denied;
        });
        CompletableFuture<String> joiner = blocked(() -> get(lookup(1), () -> "joiner"));

        go.complete(null);
        assertThatThrownBy(first::join).cause().isSameAs(denied);
        assertThat(joiner.join()).isEqualTo("joiner");
    }

    @Test
    void aResultThatIsNotToBeStoredIsNotSharedEither() {
        CompletableFuture<String> first = heldLoad(lookup(1).storeIf(row -> false), () -> "draft");
        CompletableFuture<String> joiner = blocked(() -> get(lookup(1), () -> "joiner"));

        go.complete(null);
        assertThat(List.of(first.join(), joiner.join())).containsExactly("draft", "joiner");
        assertThat(cache.getIfPresent(1L)).isNotEqualTo(Optional.of("draft"));
    }

    @Test
    void aValueThatCannotBeEncodedIsGivenAndNotStored() {
        assertThat(get(lookup(1), () -> "\uD800")).isEqualTo("\uD800");
        assertThat(cache.getIfPresent(1L)).isEmpty();
    }

    @Test
    void theDeadlineEndsAWaitButNotTheCallersOwnRun() {
        GatedCache<Long, String> hurried =
                builder().deadline(Duration.ofMillis(500)).build();
        CompletableFuture<String> first = heldLoad(hurried.lookup(1L).onThisThread(), () -> "slow");

        assertThatThrownBy(() -> get(hurried.lookup(1L).onThisThread(), () -> "joiner"))
                .isInstanceOf(DeadlineException.class);
        assertThatThrownBy(() -> get(hurried.lookup(2L).onThisThread(), () -> "other"))
                .isInstanceOf(DeadlineException.class);
        go.complete(null);

        assertThat(first.join()).isEqualTo("slow");
        assertThat(get(lookup(2), () -> "later"))
                .as("a caller that has left holds nothing up")
                .isEqualTo("later");
        assertThat(runs).hasValue(2);
    }

    @Test
    void aLoaderMayReadOtherKeysAndItsOwn() {
        assertThat(get(lookup(1), () -> get(lookup(2), () -> "two") + get(lookup(1), () -> "one")))
                .isEqualTo("twoone");
        assertThat(cache.getIfPresent(1L)).contains("twoone");
    }

    @Test
    void aDenialIsToldFromALoadersNotFound() {
        CallerLookup<String> denied = lookup(9);
        CallerLookup<String> loaded = lookup(1);
        for (CallerLookup<String> each : List.of(denied, loaded)) {
            assertThat(each.get(() -> CompletableFuture.completedFuture(Optional.empty()))
                            .join())
                    .isEmpty();
        }

        assertThat(List.of(denied.wasDenied(), loaded.wasDenied())).containsExactly(true, false);
    }

    @Test
    void aCallerWithAConnectionDoesNotWaitForALoaderThatNeedsOne() {
        CompletableFuture<String> needy = blocked(() -> get(lookup(1), this::getConnection));

        assertThat(get(lookup(1).inSnapshotSince(System.nanoTime()), () -> "own"))
                .isEqualTo("own");
        go.complete(null);
        assertThat(needy.join()).isEqualTo("at last");
    }

    private String getConnection() {
        go.join();
        return "at last";
    }

    @Test
    void aStageThatIsUnderWayDoesNotBlockItsCaller() {
        CompletableFuture<Optional<String>> stage = new CompletableFuture<>();
        CompletableFuture<Optional<String>> result = lookup(1).get(() -> stage);
        assertThat(result).isNotDone();

        stage.complete(Optional.of("later"));
        assertThat(result.join()).contains("later");
        assertThat(cache.getIfPresent(1L)).contains("later");
    }

    @Test
    void aReplicaThatFailsIsFollowedByThePrimary() {
        filter.listReplica();
        List<Route> routes = new ArrayList<>();

        assertThat(get(builder().routesByHint().build().lookup(1L).onThisThread(), () -> {
                    routes.add(Route.current());
                    checkState(Route.current() == Route.PRIMARY);
                    return "primary";
                }))
                .isEqualTo("primary");
        assertThat(routes).containsExactly(Route.REPLICA, Route.PRIMARY);
    }

    private CallerLookup<String> lookup(long id) {
        return cache.lookup(id).onThisThread();
    }

    private String get(CallerLookup<String> lookup, Callable<String> loader) {
        return lookup.get(() -> {
                    runs.incrementAndGet();
                    return CompletableFuture.completedFuture(Optional.of(loader.call()));
                })
                .join()
                .orElseThrow();
    }

    /** Returns once the loader is running. It ends after {@link #go}. */
    private CompletableFuture<String> heldLoad(CallerLookup<String> lookup, Callable<String> loader) {
        CompletableFuture<?> running = new CompletableFuture<>();
        CompletableFuture<String> call = blocked(() -> get(lookup, () -> {
            running.complete(null);
            go.join();
            return loader.call();
        }));
        running.join();
        return call;
    }

    /** Returns once the call, on a thread of its own, waits. */
    private static CompletableFuture<String> blocked(Supplier<String> call) {
        AtomicReference<Thread> thread = new AtomicReference<>();
        CompletableFuture<String> result = CompletableFuture.supplyAsync(call, task -> thread.set(new Thread(task)));
        thread.get().start();
        while (!result.isDone()
                && Stream.of(thread.get().getStackTrace())
                        .noneMatch(frame -> frame.getMethodName().matches("timedGet|waitingGet"))) {
            Thread.onSpinWait();
        }
        return result;
    }
}
