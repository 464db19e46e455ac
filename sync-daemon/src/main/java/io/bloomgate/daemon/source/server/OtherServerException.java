package io.bloomgate.daemon.source.server;

import java.sql.SQLException;

/** Two statements on one connection ran on different servers. */
public final class OtherServerException extends SQLException {
    private static final long serialVersionUID = 1L;

    OtherServerException() {
        super("one connection's statements reached different servers. Unless that was a failover, a proxy splits reads"
                + " from writes: have it send all of this account's statements to the primary, or bypass it");
    }
}
