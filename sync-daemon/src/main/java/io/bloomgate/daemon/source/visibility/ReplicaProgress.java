package io.bloomgate.daemon.source.visibility;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Gtids;
import java.util.Map;
import java.util.Optional;

/**
 * What a replica has applied, and so shows to a {@code SELECT}.
 *
 * @param isPrimary true if its address leads to the primary itself, as after a promotion
 * @param gtids the transactions that it has applied
 * @param logged the same transactions, and any others in its own binlog
 * @param positions on MySQL, how far it has applied the binlog of each of its sources, by their UUIDs
 */
public record ReplicaProgress(boolean isPrimary, Gtids gtids, Gtids logged, Map<String, BinlogPosition> positions) {
    public boolean holds(PrimaryProgress written) {
        if (isPrimary) {
            return true;
        }
        BinlogPosition reached = positions.get(written.uuid());
        return written.finished() == null
                ? reached != null && !reached.isBefore(written.end())
                : gtids.holds(written.finished());
    }

    /**
     * Returns the reason if this server is not a copy of the primary. The primary must have been polled after the
     * replica.
     */
    public Optional<String> whyNotACopy(PrimaryProgress later) {
        if (isPrimary) {
            return Optional.empty();
        }
        BinlogPosition reached = positions.get(later.uuid());
        if (later.finished() == null && reached == null) {
            return Optional.of(
                    "It does not replicate straight from the primary, which it must while gtid_mode is not ON.");
        }
        boolean isAhead = (later.finished() != null && !later.logged().holds(logged))
                || (reached != null && later.end().isBefore(reached));
        return isAhead
                ? Optional.of(
                        "It has transactions that the primary lacks: it was written to, or it is another server's replica.")
                : Optional.empty();
    }
}
