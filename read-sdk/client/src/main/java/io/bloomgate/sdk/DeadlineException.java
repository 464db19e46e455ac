package io.bloomgate.sdk;

import java.time.Duration;

/** The call's deadline passed. A load that it began goes on, and its result is cached for later calls. */
public final class DeadlineException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    public DeadlineException(String cache, Duration deadline) {
        super("Cache '" + cache + "' had no answer within " + deadline.toMillis() + " ms.", null);
    }
}
