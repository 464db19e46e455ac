package io.bloomgate.sdk;

/** The call needed a load that the load limit did not allow. A web service answers it with 503, never 404. */
public final class OverloadException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    public OverloadException(String message) {
        super(message, null);
    }
}
