package io.bloomgate.sdk;

/** The call's deadline passed. A load that it began goes on, and its result is cached for later calls. */
public final class DeadlineException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    DeadlineException(CacheSettings cache) {
        super(
                "Cache '" + cache.name() + "' had no answer within "
                        + cache.deadline().toMillis() + " ms.",
                null);
    }
}
