package io.bloomgate.daemon.source.visibility;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.Horizon;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out up to which time of the {@link ChangeClock} every listed replica has all changes, for one binlog
 * connection. It notes what the primary had written at each look, and holds each replica's latest word against those
 * notes.
 */
public final class ReplicaVisibility {
    /** A replica that has been silent for longer may have been restarted, and have lost what it had applied. */
    private static final long LONGEST_SILENCE = ChangeClock.micros(Duration.ofMillis(1500));

    private static final int MAX_MARKS = 1024;

    /**
     * How one replica stands.
     *
     * @param lagMillis how long ago the primary wrote what it lacks first, as far as this daemon has seen
     * @param problem why no load may read a replica, if this one is the cause
     */
    public record Standing(
            String address,
            @Nullable Long lagMillis,
            @Nullable String problem) {}

    /** A replica that holds {@code written} has every change that is dated before {@code covers}. */
    private record Mark(PrimaryProgress written, long firstSeen, long covers) {}

    private static final class Listed {
        @Nullable
        ReplicaProgress heard;

        long heardAt;

        /** The latest word that has been held against a later look at the primary. */
        @Nullable
        ReplicaProgress checked;

        String problem = "It has yet to answer.";
    }

    private final ChangeClock clock;

    @GuardedBy("this")
    private final Map<String, Listed> listed = new LinkedHashMap<>();

    @GuardedBy("this")
    private List<Mark> marks = new ArrayList<>();

    public ReplicaVisibility(ChangeClock clock, List<String> addresses) {
        this.clock = clock;
        addresses.forEach(address -> listed.put(address, new Listed()));
    }

    public synchronized boolean areListed() {
        return !listed.isEmpty();
    }

    public synchronized void heard(String address, ReplicaProgress applied) {
        listed.computeIfPresent(address, (same, replica) -> {
            replica.heard = applied;
            replica.heardAt = clock.now();
            return replica;
        });
    }

    public synchronized void failed(String address, String problem) {
        Listed unknown = new Listed();
        unknown.problem = problem;
        listed.replace(address, unknown);
    }

    /**
     * Notes a look at the primary.
     *
     * @param readAt when the look that found it began
     * @param covers every change that is dated earlier is among what was written
     */
    public synchronized void notePrimary(PrimaryProgress written, long readAt, long covers) {
        Mark last = marks.isEmpty() ? null : marks.get(marks.size() - 1);
        if (last != null && last.written().equals(written)) {
            marks.set(marks.size() - 1, new Mark(written, last.firstSeen(), covers));
        } else {
            marks.add(new Mark(written, readAt, covers));
        }
        for (Listed replica : listed.values()) {
            ReplicaProgress heard = replica.heard;
            if (heard != null && replica.heardAt <= readAt) {
                replica.problem = heard.misfit(written).orElse("");
                replica.checked = replica.problem.isEmpty() ? heard : null;
            }
        }
        dropOldMarks();
    }

    @GuardedBy("this")
    private void dropOldMarks() {
        marks.subList(0, Math.max(0, lastHeldByAll())).clear();
        if (marks.size() > MAX_MARKS) {
            // The first stays, since it tells how long a stopped replica has lagged.
            List<Mark> all = marks;
            marks = new ArrayList<>(IntStream.range(0, all.size())
                    .filter(index -> index < 2 || index % 2 == 0)
                    .mapToObj(all::get)
                    .toList());
        }
    }

    @GuardedBy("this")
    private int lastHeldByAll() {
        int least = marks.size() - 1;
        for (Listed replica : listed.values()) {
            least = Math.min(least, lastHeld(replica));
        }
        return least;
    }

    /** The index of the latest mark that it is known to hold, or -1. */
    @GuardedBy("this")
    private int lastHeld(Listed replica) {
        ReplicaProgress applied = replica.checked;
        if (applied == null || clock.now() - replica.heardAt > LONGEST_SILENCE) {
            return -1;
        }
        int index = marks.size() - 1;
        while (index >= 0 && !applied.holds(marks.get(index).written())) {
            index--;
        }
        return index;
    }

    /** Every replica has every change that is dated earlier. */
    public synchronized long replicated() {
        int heldByAll = lastHeldByAll();
        return heldByAll < 0 ? Horizon.UNKNOWN : marks.get(heldByAll).covers();
    }

    public synchronized List<Standing> standings() {
        List<Standing> all = new ArrayList<>();
        for (Map.Entry<String, Listed> replica : listed.entrySet()) {
            all.add(standing(replica.getKey(), replica.getValue()));
        }
        return all;
    }

    @GuardedBy("this")
    private Standing standing(String address, Listed replica) {
        if (replica.checked == null) {
            return new Standing(address, null, replica.problem);
        }
        if (clock.now() - replica.heardAt > LONGEST_SILENCE) {
            return new Standing(address, null, "It has stopped answering.");
        }
        int lacked = lastHeld(replica) + 1;
        long lag =
                lacked == marks.size() ? 0 : replica.heardAt - marks.get(lacked).firstSeen();
        return new Standing(address, TimeUnit.MICROSECONDS.toMillis(Math.max(0, lag)), null);
    }
}
