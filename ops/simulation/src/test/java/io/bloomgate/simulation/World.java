package io.bloomgate.simulation;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What the parts of one schedule share: the clock, the dice, and the record of what happened. */
final class World {
    static final Duration SETTLE_WINDOW = Duration.ofMillis(300);

    static final Duration MAX_STALENESS = Duration.ofMillis(600);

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

    /** Whether a reader announces the writes that a read follows straight on. */
    final boolean hasAnnouncements;

    final boolean hasSnapshots;

    /** Whether writers also change teams, blogs and authors, and not only the filters' own rows. */
    final boolean writesJoinedRows;

    final boolean defersEvictions;

    final List<Filter> filters;

    /** Of all those filters. */
    final List<RowKey> keys;

    private final Consumer<String> trace;
    private long versions;

    /** {@code trace} may be null. */
    World(long seed, Consumer<String> trace) {
        this.random = new SplittableRandom(seed);
        this.trace = trace;
        isMariaDb = chance(0.5);
        hasReplica = chance(0.5);
        hasStrictReads = chance(0.5);
        hasAnnouncements = chance(0.4);
        hasSnapshots = chance(0.3);
        writesJoinedRows = chance(0.5);
        defersEvictions = chance(0.3);
        filters = chance(0.4) ? List.of(Filter.values()) : List.of(Filter.POSTS);
        keys = filters.stream().flatMap(filter -> filter.keys.stream()).toList();
    }

    long newVersion() {
        return ++versions;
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
