package io.bloomgate.sdk;

import org.jspecify.annotations.Nullable;

/** A call could not be answered. It says nothing about whether the row exists. */
public class BloomgateException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BloomgateException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
