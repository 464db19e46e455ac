package io.bloomgate.daemon.source.visibility;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the {@link ChangeClock} time before which every configured replica has all changes, for one binlog
 * connection.
 *
 * <p>Each poll of the primary adds a sample: what the primary had written, and the time before which that includes
 * every change. The result is the time of the newest sample that all replicas have applied. A replica's report counts
 * only once a later poll of the primary has shown that the replica has no transactions of its own.
 */
public final class ReplicaVisibility {
    /** A replica that has been silent for longer may have been restarted, and have lost what it had applied. */
    private static final long LONGEST_SILENCE = ChangeClock.micros(Duration.ofMillis(1500));

    private static final int MAX_SAMPLES = 1024;

    /**
     * The state of one replica, for the status report.
     *
     * @param lagMillis how long ago this daemon first saw the oldest write that the replica lacks; null if not known
     * @param problem why this replica keeps all loads on the primary; null if it does not
     */
    public record ReplicaStatus(
            String address,
            @Nullable Long lagMillis,
            @Nullable String problem) {}

    /** A replica that has applied {@code written} has every change before the time {@code covers}. */
    private record Sample(PrimaryProgress written, long firstSeen, long covers) {}

    private static final class Replica {
        @Nullable
        ReplicaProgress report;

        long reportedAt;

        /** The latest report that has been checked against a later poll of the primary. */
        @Nullable
        ReplicaProgress checked;

        String problem = "It has yet to answer.";
    }

    private final ChangeClock clock;

    @GuardedBy("this")
    private final Map<String, Replica> replicas = new LinkedHashMap<>();

    @GuardedBy("this")
    private List<Sample> samples = new ArrayList<>();

    public ReplicaVisibility(ChangeClock clock, List<String> addresses) {
        this.clock = clock;
        addresses.forEach(address -> replicas.put(address, new Replica()));
    }

    public synchronized boolean areListed() {
        return !replicas.isEmpty();
    }

    public synchronized void onReport(String address, ReplicaProgress applied) {
        replicas.computeIfPresent(address, (same, replica) -> {
            replica.report = applied;
            replica.reportedAt = clock.now();
            return replica;
        });
    }

    public synchronized void failed(String address, String problem) {
        Replica unknown = new Replica();
        unknown.problem = problem;
        replicas.replace(address, unknown);
    }

    /**
     * Records one poll of the primary.
     *
     * @param readAt when the poll began
     * @param covers every change before this time is included in {@code written}
     */
    public synchronized void notePrimary(PrimaryProgress written, long readAt, long covers) {
        Sample last = samples.isEmpty() ? null : samples.get(samples.size() - 1);
        if (last != null && last.written().equals(written)) {
            samples.set(samples.size() - 1, new Sample(written, last.firstSeen(), covers));
        } else {
            samples.add(new Sample(written, readAt, covers));
        }
        for (Replica replica : replicas.values()) {
            ReplicaProgress report = replica.report;
            if (report != null && replica.reportedAt <= readAt) {
                replica.problem = report.whyNotACopy(written).orElse("");
                replica.checked = replica.problem.isEmpty() ? report : null;
            }
        }
        dropOldSamples();
    }

    @GuardedBy("this")
    private void dropOldSamples() {
        samples.subList(0, Math.max(0, lastAppliedByAll())).clear();
        if (samples.size() > MAX_SAMPLES) {
            // Every other sample is dropped. The oldest two stay, since they tell how long a stopped replica has
            // lagged.
            List<Sample> all = samples;
            samples = new ArrayList<>(IntStream.range(0, all.size())
                    .filter(index -> index < 2 || index % 2 == 0)
                    .mapToObj(all::get)
                    .toList());
        }
    }

    @GuardedBy("this")
    private int lastAppliedByAll() {
        int least = samples.size() - 1;
        for (Replica replica : replicas.values()) {
            least = Math.min(least, lastApplied(replica));
        }
        return least;
    }

    /** Returns the index of the newest sample that the replica is known to have applied, or -1. */
    @GuardedBy("this")
    private int lastApplied(Replica replica) {
        ReplicaProgress applied = replica.checked;
        if (applied == null || clock.now() - replica.reportedAt > LONGEST_SILENCE) {
            return -1;
        }
        int index = samples.size() - 1;
        while (index >= 0 && !applied.holds(samples.get(index).written())) {
            index--;
        }
        return index;
    }

    /** Every replica has every change that was recorded before this time. */
    public synchronized long replicated() {
        int appliedByAll = lastAppliedByAll();
        return appliedByAll < 0
                ? VisibilityHorizon.UNKNOWN
                : samples.get(appliedByAll).covers();
    }

    public synchronized List<ReplicaStatus> statuses() {
        List<ReplicaStatus> all = new ArrayList<>();
        for (Map.Entry<String, Replica> replica : replicas.entrySet()) {
            all.add(standing(replica.getKey(), replica.getValue()));
        }
        return all;
    }

    @GuardedBy("this")
    private ReplicaStatus standing(String address, Replica replica) {
        if (replica.checked == null) {
            return new ReplicaStatus(address, null, replica.problem);
        }
        if (clock.now() - replica.reportedAt > LONGEST_SILENCE) {
            return new ReplicaStatus(address, null, "It has stopped answering.");
        }
        int lacked = lastApplied(replica) + 1;
        long lag = lacked == samples.size()
                ? 0
                : replica.reportedAt - samples.get(lacked).firstSeen();
        return new ReplicaStatus(address, TimeUnit.MICROSECONDS.toMillis(Math.max(0, lag)), null);
    }
}
