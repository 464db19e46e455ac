package io.bloomgate.daemon.publish;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * Publishes acknowledged writes on the feed, several to a message, and fences' answers. It runs under the
 * {@link Publisher}'s lock.
 */
final class FeedWriter {
    private static final int MAX_BYTES = 32 << 10;

    private final RedisPort redis;
    private final Layout layout;
    private final List<Step> steps = new ArrayList<>();
    private String encoding = "";
    private Mode mode = Mode.ENFORCE;
    private int bytes;
    private List<Stamp> lastAnswered = Stamp.NONE_AT_ALL;

    FeedWriter(RedisPort redis, Layout layout) {
        this.redis = redis;
        this.layout = layout;
    }

    void add(Step step, String keyEncoding, Mode currentMode) {
        if (!keyEncoding.equals(encoding)) {
            flush();
        }
        encoding = keyEncoding;
        mode = currentMode;
        steps.add(step);
        bytes += step.bytes();
        if (bytes >= MAX_BYTES || steps.size() >= Layout.PARTITIONS) {
            flush();
        }
    }

    void answer(List<Stamp> stamps, List<Message.Ask> asks) {
        Message.Answer full =
                new Message.Answer(stamps, asks.stream().map(Message.Ask::nonce).toList());
        redis.publish(
                layout.feed(),
                asks.stream().allMatch(Message.Ask::takesShortAnswer) ? ShortAnswer.of(full, lastAnswered) : full);
        lastAnswered = stamps;
    }

    void flush() {
        if (!steps.isEmpty()) {
            redis.publish(layout.feed(), new Message.Changes(encoding, mode, List.copyOf(steps)));
            steps.clear();
            bytes = 0;
        }
    }
}
