package io.bloomgate.sdk.internal.announce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Writers and readers while Redis is down, and just after. */
class OutageTest {
    private static final long MARK = 7;

    private final ManualTimers timers = new ManualTimers();
    private final FlakyRedis redis = new FlakyRedis();
    private final Marks marks = new Marks(redis, timers, "bloomgate", 1, round -> {});
    private final Announcer announcer = new Announcer(marks, timers);

    @Test
    void aWritersFirstAnnouncementOutwaitsTheLeasesOfOthersOnce() {
        redis.isDown = true;

        CompletableFuture<Void> first = announcer.announce();
        timers.pass(ReadLease.LENGTH);
        assertThat(first).isNotDone();
        timers.pass(Duration.ofMillis(100));

        assertThat(first).isCompleted();
        assertThat(announcer.announce()).isCompleted();
    }

    @Test
    void afterALongOutageAReaderBelievesNoMarkWhileWritersMayStillLackRedis() {
        outage(Duration.ofSeconds(2));

        timers.pass(Duration.ofSeconds(2));
        assertThat(markToShow()).isEqualTo(Long.MAX_VALUE);
        timers.pass(Duration.ofSeconds(1));
        assertThat(markToShow()).isEqualTo(MARK);
    }

    @Test
    void afterAShortOneItBelievesAgainWhenALeaseHasPassed() {
        outage(Duration.ofMillis(200));

        timers.pass(ReadLease.LENGTH);

        assertThat(markToShow()).isEqualTo(MARK);
    }

    private void outage(Duration length) {
        marks.beginReading();
        assertThat(markToShow()).isEqualTo(MARK);
        redis.isDown = true;
        timers.pass(length);
        redis.isDown = false;
    }

    private long markToShow() {
        return marks.announced().join().mark();
    }

    /** Names one mark, and gives no lease. */
    private static final class FlakyRedis implements RedisPort {
        boolean isDown;

        @Override
        public CompletableFuture<Reply> run(ScriptCall call) {
            return isDown
                    ? CompletableFuture.failedFuture(new IllegalStateException("Redis is down."))
                    : CompletableFuture.completedFuture(new Reply(Stream.of("ok", "1", "" + MARK, "1", "0", "")
                            .map(part -> part.getBytes(UTF_8))
                            .toList()));
        }

        @Override
        public void publish(String channel, Message message) {}

        @Override
        public void listen(String channel, Consumer<Message> listener) {}
    }
}
