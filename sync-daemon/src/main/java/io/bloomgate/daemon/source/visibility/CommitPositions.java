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
 * Turns a {@link CommitStatus} into the binlog position up to which all commits are visible.
 *
 * <p>MySQL reports only how many commits are unfinished. They are the last ones in the binlog, so this class remembers
 * where recent transactions began, and counts back. MariaDB reports a position, which is sometimes too far ahead. It is
 * confirmed against the events that the stream has seen there.
 */
public final class CommitPositions {
    /** If more commits than this are unfinished at once, no position is known to be visible. */
    private static final int MAX_TRANSACTIONS = 16_384;

    private static final int MAX_FILE_NOTES = 64;

    private final BinlogPosition start;
    private final Supplier<BinlogPosition> streamed;

    @GuardedBy("this")
    private final Deque<BinlogPosition> transactionStarts = new ArrayDeque<>();

    @GuardedBy("this")
    private final Queue<BinlogPosition> fileNotes = EvictingQueue.create(MAX_FILE_NOTES);

    @GuardedBy("this")
    private @Nullable BinlogPosition lastReported;

    /** A position that MariaDB reported before the stream had reached it. It is checked once the stream has. */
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

    /** Records the end of an event that belongs to no transaction. */
    public synchronized void noteFileNote(BinlogPosition itsEnd) {
        fileNotes.add(itsEnd);
    }

    /** Returns the position, or null if it is not known. The binlog's end must have been read before the status. */
    @Nullable
    BinlogPosition visibleUpTo(CommitStatus commits, BinlogPosition end) {
        BinlogPosition reported = commits.snapshotPosition();
        return reported == null
                ? beforeLast(commits.underWay(), end)
                : confirmed(reported, commits.underWay(), streamed.get());
    }

    /** The same, but without taking a position's word for it if it is reported twice, since no time may lie between. */
    synchronized @Nullable BinlogPosition provedVisibleUpTo(CommitStatus commits, BinlogPosition end) {
        BinlogPosition reported = commits.snapshotPosition();
        if (reported == null) {
            return beforeLast(commits.underWay(), end);
        }
        return endsTransaction(reported, streamed.get()) ? reported : null;
    }

    /**
     * Returns where the last so many transactions before the end begin. If the stream lags, the result is too early,
     * which is safe.
     */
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
     * When MariaDB starts a binlog file, or writes a checkpoint to it, its snapshot position jumps over unfinished
     * commits. So a position is believed only if a transaction ends there, or if it is reported twice while no commit
     * waits for a replica.
     */
    private synchronized @Nullable BinlogPosition confirmed(
            BinlogPosition reported, long waiting, BinlogPosition reached) {
        boolean isSteady = reported.equals(lastReported) && waiting == 0;
        lastReported = reported;
        if (isSteady || endsTransaction(reported, reached)) {
            unreached = null;
            return reported;
        }
        BinlogPosition earlier = unreached;
        if (earlier != null && reached.isBefore(earlier)) {
            return null;
        }
        unreached = reported;
        return earlier != null && endsTransaction(earlier, reached) ? earlier : null;
    }

    @GuardedBy("this")
    private boolean endsTransaction(BinlogPosition position, BinlogPosition reached) {
        return start.isBefore(position) && !reached.isBefore(position) && !fileNotes.contains(position);
    }
}
