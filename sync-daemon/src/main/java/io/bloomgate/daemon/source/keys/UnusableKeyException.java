package io.bloomgate.daemon.source.keys;

import io.bloomgate.daemon.config.Refusal;

/** A column's values cannot be told apart as the server does. A filter with no gate does without its key then. */
public final class UnusableKeyException extends Refusal {
    private static final long serialVersionUID = 1L;

    public UnusableKeyException(String message) {
        super(message);
    }
}
