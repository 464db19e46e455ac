package io.bloomgate.daemon.source.inspect;

import io.bloomgate.daemon.config.Refusal;

/** A column's values cannot be told apart as the server does. A filter with no gate does without its key then. */
public final class UnusableKey extends Refusal {
    private static final long serialVersionUID = 1L;

    UnusableKey(String message) {
        super(message);
    }
}
