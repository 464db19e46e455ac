package io.bloomgate.benchmark;

import io.bloomgate.sdk.BatchLoader;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Calls that read this many keys at once. */
record Batches(Keys keys, int size) {
    /** Drawn beforehand, since drawing a key costs as much as a near hit. */
    private static final int HOT_BATCHES = 256;

    Pairs.Load remote() {
        return new Pairs.Load(size, size < 100 ? 64 : 4);
    }

    Call hits(BatchLoader<Long, Post> cache) throws Exception {
        List<Set<Long>> batches = hotBatches(size, cache);
        return () -> isRight(cache, any(batches), size);
    }

    Call misses(BatchLoader<Long, Post> cache) {
        LongSupplier unseen = keys.unseen();
        return () -> isRight(cache, draw(size, unseen), size);
    }

    /** The other half are hits. */
    Call halfAbsent(BatchLoader<Long, Post> cache) throws Exception {
        List<Set<Long>> batches = hotBatches(size / 2, cache);
        return () -> {
            Set<Long> ids = draw(size / 2, keys::absent);
            ids.addAll(any(batches));
            return isRight(cache, ids, size / 2);
        };
    }

    /** Reads each hot key twice first: a value enters the near cache once it has been a hit in Redis. */
    private List<Set<Long>> hotBatches(int count, BatchLoader<Long, Post> cache) throws Exception {
        for (long first = 0; first < 2 * Keys.HOT; first += 500) {
            var ids = LongStream.range(first, first + 500).map(nth -> keys.scattered(nth % Keys.HOT));
            cache.load(new HashSet<>(ids.boxed().toList()));
        }
        return Stream.generate(() -> draw(count, keys::hot)).limit(HOT_BATCHES).toList();
    }

    private static Set<Long> draw(int count, LongSupplier source) {
        Set<Long> ids = new HashSet<>();
        while (ids.size() < count) {
            ids.add(source.getAsLong());
        }
        return ids;
    }

    private static Set<Long> any(List<Set<Long>> batches) {
        return batches.get(ThreadLocalRandom.current().nextInt(batches.size()));
    }

    private static boolean isRight(BatchLoader<Long, Post> cache, Set<Long> ids, int present) throws Exception {
        Map<Long, Post> found = cache.load(ids);
        return found.size() == present
                && found.entrySet().stream().allMatch(row -> row.getValue().id() == row.getKey());
    }
}
