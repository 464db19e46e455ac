package io.bloomgate.benchmark;

import io.bloomgate.format.Layout;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.lettuce.core.RedisClient;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.awaitility.Awaitility;

/** Several readers in this JVM. Each has its own connections, mirror, near cache, fences and lease. */
final class Readers implements Posts, AutoCloseable {
    private final Testbed testbed;
    private final RedisClient client = RedisClient.create();
    private final List<Gated> readers = new ArrayList<>();
    private final List<GatedCache<Long, Post>> caches = new ArrayList<>();

    Readers(Testbed testbed, int count, Posts loader) {
        this.testbed = testbed;
        while (readers.size() < count) {
            Gated reader = new Gated(Bloomgate.builder(client, testbed.redis.uri())
                    .keyPrefix(testbed.redis.prefix())
                    .connect());
            readers.add(reader);
            caches.add(reader.cacheAtOnce("readers", loader, Duration.ZERO));
        }
        readers.forEach(Gated::awaitDaemon);
    }

    /** So that a scenario never measures writers who have nobody to wait for. */
    void awaitLeases() {
        Awaitility.await("each reader holds a lease")
                .atMost(Duration.ofSeconds(20))
                .until(() -> leases() >= readers.size());
    }

    /** Those of all readers, by Redis's list. Reader 0 is none: it stands in for leases that Redis may have lost. */
    private long leases() {
        var redis = testbed.redisPrimaries().get(0).commands();
        Map<String, String> marks = redis.hgetall(Layout.marks(testbed.redis.prefix()));
        long now = Instant.now().toEpochMilli();
        return marks.entrySet().stream()
                .filter(field ->
                        field.getKey().startsWith("r:") && !field.getKey().equals("r:0"))
                .filter(lease -> Long.parseLong(lease.getValue()) > now)
                .count();
    }

    /** Through any one of them. */
    @Override
    public Optional<Post> get(long id) {
        return caches.get(ThreadLocalRandom.current().nextInt(caches.size())).get(id);
    }

    @Override
    public void close() {
        readers.forEach(Gated::close);
        client.close();
    }
}
