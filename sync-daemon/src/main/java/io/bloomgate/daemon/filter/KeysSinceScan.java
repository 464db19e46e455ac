package io.bloomgate.daemon.filter;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A generation's keys that no committed read has seen yet: those streamed since its scan began, and those that the scan
 * found only uncommitted. Only these rows can be in the binlog and still invisible to the next scan.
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

    /** A null row stands for an unknown key, which makes the whole list unknown. */
    public synchronized void add(@Nullable Row row) {
        if (row == null) {
            forget();
        } else if (room >= 0) {
            rows.add(row);
            room -= OVERHEAD_BYTES + row.stored().length;
            rows = room < 0 ? List.of() : rows;
        }
    }

    /** Makes the list unknown, so that the next scan treats any key as possibly invisible. */
    synchronized void forget() {
        room = -1;
        rows = List.of();
    }

    /** Empty if the list is unknown, as when it has outgrown its memory. */
    public synchronized Optional<List<Row>> all() {
        return room < 0 ? Optional.empty() : Optional.of(List.copyOf(rows));
    }
}
