package io.bloomgate.sdk.internal.announce;

/**
 * The announced writes that a read must show.
 *
 * @param mark they are those up to this mark
 * @param learnedAt they were all committed before this local time
 * @param areInUse false as long as marks have only been raised by processes that connected
 */
public record Announced(long mark, long learnedAt, boolean areInUse) {
    /** Lower than any mark. */
    public static final long NO_MARK = 0;

    /** For a read that cannot learn the mark, and so must show all writes up to now. */
    Announced orAnyUpTo(long now) {
        return new Announced(Long.MAX_VALUE, now, areInUse);
    }
}
