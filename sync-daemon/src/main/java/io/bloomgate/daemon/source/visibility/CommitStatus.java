package io.bloomgate.daemon.source.visibility;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Gtids;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.SameServerCheck;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the primary reports about which of its logged commits have finished.
 *
 * <p>MariaDB reports the binlog position that a new snapshot would see. MySQL lists each transaction from before it is
 * logged until it is visible: by its GTID, or in a count if it has none.
 *
 * @param snapshotPosition MariaDB's position; null on MySQL
 * @param underWay how many commits are unfinished; on MariaDB, only those that wait for a replica
 * @param inOrder true if commits finish in the order of the binlog
 * @param uuid MySQL's server UUID; empty on MariaDB
 * @param finished the GTIDs of the finished commits; null if not every transaction has one
 * @param logged further GTIDs that are in the binlog
 */
public record CommitStatus(
        @Nullable BinlogPosition snapshotPosition,
        long underWay,
        boolean inOrder,
        String uuid,
        @Nullable String finished,
        String logged) {
    private static final String ON_MARIADB = "SELECT " + SameServerCheck.COLUMNS
            + ", @@global.gtid_current_pos, @@global.gtid_binlog_pos, @@global.gtid_binlog_state,"
            + " @@global.gtid_slave_pos LIMIT 1;"
            + " SHOW SESSION STATUS WHERE Variable_name IN ('Binlog_snapshot_file', 'Binlog_snapshot_position',"
            + " 'Rpl_semi_sync_master_wait_sessions')";
    private static final String ON_MYSQL = "SELECT " + SameServerCheck.COLUMNS
            + ", @@global.gtid_owned, @@global.gtid_executed, @@global.gtid_mode, @@global.binlog_order_commits,"
            + " @@server_uuid LIMIT 1; SHOW SESSION STATUS LIKE 'Ongoing\\_anonymous\\_transaction\\_count'";

    /** Reads the status in one request. If the server omits a value, its commits count as not being in order. */
    public static CommitStatus of(PrimaryConnection primary) throws SQLException {
        boolean mariaDb = primary.server().mariaDb();
        List<List<List<String>>> results;
        synchronized (primary) {
            results = Sql.results(primary.connection(), mariaDb ? ON_MARIADB : ON_MYSQL);
        }
        List<String> row = primary.sameServerCheck().checked(results.get(0).get(0));
        Map<String, String> status = Sql.byName(results.get(1));
        return mariaDb ? ofMariaDb(row, status) : ofMySql(row, status);
    }

    private static CommitStatus ofMariaDb(List<String> row, Map<String, String> status) {
        String file = status.getOrDefault("binlog_snapshot_file", "");
        BinlogPosition position = file.isEmpty()
                ? null
                : new BinlogPosition(file, Long.parseLong(status.getOrDefault("binlog_snapshot_position", "0")));
        long waiting = Long.parseLong(status.getOrDefault("rpl_semi_sync_master_wait_sessions", "0"));
        return new CommitStatus(
                position, waiting, position != null, "", row.get(0) + "," + row.get(1), row.get(2) + "," + row.get(3));
    }

    private static CommitStatus ofMySql(List<String> row, Map<String, String> status) {
        String anonymous = status.get("ongoing_anonymous_transaction_count");
        long underWay = CharMatcher.is('#').countIn(row.get(0)) + (anonymous == null ? 0 : Long.parseLong(anonymous));
        boolean inOrder = anonymous != null && (underWay == 0 || row.get(3).equals("1"));
        return new CommitStatus(
                null, underWay, inOrder, row.get(4), row.get(2).equals("ON") ? row.get(1) : null, row.get(0));
    }

    /** How far the stream must have come before this status can be checked against it. */
    public BinlogPosition orLater(BinlogPosition end) {
        return snapshotPosition != null && end.isBefore(snapshotPosition) ? snapshotPosition : end;
    }

    /** Returns what the primary had written. The binlog's end must have been read before this status. */
    public PrimaryProgress written(BinlogPosition end) {
        return finished == null
                ? new PrimaryProgress(uuid, end, null, Gtids.NONE)
                : new PrimaryProgress(uuid, end, Gtids.parse(finished), Gtids.parse(finished, logged));
    }
}
