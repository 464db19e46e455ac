package io.bloomgate.e2e.sdk;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Posts in a database, behind a daemon and a Redis. */
final class RealPosts extends Posts {
    private static final int STOCK = 2_000;
    private static final AtomicLong NEXT_IN_STOCK = new AtomicLong(10_000);

    private final Rig rig;

    RealPosts(Rig rig) {
        this.rig = rig;
    }

    /** Rows that are there before the daemon starts spare each test the wait for them to settle. */
    static void stock(Rig rig) {
        long first = NEXT_IN_STOCK.get();
        rig.database.seed("posts", LongStream.range(first, first + STOCK), id -> id + ", 'first'");
    }

    @Override
    List<Long> settledRows(int count) {
        List<Long> ids =
                Stream.generate(NEXT_IN_STOCK::getAndIncrement).limit(count).toList();
        ids.forEach(id -> rig.awaitSettled("posts", id));
        return ids;
    }

    @Override
    Bloomgate.Builder builder() {
        return Patient.gate(rig.redis());
    }

    @Override
    Optional<String> find(long id) throws Exception {
        return rig.<Long>titles("posts").load(id);
    }

    @Override
    void insert(List<Long> ids, String title) {
        rig.write("INSERT INTO posts VALUES "
                + String.join(
                        ", ",
                        ids.stream().map(id -> "(" + id + ", '" + title + "')").toList()));
    }

    @Override
    void update(long id, String title) {
        rig.write("UPDATE posts SET title = '" + title + "' WHERE id = " + id);
    }

    @Override
    void delete(long id) {
        rig.write("DELETE FROM posts WHERE id = " + id);
    }

    @Override
    void awaitSettled(List<Long> ids) {
        try (Bloomgate gate = builder().connect()) {
            GatedCache<Long, String> cache = cache(gate).build();
            Patient.await("a fence has passed").until(() -> !cache.mightExist(unusedId()));
        }
        ids.forEach(id -> rig.awaitSettled("posts", id));
    }
}
