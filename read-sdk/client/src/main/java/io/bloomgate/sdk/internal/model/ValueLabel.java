package io.bloomgate.sdk.internal.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;

/**
 * Parses an entry's label: {@code KIND ERA EXPIRES DUE STATUS@MARK/DEPENDENCIES LEASED}, with the times in milliseconds
 * of Redis's clock. Most entries have no dependencies. All after {@code DUE} may be missing, and then nothing is known
 * of the load.
 */
public final class ValueLabel {
    /** The status of a value from a replica, which may be older than the time of its load. */
    public static final String FROM_REPLICA = "replica";

    /** The status of a value whose key had changed, when the load may not have seen that change yet. */
    public static final String UNSETTLED = "unsettled";

    private static final int PARTS_BEFORE_DUE = 3;

    private final String text;
    private final int dueStart;
    private final int dueEnd;

    public ValueLabel(String text) {
        int start = 0;
        for (int part = 0; part < PARTS_BEFORE_DUE; part++) {
            start = text.indexOf(' ', start) + 1;
        }
        int end = text.indexOf(' ', start);
        this.text = text;
        this.dueStart = start;
        this.dueEnd = end < 0 ? text.length() : end;
    }

    /** When the value is due to be refreshed. */
    public long due() {
        return Long.parseLong(text, dueStart, dueEnd, 10);
    }

    /** Converts its times to the local clock, given that Redis's showed at most {@code redisNow} at {@code at}. */
    public Value value(byte[] bytes, long redisNow, long at) {
        boolean isDescribed = dueEnd < text.length();
        long leased = isDescribed ? Long.parseLong(text, text.lastIndexOf(' ') + 1, text.length(), 10) : Long.MAX_VALUE;
        long age = leased <= redisNow ? redisNow - leased + 1 : Value.UNKNOWN_AGE.toMillis();
        if (isDescribed && text.startsWith(FROM_REPLICA, dueEnd + 1)) {
            age += Value.UNKNOWN_AGE.toMillis();
        }
        int markStart = text.indexOf('@', dueEnd) + 1;
        int statusEnd = text.lastIndexOf(' ');
        int slash = text.indexOf('/', dueEnd);
        return Value.cached(
                bytes,
                text,
                Duration.ofMillis(due() - redisNow),
                at - MILLISECONDS.toNanos(age),
                isDescribed && !text.startsWith(UNSETTLED, dueEnd + 1),
                markStart == 0 ? 0 : Long.parseLong(text, markStart, slash < 0 ? statusEnd : slash, 10),
                slash < 0 ? null : Dependencies.parse(text.substring(slash + 1, statusEnd)));
    }
}
