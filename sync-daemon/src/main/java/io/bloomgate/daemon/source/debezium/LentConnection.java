package io.bloomgate.daemon.source.debezium;

import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.debezium.connector.binlog.gtid.GtidSet;
import io.debezium.connector.binlog.jdbc.BinlogConnectorConnection;
import io.debezium.connector.mysql.MySqlConnectorConfig;
import io.debezium.connector.mysql.jdbc.MySqlConnectionConfiguration;
import java.sql.Connection;
import java.util.function.Predicate;

/**
 * Lets Debezium read server variables on the daemon's own JDBC connection. So it opens none, which would need its own
 * TLS settings and its own guard for the password.
 */
final class LentConnection extends BinlogConnectorConnection {
    private final PrimaryConnection primary;

    LentConnection(MySqlConnectorConfig config, PrimaryConnection primary) {
        super(new MySqlConnectionConfiguration(config.getConfig()), null);
        this.primary = primary;
    }

    @Override
    public synchronized Connection connection() {
        return primary.connection();
    }

    /** A checkpoint is a file and an offset on every server. Debezium therefore calls none of the methods below. */
    @Override
    public boolean isGtidModeEnabled() {
        return false;
    }

    @Override
    public GtidSet knownGtidSet() {
        throw new UnsupportedOperationException();
    }

    @Override
    public GtidSet purgedGtidSet() {
        throw new UnsupportedOperationException();
    }

    @Override
    public GtidSet subtractGtidSet(GtidSet one, GtidSet other) {
        throw new UnsupportedOperationException();
    }

    @Override
    public GtidSet filterGtidSet(Predicate<String> sources, String offset, GtidSet available, GtidSet purged) {
        throw new UnsupportedOperationException();
    }
}
