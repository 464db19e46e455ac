package io.bloomgate.e2e.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.InMemoryBloomgate;
import io.bloomgate.testkit.Patient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

/** The stand-in keeps the contract that {@link SdkIT} holds the real servers to. */
class InMemoryContractTest extends Contract {
    InMemoryContractTest() {
        super(new InMemoryPosts());
    }

    @Test
    void anAbsentKeyIsNeverSpotChecked() {
        GatedCache<Long, String> cache = posts.cache().build(posts::find);
        Patient.await("no load comes")
                .during(Duration.ofMillis(1_200))
                .until(() ->
                        cache.get(Posts.unusedId()).isEmpty() && cache.stats().count(Event.LOAD) == 0);
    }

    @Test
    void aListedReplicaIsReadAndItsFailureFallsBackOnThePrimary() {
        ((InMemoryPosts) posts).filter.listReplica();
        List<Long> ids = posts.settledRows(2);
        GatedCache<Long, String> cache = posts.cache()
                .replicaLoader(id -> Optional.of(Map.of(ids.get(0), "replica").get(id)))
                .build(posts::find);

        assertThat(cache.get(ids.get(0))).contains("replica");
        assertThat(cache.get(ids.get(1))).contains("first");
    }

    private static final class InMemoryPosts extends Posts {
        private final InMemoryBloomgate memory = new InMemoryBloomgate();
        private final InMemoryBloomgate.Filter filter = memory.filter("posts");
        private final Map<Long, String> rows = new ConcurrentHashMap<>();

        @Override
        Bloomgate.Builder builder() {
            return memory.builder();
        }

        @Override
        Optional<String> find(long id) {
            return Optional.ofNullable(rows.get(id));
        }

        @Override
        void insert(List<Long> ids, String title) {
            ids.forEach(id -> rows.put(id, title));
            ids.forEach(filter::inserted);
        }

        @Override
        void update(long id, String title) {
            rows.put(id, title);
            filter.changed(id);
        }

        @Override
        void delete(long id) {
            rows.remove(id);
            filter.changed(id);
        }

        @Override
        void awaitSettled(List<Long> ids) {}
    }
}
