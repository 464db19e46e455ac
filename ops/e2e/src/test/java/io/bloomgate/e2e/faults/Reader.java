package io.bloomgate.e2e.faults;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.testkit.Patient;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/** A service's cache of one table, which counts its loads. */
final class Reader {
    private static final Duration DEADLINE = Duration.ofSeconds(30);

    private final Multiset<Long> loads = ConcurrentHashMultiset.create();
    private final GatedCache<Long, String> cache;

    Reader(Bloomgate gate, Posts posts) {
        cache = gate.cache("bodies", Long.class, String.class)
                .filter(posts.name())
                .deadline(DEADLINE)
                // So that a load shows that an entry was lost, and not that the daemon was away.
                .maxStaleness(Duration.ofHours(1))
                .build(id -> {
                    loads.add(id);
                    return posts.find(id);
                });
    }

    Optional<String> get(long id) {
        return ask(id).join();
    }

    int loadsOf(long id) {
        return loads.count(id);
    }

    void assertNotAbsent(long id) {
        unlessRefused(() -> assertThat(get(id)).as("committed row %d", id).isPresent());
    }

    void assertFreshRead(long id, Optional<String> expected) {
        unlessRefused(() -> assertThat(cache.fresh().getAsync(id).join())
                .as("a fresh read of %d", id)
                .isEqualTo(expected));
    }

    /** The check holds, or its call throws as the SDK may during a fault. */
    private static void unlessRefused(Runnable check) {
        try {
            check.run();
        } catch (CompletionException e) {
            assertThat(e.getCause()).isInstanceOfAny(OverloadException.class, DeadlineException.class);
        }
    }

    /** Whether a new absent key of this partition is rejected with no load. */
    CompletableFuture<Boolean> isShielded(int partition) {
        long id = Posts.unusedIdsIn(partition).findFirst().orElseThrow();
        return ask(id).handle((row, failure) -> failure == null && row.isEmpty() && loadsOf(id) == 0);
    }

    /** Waits until each partition has rejected an absent key with no load. */
    void awaitShield() {
        Set<Integer> open = IntStream.range(0, Layout.PARTITIONS).boxed().collect(toSet());
        Patient.await().untilAsserted(() -> {
            // One failing probe ends the round, so that waiting does not flood the database.
            if (isShielded(open.iterator().next()).join()) {
                List<CompletableFuture<Integer>> probes = open.stream()
                        .map(partition -> isShielded(partition).thenApply(shielded -> shielded ? partition : -1))
                        .toList();
                probes.forEach(probe -> open.remove(probe.join()));
            }
            assertThat(open.size()).as("partitions with no shield").isZero();
        });
    }

    /** A call that outlasts its deadline by far ends in a {@code TimeoutException}, which no check accepts. */
    private CompletableFuture<Optional<String>> ask(long id) {
        return cache.getAsync(id).orTimeout(2 * DEADLINE.toSeconds(), SECONDS);
    }
}
