package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Stopwatch;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.BloomgateException;
import io.bloomgate.sdk.CacheBuilder;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Loader;
import io.bloomgate.testkit.Patient;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What is stored, for how long, and what drops it. */
class EntriesIT extends OnRedis {
    record Post(long id, String title) {}

    record DatedPost(long id, String title, Instant published) {}

    private final Map<Long, String> table = new ConcurrentHashMap<>();
    private final WatchedLoader loader = WatchedLoader.counting(key -> Optional.ofNullable(table.get(key)));

    @Test
    void rowsAndAbsencesAreLoadedOnceForAllClients() {
        table.put(1L, "first");
        for (GatedCache<Long, String> cache :
                List.of(posts().build(loader), postsElsewhere().build(loader))) {
            assertThat(cache.get(1L)).contains("first");
            assertThat(cache.get(2L)).isEmpty();
        }
        assertThat(loader.loads()).isEqualTo(2);
    }

    @Test
    void cachesOfOtherNamesShareNothing() {
        assertThat(posts().build(key -> Optional.of("page")).get(1L)).contains("page");
        assertThat(Patient.cache(gate, "titles")
                        .build(key -> Optional.of("title"))
                        .get(1L))
                .contains("title");
    }

    @Test
    void emptyStringsListsAndArraysAreValues() {
        assertThat(throughRedis(String.class, "")).isEmpty();
        assertThat(throughRedis(byte[].class, new byte[0])).isEmpty();
        Object list = throughRedis(List.class, List.of());
        assertThat(list).isEqualTo(List.of());
    }

    @Test
    void recordsAndBinaryValuesComeBackAsTheyWere() {
        DatedPost post = new DatedPost(Long.MAX_VALUE, "Grüße ✓", Instant.parse("2024-02-29T12:00:00.123456789Z"));
        assertThat(throughRedis(DatedPost.class, post)).isEqualTo(post);
        assertThat(throughRedis(byte[].class, new byte[] {0, -1, ' ', 0})).containsExactly(0, -1, ' ', 0);
    }

    @Test
    void aCacheWithNoFilterTakesOtherKeyTypes() {
        assertKeptApart(String.class, "foo", "FOO");
        assertKeptApart(UUID.class, new UUID(0, 1), new UUID(1, 0));
        assertKeptApart(byte[].class, new byte[] {1}, new byte[] {1, 0});
    }

    @Test
    void aValueThatNoLongerDecodesIsLoadedAgain() {
        GatedCache<Long, Post> before = typed(gate, Post.class).build(key -> Optional.of(new Post(key, "old")));
        before.get(1L);
        before.get(2L);
        AtomicInteger loads = new AtomicInteger();
        DatedPost dated = new DatedPost(1, "new", Instant.EPOCH);
        GatedCache<Long, DatedPost> after = typed(otherGate, DatedPost.class).build(key -> {
            loads.incrementAndGet();
            return Optional.of(dated);
        });

        for (int round = 0; round < 2; round++) {
            assertThat(after.get(1L)).contains(dated);
            assertThat(after.getAsync(2L).join()).contains(dated);
        }
        assertThat(loads).hasValue(2);
    }

    @Test
    void processesThatStoreJsonAndThoseThatDoNotLeaveEachOthersEntriesAlone() {
        ObjectMapper json = new ObjectMapper();
        AtomicInteger loads = new AtomicInteger();
        Loader<Long, Post> query = key -> {
            loads.incrementAndGet();
            return Optional.of(new Post(key, "row"));
        };
        GatedCache<Long, Post> current = typed(gate, Post.class).build(query);
        GatedCache<Long, Post> earlier = typed(otherGate, Post.class)
                .codec(new Codec<>() {
                    @Override
                    public byte[] encode(Post value) throws IOException {
                        return json.writeValueAsBytes(value);
                    }

                    @Override
                    public Post decode(byte[] bytes) throws IOException {
                        return json.readValue(bytes, Post.class);
                    }
                })
                .build(query);

        assertThat(Stream.of(earlier, earlier, current, current, earlier, current)
                        .map(cache -> cache.get(1L)))
                .containsOnly(Optional.of(new Post(1, "row")));
        assertThat(loads).hasValue(2);

        earlier.invalidate(1L);
        assertThat(current.getIfPresent(1L)).isEmpty();
    }

    @Test
    void aCodecThatCannotReadItsOwnBytesFailsInsteadOfLoadingForEver() {
        table.put(1L, "first");
        GatedCache<Long, String> cache = posts().codec(new Codec<>() {
                    @Override
                    public byte[] encode(String value) {
                        return new byte[1];
                    }

                    @Override
                    public String decode(byte[] bytes) throws IOException {
                        throw new IOException("unreadable");
                    }
                })
                .build(loader);

        assertThatThrownBy(() -> cache.get(1L))
                .isInstanceOf(BloomgateException.class)
                .hasMessageContaining("cannot decode");
        assertThat(loader.loads()).isEqualTo(1);
    }

    @Test
    void defaultLifetimesAreShortenedByUpToATenth() {
        assertSpreadBelow(Duration.ofHours(1), posts().build(WatchedLoader::anyRow));
        redis.commands().flushall();
        assertSpreadBelow(Duration.ofMinutes(5), posts().build(key -> Optional.empty()));
    }

