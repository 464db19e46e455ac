package io.bloomgate.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The checkers. They judge what callers and the database see, and never ask the protocol for its opinion. */
final class Promises {
    /**
     * Even the value of an unsettled key stays this long from its lease: its life, less the tenth in which it may be
     * refreshed and the rounding of Redis's clock.
     */
    private static final double SHORTEST_TTL_MILLIS = 0.9 * 250 - 2;

    /** For how long a plain read may take a value for current that a rollback of Redis has brought back. */
    private static final double ROLLBACK_MILLIS = 1000.0 + World.MAX_STALENESS.toMillis();

    /** A call that knows no mark goes by a value's age, with a margin of a second. Until then it may load again. */
    private static final double MARK_MILLIS = 1000 + SHORTEST_TTL_MILLIS + 10;

    /**
     * One call. Either time is negative if there has been none.
     *
     * @param syncedAt its process's last sync
     * @param announcedAt the latest beginning of an announcement that had returned, in any process
     */
    record Read(RowKey key, boolean isFresh, double beganAt, double syncedAt, double announcedAt) {}

    record Violation(Promise promise, double millis, String detail) {}

    /** One run of the loader. Until {@code coversUntil}, it or the value that it stored makes another needless. */
    final class Load {
        private final Node reader;
        private final double leaseAskedAt;
        private boolean running = true;
        private final boolean readsReplica;
        private double coversUntil;

        private Load(Node reader, double leaseAskedAt, boolean readsReplica) {
            this.readsReplica = readsReplica;
            // A replica that is slow is given up for the primary.
            this.coversUntil = readsReplica ? leaseAskedAt + SimulatedSdk.DEADLINE.toMillis() / 2.0 : Double.MAX_VALUE;
            this.reader = reader;
            this.leaseAskedAt = leaseAskedAt;
        }

        void end(boolean foundRow) {
            running = false;
            // A strict read passes over a value that no fence confirms, and any read over a replica's.
            coversUntil = foundRow && !readsReplica && !world.hasStrictReads ? leaseAskedAt + SHORTEST_TTL_MILLIS : 0;
        }
    }

    final List<Violation> violations = new ArrayList<>();

    private final World world;
    private final Map<String, List<Load>> loads = new HashMap<>();
    private final Map<String, Double> disturbedAt = new HashMap<>();
    private double allDisturbedAt = -1;
    private double announcedAt = -1;
    private double markedAt = -Double.MAX_VALUE;
    private double rolledBackAt = -Double.MAX_VALUE;

    Promises(World world) {
        this.world = world;
    }

    /** Empty is wrong if one and the same row was visible from the call's start to its end. */
    void checkAbsent(RowKey key, ModelDatabase.Value atStart, ModelDatabase.Value atEnd) {
        if (atStart != null && atEnd != null && atStart.born() == atEnd.born()) {
            broken(Promise.NO_FALSE_ABSENT, "key " + key + " was called absent, but has " + atEnd);
        }
    }

    void checkCurrent(RowKey key, Optional<Long> version, ModelDatabase.Value row) {
        if (version.isPresent() && (row == null || row.version() != version.get())) {
            broken(Promise.NO_STALE_VALUE_STAYS, "key " + key + " gave version " + version.get() + ", but has " + row);
        }
    }

    /** @param isCounted whether the reader has owned up to a stale hit */
    void checkValue(Read read, long version, double replacedAt, boolean isCounted) {
        String detail = read + " gave version " + version + ", which was replaced at " + replacedAt;
        if (read.isFresh() && replacedAt <= read.beganAt()) {
            broken(Promise.FRESH_READS_ARE_CURRENT, detail);
        } else if (replacedAt <= read.syncedAt()) {
            broken(Promise.SYNC_SHOWS_EARLIER_WRITES, detail);
        } else if (replacedAt <= read.announcedAt() && !isCounted) {
            broken(Promise.ANNOUNCED_WRITES_SHOW, detail);
        } else if (replacedAt < read.beganAt() - World.MAX_STALENESS.toMillis()
                && !isCounted
                && read.beganAt() > rolledBackAt + ROLLBACK_MILLIS) {
            broken(Promise.STALENESS_IS_BOUNDED, detail);
        }
    }

    /** An announcement that began at that time has returned. */
    void announced(double beganAt) {
        announcedAt = Math.max(announcedAt, beganAt);
    }

    double announcedAt() {
        return announcedAt;
    }

    /** The mark was raised, or a reader failed to read it. */
    void marked() {
        markedAt = world.clock.millis();
    }

    void rolledBack() {
        rolledBackAt = world.clock.millis();
    }

    void checkEnded(String what, CompletableFuture<?> call) {
        if (!call.isDone()) {
            broken(Promise.EVERY_WAIT_ENDS, what + " has outlived its deadline");
        }
    }

    /**
     * In one process, loads of a row never overlap. Across processes they may only if a lease or entry was lost.
     *
     * @param row null if the call began before its process knew the key's encoding, and so which entry is the key's
     */
    Load loadBegan(Node reader, String row, double leaseAskedAt, int runningInProcess, boolean readsReplica) {
        if (runningInProcess > SimulatedSdk.MAX_LOADS) {
            broken(Promise.LOADS_ARE_CAPPED, reader + " runs " + runningInProcess + " loads");
        }
        List<Load> others = row == null ? new ArrayList<>() : loads.computeIfAbsent(row, unused -> new ArrayList<>());
        others.removeIf(other -> other.coversUntil <= world.clock.millis() || !other.reader.isRunning());
        others.removeIf(other -> !other.running && world.clock.millis() < markedAt + MARK_MILLIS);
        double lastExcuse = Math.max(allDisturbedAt, disturbedAt.getOrDefault(row, -1.0));
        for (Load other : others) {
            if ((other.running && other.reader.equals(reader))
                    || lastExcuse < Math.min(leaseAskedAt, other.leaseAskedAt)) {
                broken(Promise.ONE_LOAD_PER_KEY, reader + " repeats a load of " + other.reader + " for " + row);
            }
        }
        Load load = new Load(reader, leaseAskedAt, readsReplica);
        others.add(load);
        return load;
    }

    /** The row was evicted, or a command on its lease failed. */
    void disturbed(String row) {
        disturbedAt.put(row, world.clock.millis());
    }

    /** Redis lost data, or entries were cleared. */
    void disturbedAll() {
        allDisturbedAt = world.clock.millis();
    }

    void broken(Promise promise, String detail) {
        world.trace(() -> "VIOLATION of " + promise + ": " + detail);
        violations.add(new Violation(promise, world.clock.millis(), detail));
    }
}
