package io.bloomgate.daemon.source.server;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.bloomgate.daemon.filter.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * What a database had committed at some moment. A server that has committed all of that is the same database: a
 * promoted replica, or the same data under another host name.
 *
 * @param origin the server that it was read from: its UUID, or on MariaDB its id
 * @param gtids empty where they are off
 */
record CommitHistory(String origin, String gtids, BinlogPosition position) {
    static CommitHistory of(PrimaryConnection primary) throws SQLException {
        List<String> row = first(
                primary,
                primary.server().mariaDb()
                        ? "@@global.server_id, @@global.gtid_binlog_pos"
                        : "@@server_uuid, @@global.gtid_executed");
        return new CommitHistory(row.get(0), CharMatcher.whitespace().removeFrom(row.get(1)), primary.end());
    }

    static Optional<CommitHistory> parse(String text) {
        List<String> parts = Splitter.on(' ').limit(4).splitToList(text);
        return Optional.ofNullable(parts.size() == 4 ? Longs.tryParse(parts.get(2)) : null)
                .map(offset -> new CommitHistory(parts.get(0), parts.get(1), new BinlogPosition(parts.get(3), offset)));
    }

    String text() {
        return origin + " " + gtids + " " + position.offset() + " " + position.file();
    }

    boolean isContinuedBy(PrimaryConnection primary) throws SQLException {
        CommitHistory now = of(primary);
        boolean sameOrigin = now.origin.equals(origin);
        if (primary.server().mariaDb()) {
            // Unrelated servers often share an id, and so their GTIDs. They would not also share a binlog offset.
            return sameOrigin
                    ? covers(first(primary, "BINLOG_GTID_POS(?, ?)", position.file(), position.offset()), gtids)
                    : !gtids.contains("-" + now.origin + "-")
                            && covers(first(primary, "@@global.gtid_binlog_state, @@global.gtid_slave_pos"), gtids);
        }
        if (gtids.isEmpty()) {
            return sameOrigin && !now.position.isBefore(position);
        }
        // Only MySQL's GTIDs have a colon, and it refuses to read others.
        return gtids.contains(":")
                && first(primary, "GTID_SUBSET(?, @@global.gtid_executed)", gtids)
                        .get(0)
                        .equals("1");
    }

    /** Whether lists of MariaDB's GTIDs, each {@code domain-server-sequence}, have reached all the wanted ones. */
    static boolean covers(List<String> held, String wanted) {
        Gtids needed = Gtids.parse(wanted);
        return !needed.isEmpty() && Gtids.parse(held.toArray(String[]::new)).holds(needed);
    }

    private static List<String> first(PrimaryConnection primary, String columns, Object... parameters)
            throws SQLException {
        synchronized (primary) {
            return Sql.rows(primary.connection(), "SELECT " + columns + " LIMIT 1", parameters)
                    .get(0);
        }
    }
}
