package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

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
        Loops.forEach(2 * HOT, nth -> checkState(posts.finds(scattered(nth % HOT)), "A row was not found."));
    }

    Call hitsOf(Posts posts) throws Exception {
        preload(posts);
        return () -> posts.finds(hot());
    }

    Call missesOf(Posts posts) {
        LongSupplier unseen = unseen();
        return () -> posts.finds(unseen.getAsLong());
    }

    /** Gives each id once. */
    LongSupplier unseen() {
        AtomicLong next = new AtomicLong();
        return () -> {
            long nth = next.getAndIncrement();
            checkState(nth < rows, "Every row has been read. Give more --rows or fewer --seconds.");
            return scattered(nth);
        };
    }

    /** That of the filter which the daemon builds. */
    long capacity() {
        return rows * 3 / 2;
    }
}
