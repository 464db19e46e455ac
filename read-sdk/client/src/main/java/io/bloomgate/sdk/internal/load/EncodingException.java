package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.BloomgateException;

/** A loader has found a row, and the codec has refused it. */
public final class EncodingException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    public EncodingException(String cache, Exception cause) {
        super("Cache '" + cache + "' cannot encode its value: " + cause.getMessage(), cause);
    }
}
