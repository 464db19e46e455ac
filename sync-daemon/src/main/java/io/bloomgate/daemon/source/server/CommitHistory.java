package io.bloomgate.daemon.source.server;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.bloomgate.daemon.filter.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * What a database had committed at some moment. Any server that has committed all of it counts as the same database,
 * such as a promoted replica, or the same server under another host name.
 *
 * @param origin the server that this was read from: its UUID, or on MariaDB its server id
 * @param gtids the GTIDs that it had executed; empty if GTIDs are off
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
            // Unrelated servers often have the same id, and so the same GTIDs, but hardly at the same binlog offset.
            return sameOrigin
                    ? covers(first(primary, "BINLOG_GTID_POS(?, ?)", position.file(), position.offset()), gtids)
                    : !gtids.contains("-" + now.origin + "-")
                            && covers(first(primary, "@@global.gtid_binlog_state, @@global.gtid_slave_pos"), gtids);
        }
        if (gtids.isEmpty()) {
            return sameOrigin && !now.position.isBefore(position);
        }
        // MySQL would fail on MariaDB's GTIDs, which have no colon.
        return gtids.contains(":")
                && first(primary, "GTID_SUBSET(?, @@global.gtid_executed)", gtids)
                        .get(0)
                        .equals("1");
    }

    /** Returns true if the held GTIDs of MariaDB include all the wanted ones, of which there must be some. */
    static boolean covers(List<String> held, String wanted) {
        Gtids needed = Gtids.parse(wanted);
        return !needed.isEmpty() && Gtids.parse(held.toArray(String[]::new)).holds(needed);
    }

    private static List<String> first(PrimaryConnection primary, String columns, Object... parameters)
            throws SQLException {
        synchronized (primary) {
            return Sql.selectOne(primary.connection(), columns, parameters);
        }
    }
}
