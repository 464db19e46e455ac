package io.bloomgate.daemon.source.visibility;

import com.google.common.collect.EvictingQueue;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.BinlogPosition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns the server's word on its {@link CommitStatus} into a place in the binlog, with what the stream has seen there.
 */
public final class CommitPositions {
    /** The most transactions that can be committing at once and still be told apart. */
    private static final int MAX_TRANSACTIONS = 16_384;

    private static final int MAX_FILE_NOTES = 64;

    private final BinlogPosition start;
    private final Supplier<BinlogPosition> streamed;

    @GuardedBy("this")
    private final Deque<BinlogPosition> transactionStarts = new ArrayDeque<>();

    @GuardedBy("this")
    private final Queue<BinlogPosition> fileNotes = EvictingQueue.create(MAX_FILE_NOTES);

    @GuardedBy("this")
    private @Nullable BinlogPosition lastNamed;

    /** A place that MariaDB named before the stream had come to it. */
    @GuardedBy("this")
    private @Nullable BinlogPosition unreached;

    public CommitPositions(BinlogPosition start, Supplier<BinlogPosition> streamed) {
        this.start = start;
        this.streamed = streamed;
    }

    public synchronized void noteTransaction(BinlogPosition itsStart) {
        if (transactionStarts.size() == MAX_TRANSACTIONS) {
            transactionStarts.remove();
        }
        transactionStarts.add(itsStart);
    }

    /** An event that belongs to the file, and to no transaction, ends here. */
    public synchronized void noteFileNote(BinlogPosition itsEnd) {
        fileNotes.add(itsEnd);
    }

    /** Null if nothing can be said. {@code end} must have been read before the commits. */
    @Nullable
    BinlogPosition visibleUpTo(CommitStatus commits, BinlogPosition end) {
        BinlogPosition named = commits.snapshotPosition();
        return named == null ? beforeLast(commits.underWay(), end) : checked(named, commits.underWay(), streamed.get());
    }

    /** Commits finish in the binlog's order, so those under way are the last. A stream that lags only errs early. */
    private synchronized @Nullable BinlogPosition beforeLast(long transactions, BinlogPosition end) {
        BinlogPosition before = end;
        Iterator<BinlogPosition> newestFirst = transactionStarts.descendingIterator();
        for (long left = transactions; left > 0; left -= before.isBefore(end) ? 1 : 0) {
            if (!newestFirst.hasNext()) {
                return null;
            }
            before = newestFirst.next();
        }
        return before;
    }

    /**
     * When MariaDB begins a file, or notes a checkpoint in it, its snapshot position leaps over commits that have yet
     * to finish. Such a place is believed only if it is named twice, and no commit waits for a replica.
     */
    private synchronized @Nullable BinlogPosition checked(BinlogPosition named, long waiting, BinlogPosition reached) {
        boolean isSteady = named.equals(lastNamed) && waiting == 0;
        lastNamed = named;
        if (isSteady || endsTransaction(named, reached)) {
            unreached = null;
            return named;
        }
        BinlogPosition earlier = unreached;
        if (earlier != null && reached.isBefore(earlier)) {
            return null;
        }
        unreached = named;
        return earlier != null && endsTransaction(earlier, reached) ? earlier : null;
    }

    @GuardedBy("this")
    private boolean endsTransaction(BinlogPosition place, BinlogPosition reached) {
        return start.isBefore(place) && !reached.isBefore(place) && !fileNotes.contains(place);
    }
}
