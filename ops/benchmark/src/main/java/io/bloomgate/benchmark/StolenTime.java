package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Splitter;
import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;

/** How long a virtual machine's cores have waited for its host, and how long they have existed. Only Linux tells. */
record StolenTime(long stolen, long all) {
    private static final Path STAT = Path.of("/proc/stat");
    private static final double MOST_SHARE = 0.04;
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final int STEAL_COLUMN = 7;

    static StolenTime soFar() throws IOException {
        return Files.exists(STAT) ? parse(Files.readAllLines(STAT).get(0)) : new StolenTime(0, 0);
    }

    /** The columns after the stolen time are counted in earlier ones too. */
    static StolenTime parse(String line) {
        long[] ticks = Splitter.on(' ')
                .omitEmptyStrings()
                .splitToStream(line)
                .skip(1)
                .limit(STEAL_COLUMN + 1)
                .mapToLong(Long::parseLong)
                .toArray();
        return new StolenTime(ticks[STEAL_COLUMN], LongStream.of(ticks).sum());
    }

    /**
     * Measures again while the host disturbs the measurement.
     *
     * @param mustBeQuiet whether to fail, rather than give a disturbed result, if the host does not let up
     */
    static <T> T undisturbed(String name, boolean mustBeQuiet, Callable<T> measurement) throws Exception {
        Stopwatch time = Stopwatch.createStarted();
        for (int repeats = 0; ; repeats++) {
            StolenTime before = soFar();
            T result = measurement.call();
            if (!soFar().spoilsRoundSince(before) || (!mustBeQuiet && repeats == 1)) {
                return result;
            }
            checkState(
                    repeats == 0 || time.elapsed().compareTo(PATIENCE) < 0,
                    "The host keeps taking the cores. Run this scenario again.");
            System.out.println("The host took the cores, so a round is repeated: " + name);
            // Disturbances last for seconds, and a contender's supply of unseen keys is limited.
            Thread.sleep(1000L * repeats);
        }
    }

    boolean spoilsRoundSince(StolenTime earlier) {
        return stolen - earlier.stolen > MOST_SHARE * (all - earlier.all);
    }
}
