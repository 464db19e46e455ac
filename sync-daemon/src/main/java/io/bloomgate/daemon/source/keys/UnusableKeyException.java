package io.bloomgate.daemon.source.keys;

import io.bloomgate.daemon.config.Refusal;

/**
 * The daemon cannot compare a column's values as the server does. A filter with {@code gate=false} then works without a
 * key.
 */
public final class UnusableKeyException extends Refusal {
    private static final long serialVersionUID = 1L;

    public UnusableKeyException(String message) {
        super(message);
    }
}
