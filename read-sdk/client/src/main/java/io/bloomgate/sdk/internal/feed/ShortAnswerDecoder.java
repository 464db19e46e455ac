package io.bloomgate.sdk.internal.feed;

import io.bloomgate.format.Message;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stamps of the last answer that a fence has heard, which a {@link ShortAnswer} builds on. It runs under the
 * fence's lock.
 */
final class ShortAnswerDecoder {
    /** Another deployment may share the channel, and then most short answers would have to be asked for again. */
    private static final long WHOLE_AFTER_A_MISS_NANOS = Duration.ofSeconds(10).toNanos();

    private @Nullable List<Stamp> last;
    private long wholeUntil;

    ShortAnswerDecoder(long now) {
        this.wholeUntil = now;
    }

    boolean takesShortAnswer(long now) {
        return last != null && now - wholeUntil >= 0;
    }

    void hear(Message.Answer answer) {
        last = answer.stamps();
    }

    /** Empty if an answer has been missed. */
    Optional<Message.Answer> expand(ShortAnswer answer, long now) {
        Optional<Message.Answer> whole = last == null ? Optional.empty() : answer.after(last);
        if (whole.isEmpty() && last != null) {
            wholeUntil = now + WHOLE_AFTER_A_MISS_NANOS;
        }
        last = whole.map(Message.Answer::stamps).orElse(null);
        return whole;
    }
}
