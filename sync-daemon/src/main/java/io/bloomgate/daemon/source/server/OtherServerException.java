package io.bloomgate.daemon.source.server;

import java.sql.SQLException;

/** A statement ran on another server than the first one of its connection did. */
public final class OtherServerException extends SQLException {
    private static final long serialVersionUID = 1L;

    OtherServerException() {
        super("one connection's statements reached different servers. Unless that was a failover, a proxy splits reads"
                + " from writes: have it send all of this account's statements to the primary, or bypass it");
    }
}
