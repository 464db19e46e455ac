package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.Checkpoint;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Works out how far back a filter's checkpoint must stay for its searches. Fresh reads wait for that checkpoint, and a
 * daemon that takes over replays from it.
 *
 * <p>A search is not done when its last look-up returns, for two reasons. Both are met by reading the binlog's end
 * after the search, and waiting for the stream to come that far.
 *
 * <ul>
 *   <li>DDL that the stream has yet to bring may have given a look-up's column names to other columns.
 *   <li>A join is looked up in the present tables, and so misses a row whose link a later change has cut. That later
 *       change evicts the key in its stead, perhaps after a search of its own, which is one look-up shorter. So all
 *       shorter searches must be done too, up to that end. A cascade cuts links as well, and counts as the shortest.
 * </ul>
 */
public final class CheckpointHolds {
    private static final int MAX_ENDED = 64;

    /** {@code end}: of the binlog, after the search. Null while the search goes on. */
    private record Hold(
            Checkpoint before,
            boolean hasCascades,
            @Nullable BinlogPosition end) {
        boolean isDoneAt(BinlogPosition place) {
            return end != null && !place.isBefore(end);
        }
    }

    private final Deque<Hold> ended = new ArrayDeque<>();

    /** Notes a search that has found all its keys, and the binlog's end after that. */
    public void add(DependentSearch search, BinlogPosition end) {
        Hold merged = ended.size() == MAX_ENDED ? ended.removeLast() : null;
        ended.add(
                merged == null
                        ? new Hold(search.before(), search.hasCascades(), end)
                        : new Hold(merged.before(), merged.hasCascades() || search.hasCascades(), end));
    }

    public boolean isEmpty() {
        return ended.isEmpty();
    }

    public void clear() {
        ended.clear();
    }

    /**
     * Returns the latest place up to which every change has been followed to its keys.
     *
     * @param streamed how far the stream has come
     * @param unfinished the searches that wait or run
     * @param longestJoin the most look-ups, one after another, that any of the filter's joins takes
     */
    public Checkpoint doneUpTo(Checkpoint streamed, List<DependentSearch> unfinished, int longestJoin) {
        List<Hold> holds = new ArrayList<>(ended);
        unfinished.forEach(search -> holds.add(new Hold(search.before(), search.hasCascades(), null)));
        Checkpoint done = streamed;
        for (int length = 0; length <= longestJoin; length++) {
            BinlogPosition shorterOnesDone = done.position();
            for (Hold hold : holds) {
                if ((length > 0 || hold.hasCascades())
                        && !hold.isDoneAt(shorterOnesDone)
                        && hold.before().isBefore(done)) {
                    done = hold.before();
                }
            }
            if (length == longestJoin) {
                ended.removeIf(hold -> hold.isDoneAt(shorterOnesDone));
            }
        }
        return done;
    }
}
