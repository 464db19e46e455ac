package io.bloomgate.daemon.source.server;

import io.bloomgate.daemon.config.Refusal;

/**
 * The server is a replica, demoted or cut off from its cluster, so its binlog may lack committed rows. A failover may
 * mend that.
 */
public final class NotPrimaryException extends Refusal {
    private static final long serialVersionUID = 1L;

    NotPrimaryException(String message) {
        super(message);
    }
}
