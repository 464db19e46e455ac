package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/**
 * The rows that have lately gained a parent, and that a snapshot may therefore lack. Times are those of the
 * {@link ChangeClock}.
 */
public final class RecentRows {
    private static final int DROPPED_SHARE_DIVISOR = 8;

    /** The clock and the memory that all filters' rows share. */
    public static final class Shared {
        private final ChangeClock clock;
        private final List<RecentRows> all = new ArrayList<>();
        private long bytesLeft;
        private long bytesLeftForDeleted;

        public Shared(ChangeClock clock, long maxBytes) {
            this.clock = clock;
            this.bytesLeft = maxBytes;
            this.bytesLeftForDeleted = maxBytes;
        }

        /** Deleted rows that wait to be searched have a budget of the same size. False if it is used up. */
        public boolean reserveForDeleted(long bytes) {
            boolean fits = bytes <= bytesLeftForDeleted;
            bytesLeftForDeleted -= fits ? bytes : 0;
            return fits;
        }

        public void releaseForDeleted(long bytes) {
            bytesLeftForDeleted += bytes;
        }
    }

    private record Entry(long at, LinkedRow row) {}

    private final Shared shared;
    private final Deque<Entry> entries = new ArrayDeque<>();
    private long completeSince;

    public RecentRows(Shared shared) {
        this.shared = shared;
        this.completeSince = shared.clock.now() + 1;
        shared.all.add(this);
    }

    public void add(LinkedRow row) {
        entries.add(new Entry(shared.clock.now(), row));
        shared.bytesLeft -= row.heapBytes();
        if (shared.bytesLeft < 0) {
            // The busiest filter pays, and for a good many rows at once.
            RecentRows busiest = Collections.max(shared.all, Comparator.comparingInt(rows -> rows.entries.size()));
            for (int left = busiest.entries.size() / DROPPED_SHARE_DIVISOR + 1; left > 0; left--) {
                busiest.dropOldest();
            }
        }
    }

    public void dropBefore(long time) {
        while (!entries.isEmpty() && entries.element().at() < time) {
            dropOldest();
        }
    }

    /** Rows have gained parents, and which is not known. */
    public void forget() {
        while (!entries.isEmpty()) {
            dropOldest();
        }
        completeSince = shared.clock.now() + 1;
    }

    private void dropOldest() {
        Entry oldest = entries.remove();
        shared.bytesLeft += oldest.row().heapBytes();
        completeSince = Math.max(completeSince, oldest.at() + 1);
    }

    /** It has every row that was streamed from then on. */
    public long completeSince() {
        return completeSince;
    }

    public List<LinkedRow> all() {
        return entries.stream().map(Entry::row).toList();
    }
}
