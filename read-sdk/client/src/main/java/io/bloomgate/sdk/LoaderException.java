package io.bloomgate.sdk;

/** The loader threw the {@linkplain #getCause() cause}. All callers that shared the load get it; nothing is cached. */
public final class LoaderException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    public LoaderException(String cache, Throwable cause) {
        super("The loader of cache '" + cache + "' failed: " + cause, cause);
    }
}
