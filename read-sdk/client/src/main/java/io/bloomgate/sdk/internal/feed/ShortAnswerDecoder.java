package io.bloomgate.sdk.internal.feed;

import io.bloomgate.format.Message;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps the last answer's stamps, which a {@link ShortAnswer} is a difference from. The fence's lock guards it. */
final class ShortAnswerDecoder {
    /** How long whole answers are asked for after a miss. If deployments share a channel, most short ones miss. */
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

    /** Gives the whole answer, or empty if the answer before it was missed. */
    Optional<Message.Answer> expand(ShortAnswer answer, long now) {
        Optional<Message.Answer> whole = last == null ? Optional.empty() : answer.after(last);
        if (whole.isEmpty() && last != null) {
            wholeUntil = now + WHOLE_AFTER_A_MISS_NANOS;
        }
        last = whole.map(Message.Answer::stamps).orElse(null);
        return whole;
    }
}
