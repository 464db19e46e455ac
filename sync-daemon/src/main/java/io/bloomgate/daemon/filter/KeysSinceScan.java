package io.bloomgate.daemon.filter;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The keys of a generation that no committed read has seen yet: those that the stream has brought since its scan began,
 * and those that the scan found only uncommitted. No other row can be logged and still hidden from the next scan.
 */
public final class KeysSinceScan {
    private static final int OVERHEAD_BYTES = 48;

    /** A key as its table stores it. */
    @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
    public record Row(TableName table, byte[] stored) {}

    @GuardedBy("this")
    private List<Row> rows = new ArrayList<>();

    @GuardedBy("this")
    private long room;

    KeysSinceScan(long maxBytes) {
        room = maxBytes;
    }

    /** Null for a key that is not known. */
    public synchronized void add(@Nullable Row row) {
        if (row == null) {
            forget();
        } else if (room >= 0) {
            rows.add(row);
            room -= OVERHEAD_BYTES + row.stored().length;
            rows = room < 0 ? List.of() : rows;
        }
    }

    /** Any key may be one. */
    synchronized void forget() {
        room = -1;
        rows = List.of();
    }

    /** Empty if they are not known, as when there have been more than can be kept. */
    public synchronized Optional<List<Row>> all() {
        return room < 0 ? Optional.empty() : Optional.of(List.copyOf(rows));
    }
}
