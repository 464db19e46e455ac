package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.LongStream;

/** The table's ids: one in each run of eight, at an irregular place. The other seven are the absent keys. */
record Keys(long rows) {
    /** How many keys the scenarios of hits read. They fit both local caches. */
    static final int HOT = 10_000;

    private static final long FIRST = 1_000_000_000;
    private static final int RUN = 8;
    private static final long PRIME = 2_654_435_761L;

    /** {@link #id} in SQL, of the sequence engine's column. */
    static final String ID_OF_SEQ = "%d + seq * %d + (seq * %d >> 16) MOD %d".formatted(FIRST, RUN, PRIME, RUN);

    static long id(long row) {
        return FIRST + row * RUN + offset(row);
    }

    static boolean exists(long id) {
        return id == id((id - FIRST) / RUN);
    }

    private static long offset(long row) {
        return ((row * PRIME) >> 16) % RUN;
    }

    /** Each id once, as {@code nth} goes from 0 to the number of rows. */
    long scattered(long nth) {
        return id(nth * PRIME % rows);
    }

    long present() {
        return id(ThreadLocalRandom.current().nextLong(rows));
    }

    long hot() {
        return scattered(ThreadLocalRandom.current().nextInt(HOT));
    }

    long absent() {
        long draw = ThreadLocalRandom.current().nextLong(rows * (RUN - 1));
        long row = draw / (RUN - 1);
        return FIRST + row * RUN + (offset(row) + 1 + draw % (RUN - 1)) % RUN;
    }

    Call absentFrom(Posts posts) {
        return () -> posts.get(absent()).isEmpty();
    }

    /** Reads each hot key twice: a value enters the near cache once it has been a hit in Redis. */
    void preload(Posts posts) throws Exception {
        List<Callable<Boolean>> shares = new ArrayList<>();
        for (List<Long> share : Lists.partition(
                LongStream.range(0, HOT).map(this::scattered).boxed().toList(), HOT / 16)) {
            shares.add(() -> {
                boolean found = true;
                for (long id : Iterables.concat(share, share)) {
                    found &= posts.finds(id);
                }
                return found;
            });
        }
        for (Future<Boolean> found : Loops.THREADS.invokeAll(shares)) {
            checkState(found.get(), "A row was not found.");
        }
    }
}
