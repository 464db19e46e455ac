package io.bloomgate.simulation;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** What the parts of one schedule share: the clock, the dice, and the record of what happened. */
final class World {
    static final Layout FILTER = new Layout("f");
    static final List<Integer> PARTITIONS = List.of(0, 1);
    static final Duration SETTLE_WINDOW = Duration.ofMillis(300);

    static final Duration MAX_STALENESS = Duration.ofMillis(600);

    /** Few, so that reads, writes and faults keep meeting. */
    static final List<Long> KEYS = PARTITIONS.stream()
            .flatMap(partition -> LongStream.iterate(1, key -> key + 1)
                    .filter(key -> hash(key).partition() == partition)
                    .limit(2)
                    .boxed())
            .toList();

    final Clock clock = new Clock();
    final SplittableRandom random;
    final Set<Fault> allowed = EnumSet.noneOf(Fault.class);
    final Multiset<Fault> faults = EnumMultiset.create(Fault.class);
    final Multiset<Downtime> downtimes = EnumMultiset.create(Downtime.class);
    final Multiset<Seen> seen = EnumMultiset.create(Seen.class);

    /** Whether the server names what is visible as MariaDB does, or counts its commits under way as MySQL does. */
    final boolean isMariaDb;

    final boolean hasReplica;

    /** Whether some reads are fresh, or follow a sync. */
    final boolean hasStrictReads;

    final boolean hasSnapshots;

    private final Consumer<String> trace;

    /** {@code trace} may be null. */
    World(long seed, Consumer<String> trace) {
        this.random = new SplittableRandom(seed);
        this.trace = trace;
        isMariaDb = chance(0.5);
        hasReplica = chance(0.5);
        hasStrictReads = chance(0.5);
        hasSnapshots = chance(0.3);
    }

    static KeyHash hash(long key) {
        return KeyHash.of(IntegerKey.encode(key));
    }

    /** Rolls the dice for a fault, and records it if it strikes. */
    boolean strikes(Fault fault, double probability) {
        if (!allowed.contains(fault) || !chance(probability)) {
            return false;
        }
        struck(fault);
        return true;
    }

    void struck(Fault fault) {
        faults.add(fault);
        trace(() -> "FAULT " + fault);
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** Each order of magnitude is as likely as any other, which gives more orders of events than an even spread. */
    double between(double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void trace(Supplier<String> line) {
        if (trace != null) {
            trace.accept("%9.3f  %s".formatted(clock.millis(), line.get()));
        }
    }
}
