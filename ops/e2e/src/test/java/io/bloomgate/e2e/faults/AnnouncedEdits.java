package io.bloomgate.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Patient;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Goes on editing one post and announcing it, while a fault strikes. After each announcement, readers with connections
 * of their own must give the new text. Closing it throws if one has not.
 */
final class AnnouncedEdits implements AutoCloseable {
    private static final long PAUSE_NANOS = 10_000_000;

    private final Posts posts;
    private final long id;
    private final List<Bloomgate> gates;
    private final List<GatedCache<Long, String>> readers;
    private final AtomicInteger checked = new AtomicInteger();
    private final CompletableFuture<Void> running;
    private volatile boolean closed;

    /** Edits a post of this partition, under the key prefix that the service's daemon has. */
    static AnnouncedEdits withDaemon(Service service, int partition) {
        return new AnnouncedEdits(service.posts, partition, service.defaultSettings());
    }

    /** The same under a prefix that no daemon has. */
    static AnnouncedEdits withoutDaemon(Service service, int partition) {
        return new AnnouncedEdits(
                service.posts, partition, service.defaultSettings().keyPrefix("alone"));
    }

    AnnouncedEdits(Posts posts, int partition, Bloomgate.Builder settings) {
        this.posts = posts;
        id = Posts.unusedIdsIn(partition).findFirst().orElseThrow();
        posts.insert(LongStream.of(id));
        gates = Stream.generate(settings::connect).limit(2).toList();
        readers = gates.stream()
                .map(gate ->
                        Patient.cache(gate, "announced").filter(posts.name()).build(posts::find))
                .toList();
        running = CompletableFuture.runAsync(this::run, task -> new Thread(task, "announced-edits").start());
        awaitHits();
    }

    /** Waits until each process has made an edit that began after this call. */
    private void awaitEdits() {
        int enough = checked.get() + gates.size() + 1;
        Patient.await("edits go on").until(() -> checked.get() >= enough || running.isDone());
        running.getNow(null);
    }

    /** Waits until each reader has had a hit. Until then it loads, and so could not be stale. */
    void awaitHits() {
        for (GatedCache<Long, String> reader : readers) {
            long before = hits(reader);
            Patient.await("a hit").until(() -> hits(reader) > before || running.isDone());
        }
        awaitEdits();
    }

    private static long hits(GatedCache<Long, String> reader) {
        return reader.stats().count(Event.NEAR_HIT) + reader.stats().count(Event.REDIS_HIT);
    }

    private void run() {
        while (!closed) {
            String body = "edit " + checked.get();
            // The first read stores the old text, and the second takes it into the process.
            readers.forEach(reader -> reader.get(id));
            readers.forEach(reader -> reader.get(id));
            posts.database().execute("UPDATE " + posts.name() + " SET body = '" + body + "' WHERE id = " + id);

            gates.get(checked.get() % gates.size()).announceWrite();

            readers.forEach(reader ->
                    assertThat(reader.get(id)).as("%s", reader.stats()).contains(body));
            checked.incrementAndGet();
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    @Override
    public void close() {
        try {
            closed = true;
            running.join();
        } finally {
            gates.forEach(Bloomgate::close);
        }
    }
}
