package io.bloomgate.daemon.source.dependents;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One filter's rows that have lately gained a parent. A snapshot may be too old to show that, so a search for a deleted
 * parent's children also looks here. Times are those of the {@link ChangeClock}.
 */
public final class RecentRows {
    private static final int DROPPED_SHARE_DIVISOR = 8;

    /** The clock and the memory that all filters' recent rows share. */
    public static final class Budget {
        private final ChangeClock clock;
        private final List<RecentRows> all = new ArrayList<>();
        private long bytesLeft;

        public Budget(ChangeClock clock, long maxBytes) {
            this.clock = clock;
            this.bytesLeft = maxBytes;
        }
    }

    /**
     * The rows at one moment, for another thread to read.
     *
     * @param completeSince it has every row that was streamed from then on
     */
    public record Copy(ListMultimap<TableName, LinkedRow> byTable, long completeSince) {
        private static final CharMatcher PRINTABLE_ASCII = CharMatcher.inRange(' ', '~');

        /** Returns a source that finds both the snapshot's rows and these. */
        public RowQuery.Source addedTo(RowQuery.Source snapshot) {
            return query -> Stream.concat(snapshot.rows(query).stream(), matching(query))
                    .toList();
        }

        private Stream<LinkedRow> matching(RowQuery query) {
            Set<List<?>> wanted = query.values().stream()
                    .map(cells -> comparable(cells, query.columns()))
                    .collect(Collectors.toSet());
            List<String> columns = CascadingForeignKey.names(query.columns());
            return byTable.get(query.table()).stream().filter(row -> {
                List<ByteBuffer> cells = row.cellsOf(columns, query.selected());
                List<?> own = cells == null ? null : comparable(cells, query.columns());
                return own != null && (own.isEmpty() || wanted.contains(List.of()) || wanted.contains(own));
            });
        }

        /** Equal wherever the server calls the cells equal. Empty for text beyond ASCII, which may equal any other. */
        private static List<?> comparable(List<ByteBuffer> cells, List<LinkColumn> columns) {
            List<Object> parts = new ArrayList<>();
            for (int nth = 0; nth < cells.size(); nth++) {
                Object part = columns.get(nth).isText() ? folded(cells.get(nth)) : cells.get(nth);
                if (part == null) {
                    return List.of();
                }
                parts.add(part);
            }
            return parts;
        }

        private static @Nullable String folded(ByteBuffer cell) {
            String text = ISO_8859_1.decode(cell.duplicate()).toString();
            return PRINTABLE_ASCII.matchesAllOf(text) ? Ascii.toLowerCase(text).stripTrailing() : null;
        }
    }

    private record Entry(long at, LinkedRow row) {}

    private final Budget budget;
    private final Deque<Entry> entries = new ArrayDeque<>();
    private long completeSince;
    private @Nullable Checkpoint transaction;
    private int addedInTransaction;

    public RecentRows(Budget budget) {
        this.budget = budget;
        this.completeSince = budget.clock.now() + 1;
        budget.all.add(this);
    }

    /** How many rows have been added since this was first asked about the transaction that began at that place. */
    public int countAddedIn(Checkpoint transactionStart) {
        if (!transactionStart.equals(transaction)) {
            transaction = transactionStart;
            addedInTransaction = 0;
        }
        return addedInTransaction;
    }

    public void add(LinkedRow row) {
        addedInTransaction++;
        entries.add(new Entry(budget.clock.now(), row));
        budget.bytesLeft -= LinkedRow.heapBytes(row.cells());
        if (budget.bytesLeft < 0) {
            // The filter with the most rows pays, and for a good many at once.
            RecentRows busiest = Collections.max(budget.all, Comparator.comparingInt(rows -> rows.entries.size()));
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

    /** Notes that rows have gained parents unseen, so that no snapshot from before now can be relied on. */
    public void forget() {
        dropBefore(Long.MAX_VALUE);
        completeSince = budget.clock.now() + 1;
    }

    private void dropOldest() {
        Entry oldest = entries.remove();
        budget.bytesLeft += LinkedRow.heapBytes(oldest.row().cells());
        completeSince = Math.max(completeSince, oldest.at() + 1);
    }

    public Copy copy() {
        return new Copy(Multimaps.index(Iterables.transform(entries, Entry::row), LinkedRow::table), completeSince);
    }
}
