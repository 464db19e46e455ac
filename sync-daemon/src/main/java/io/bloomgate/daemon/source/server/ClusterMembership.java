package io.bloomgate.daemon.source.server;

import com.google.common.base.Throwables;
import com.mysql.cj.exceptions.MysqlErrorNumbers;
import io.bloomgate.daemon.config.Refusal;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A server's membership of a cluster in which other members may commit rows that its own binlog does not have yet.
 *
 * <p>On a Galera node, a fence can cover the whole cluster. Under {@code wsrep_sync_wait}, a {@code SELECT} waits until
 * the node has committed, and so logged, everything that the cluster had when the statement began. It fails on a node
 * that is cut off. MySQL's Group Replication is refused unless it has a single primary.
 *
 * @param membership a Galera node's id, and empty for other servers. The id is new each time the node joins, when a
 *     state transfer may have changed its tables without logging anything.
 * @param condition an SQL expression that is true for as long as a fence on this connection covers every writer
 */
record ClusterMembership(String membership, String condition) {
    private static final String SINGLE_PRIMARY = "group_replication_single_primary_mode";

    /** @throws Refusal if no fence on this server could cover the other writers */
    static ClusterMembership of(Connection connection, boolean mariaDb, String address) throws SQLException {
        Map<String, String> variables = Sql.named(
                connection,
                "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('wsrep_provider', 'wsrep_on', 'log_slave_updates',"
                        + " 'log_replica_updates', '" + SINGLE_PRIMARY + "')");
        List<String> conditions = new ArrayList<>(List.of("TRUE"));
        if (variables.containsKey(SINGLE_PRIMARY)) {
            if (!isOn(variables, SINGLE_PRIMARY)) {
                throw new Refusal("The server at " + address + " is set up for multi-primary Group Replication, so"
                        + " other members can commit rows that it does not have yet. Run SELECT"
                        + " group_replication_switch_to_single_primary_mode(), or, if no group runs, SET PERSIST "
                        + SINGLE_PRIMARY + " = ON.");
            }
            conditions.add("@@global." + SINGLE_PRIMARY);
        }
        String membership = "";
        if (!variables.getOrDefault("wsrep_provider", "").matches("(?i)none|")) {
            // Percona's servers have no global switch.
            boolean on = !mariaDb || isOn(variables, "wsrep_on");
            membership = galeraMembership(connection, variables, on, address);
            if (mariaDb) {
                conditions.add("@@global.wsrep_on = " + on);
            }
            if (on) {
                conditions.add("@@session.wsrep_on AND @@session.wsrep_sync_wait & 1"
                        + " AND NOT @@session.wsrep_dirty_reads");
            }
        }
        return new ClusterMembership(membership, String.join(" AND ", conditions));
    }

    private static String galeraMembership(
            Connection connection, Map<String, String> variables, boolean on, String address) throws SQLException {
        Map<String, String> status = Sql.named(
                connection,
                "SHOW GLOBAL STATUS WHERE Variable_name IN ('wsrep_connected', 'wsrep_ready', 'wsrep_cluster_status',"
                        + " 'wsrep_gcomm_uuid')");
        String node = "The Galera node at " + address;
        if (!on) {
            if (isOn(status, "wsrep_connected")) {
                throw new NotPrimaryException(
                        node + " has wsrep_on=OFF, so it cannot wait for the other nodes' commits. Run SET"
                                + " GLOBAL wsrep_on = ON.");
            }
            return "";
        }
        if (!isOn(variables, "log_slave_updates") && !isOn(variables, "log_replica_updates")) {
            throw new Refusal(
                    node + " keeps the other nodes' writes out of its binlog. Start it with log_slave_updates.");
        }
        String membership = status.getOrDefault("wsrep_gcomm_uuid", "");
        if (!isOn(status, "wsrep_ready")
                || !"Primary".equals(status.get("wsrep_cluster_status"))
                || membership.isEmpty()) {
            throw new NotPrimaryException(node + " is not a ready member of the cluster's primary component.");
        }
        return membership;
    }

    private static boolean isOn(Map<String, String> values, String name) {
        return "ON".equals(values.get(name));
    }

    /** Replaces a timeout on a Galera node with an error that says what the node was waiting for. */
    SQLException explained(SQLException failure) {
        boolean waited = failure.getErrorCode() == MysqlErrorNumbers.ER_LOCK_WAIT_TIMEOUT
                || Throwables.getRootCause(failure) instanceof SocketTimeoutException;
        return isGalera() && waited
                ? new SQLException("this Galera node has not applied the cluster's commits in time. A backup or a lock"
                        + " may hold it up, or it may be cut off")
                : failure;
    }

    private boolean isGalera() {
        return !membership.isEmpty();
    }

    /** Makes each {@code SELECT} on the connection wait for the commits of the other nodes. */
    void awaitOtherWriters(Connection connection) throws SQLException {
        if (isGalera()) {
            Sql.execute(connection, "SET SESSION wsrep_sync_wait = 1, wsrep_dirty_reads = OFF");
        }
    }
}
