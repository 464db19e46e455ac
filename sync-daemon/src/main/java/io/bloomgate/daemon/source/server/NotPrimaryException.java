package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.Refusal;

/**
 * The server is a replica, has been demoted, or is cut off from its cluster, so its binlog may lack committed rows.
 * This can pass by itself, as after a failover.
 */
public final class NotPrimaryException extends Refusal {
    private static final long serialVersionUID = 1L;

    NotPrimaryException(String message) {
        super(message);
    }
}