    @Test
    void valuesAndMarkersExpire() {
        Duration brief = Duration.ofMillis(100);
        GatedCache<Long, String> cache = posts().ttl(brief).notFoundTtl(brief).build(loader);
        assertThat(cache.get(1L)).isEmpty();
        table.put(1L, "first");
        Patient.await("the marker has expired").until(() -> cache.get(1L).isPresent());
        table.remove(1L);
        Patient.await("the value has expired").until(() -> cache.get(1L).isEmpty());
        Patient.await("nothing is left in Redis").until(() -> redis.commands().dbsize() == 0);
    }

    @Test
    void invalidateDropsMarkersAndValuesForAllClients() {
        GatedCache<Long, String> here = posts().build(loader);
        GatedCache<Long, String> elsewhere = postsElsewhere().build(loader);
        assertThat(here.get(1L)).isEmpty();

        table.put(1L, "first");
        assertThat(here.get(1L)).isEmpty();
        elsewhere.invalidate(1L);
        assertThat(here.get(1L)).contains("first");

        table.put(1L, "second");
        assertThat(here.get(1L)).contains("first");
        elsewhere.invalidate(1L);
        assertThat(here.get(1L)).contains("second");
    }

    @Test
    void aLoadThatWasInvalidatedIsNeitherStoredNorGivenToLaterCalls() {
        table.put(1L, "old");
        WatchedLoader slow = WatchedLoader.held(loader);
        GatedCache<Long, String> cache = posts().build(slow);
        CompletableFuture<Optional<String>> earlier = cache.getAsync(1L);
        slow.awaitLoads(1);

        table.put(1L, "new");
        cache.invalidate(1L);
        CompletableFuture<Optional<String>> later = cache.getAsync(1L);
        // Replies come in order, so after this one the later call has joined the load.
        cache.invalidate(2L);
        slow.release();

        assertThat(earlier.join()).contains("old");
        assertThat(later.join()).contains("new");
        assertThat(postsElsewhere().build(loader).get(1L)).contains("new");
    }

    @Test
    void theAbsentCallbackHearsOfEachLoadThatFindsNoRowAndMayThrow() {
        table.put(1L, "first");
        List<Long> reported = new CopyOnWriteArrayList<>();
        GatedCache<Long, String> cache = posts().keyPredicate(key -> key > 0)
                .onAbsent(key -> {
                    reported.add(key);
                    throw new IllegalStateException("Thrown on purpose.");
                })
                .build(loader);

        assertThat(cache.get(1L)).isPresent();
        assertThat(Stream.of(2L, 2L, -1L).map(cache::get)).allMatch(Optional::isEmpty);
        assertThat(reported).containsExactly(2L);
    }

    @Test
    void aRefusedKeyTakesNoRoundTripAHitOneAndALoadThreeOrAfterManyMissesTwo() {
        GatedCache<Long, String> cache = posts().keyPredicate(key -> key > 0).build(WatchedLoader::anyRow);
        cache.get(1L);

        assertThat(RedisCounters.plainRequestsDuring(
                        redis, () -> assertThat(cache.get(-1L)).isEmpty()))
                .isZero();
        assertThat(RedisCounters.plainRequestsDuring(redis, () -> cache.get(1L)))
                .isEqualTo(1);
        assertThat(fewestRequests(cache, LongStream.range(2, 7))).isEqualTo(3);
        assertThat(fewestRequests(cache, LongStream.range(7, 12))).isEqualTo(2);
    }

    /** The least of several, since a load that the machine stalls also renews its lease. */
    private long fewestRequests(GatedCache<Long, String> cache, LongStream keys) {
        return keys.map(key -> RedisCounters.plainRequestsDuring(redis, () -> cache.get(key)))
                .min()
                .orElseThrow();
    }

    private void assertSpreadBelow(Duration ttl, GatedCache<Long, String> cache) {
        Stopwatch time = Stopwatch.createStarted();
        LongStream.range(0, 300).forEach(cache::get);
        LongSummaryStatistics left = redis.commands().keys("*").stream()
                .mapToLong(redis.commands()::pttl)
                .summaryStatistics();

        long millis = ttl.toMillis();
        assertThat(left.getCount()).isEqualTo(300);
        assertThat(left.getMin()).isBetween(millis * 90 / 100 - time.elapsed().toMillis() - 1, millis * 92 / 100);
        assertThat(left.getMax()).isBetween(millis * 98 / 100 - time.elapsed().toMillis(), millis);
    }

    private <V> V throughRedis(Class<V> type, V value) {
        redis.commands().flushall();
        typed(gate, type).build(key -> Optional.of(value)).get(1L);
        return typed(otherGate, type).build(key -> Optional.empty()).get(1L).orElseThrow();
    }

    private <K> void assertKeptApart(Class<K> type, K one, K other) {
        AtomicInteger loads = new AtomicInteger();
        GatedCache<K, Integer> cache = gate.cache("keys", type, Integer.class)
                .deadline(Patient.WAIT)
                .build(key -> Optional.of(loads.incrementAndGet()));
        assertThat(Stream.of(one, other, one).map(key -> cache.get(key).orElseThrow()))
                .containsExactly(1, 2, 1);
    }

    private static <V> CacheBuilder<Long, V> typed(Bloomgate client, Class<V> type) {
        return client.cache("typed", Long.class, type).deadline(Patient.WAIT);
    }
}
