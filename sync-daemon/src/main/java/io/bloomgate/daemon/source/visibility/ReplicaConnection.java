package io.bloomgate.daemon.source.visibility;

import com.mysql.cj.jdbc.ConnectionImpl;
import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.server.Dialect;
import io.bloomgate.daemon.source.server.Gtids;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.SameServerCheck;
import io.bloomgate.daemon.source.server.SessionSettings;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A connection to a replica that loaders may read instead of the primary. */
public final class ReplicaConnection implements AutoCloseable {
    // Columns of SHOW REPLICA STATUS, whose names differ between versions.
    private static final int APPLIED_FILE = 9;
    private static final int APPLIED_OFFSET = 21;
    private static final int SOURCE_UUID = 40;

    private final Connection connection;
    private final Dialect dialect;
    private final boolean isPrimary;

    private ReplicaConnection(Connection connection, PrimaryConnection primary) throws SQLException {
        this.connection = connection;
        dialect = Dialect.of(Sql.selectOne(connection, "VERSION()").get(0));
        SessionSettings.apply(connection, dialect.mariaDb());
        SameServerCheck sameServer = SameServerCheck.ask(connection);
        sameServer.attachTo(connection);
        isPrimary = sameServer.equals(primary.sameServerCheck());
    }

    /** The primary's connection only supplies its identity, and may be closed. */
    public static ReplicaConnection connect(DatabaseUrl url, PrimaryConnection primary) throws SQLException {
        Connection connection = ConnectionImpl.getInstance(url.hostInfo());
        try {
            return new ReplicaConnection(connection, primary);
        } catch (SQLException | RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    public ReplicaProgress applied() throws SQLException {
        if (dialect.mariaDb()) {
            // gtid_current_pos includes what this server wrote while it was the primary.
            List<String> row = Sql.selectOne(
                    connection, "@@global.gtid_slave_pos, @@global.gtid_current_pos, @@global.gtid_binlog_state");
            return new ReplicaProgress(
                    isPrimary, Gtids.parse(row.get(0), row.get(1)), Gtids.parse(row.toArray(String[]::new)), Map.of());
        }
        List<String> row = Sql.selectOne(connection, "@@global.gtid_executed, @@global.gtid_mode");
        Map<String, BinlogPosition> positions = new HashMap<>();
        if (!row.get(1).equals("ON")) {
            for (List<String> channel : Sql.rows(connection, dialect.replicaStatus())) {
                positions.put(
                        channel.get(SOURCE_UUID),
                        new BinlogPosition(channel.get(APPLIED_FILE), Long.parseLong(channel.get(APPLIED_OFFSET))));
            }
        }
        Gtids executed = Gtids.parse(row.get(0));
        return new ReplicaProgress(isPrimary, executed, executed, positions);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
