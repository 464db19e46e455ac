package io.bloomgate.sdk.internal.announce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One process's {@link Marks} and {@link Announcer}, over a Redis that a test steers. */
final class ManualMarks implements RedisPort {
    static final long ID = 7;
    static final long READER = 42;

    final ManualTimers timers = new ManualTimers();
    final Marks marks = new Marks(this, timers, "bloomgate", READER, round -> {});
    final Announcer announcer = new Announcer(marks, timers);
    final List<Message> published = new ArrayList<>();

    /** What each script was to do with the lease. */
    final List<String> leaseRequests = new ArrayList<>();

    long mark;
    long leasesLeftMillis;
    boolean fails;
    Duration latency = Duration.ZERO;

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        String lease = new String(call.arguments().get(5), UTF_8);
        leaseRequests.add(lease);
        mark += !fails && call.arguments().get(1).length > 0 ? 1 : 0;
        Reply reply = new Reply(Stream.of("ok", ID, mark, "1", leasesLeftMillis, lease.equals("hold") ? "1" : "")
                .map(part -> part.toString().getBytes(UTF_8))
                .toList());
        CompletableFuture<Reply> outcome = fails
                ? CompletableFuture.failedFuture(new TimeoutException())
                : CompletableFuture.completedFuture(reply);
        if (latency.isZero()) {
            return outcome;
        }
        CompletableFuture<Void> arrived = new CompletableFuture<>();
        timers.after(latency, () -> arrived.complete(null));
        return arrived.thenCompose(now -> outcome);
    }

    @Override
    public void publish(String channel, Message message) {
        published.add(message);
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {}

    void hearRound(long marksId) {
        announcer.onMessage(new Round(marksId, mark, true, 1, 1, Map.of()));
    }

    void takeLease() {
        marks.beginReading();
        hearRound(ID);
    }

    /** Null with no lease. */
    Long markUnderLease() {
        Announced held = marks.lease().ifHeld(timers.nanos());
        return held == null ? null : held.mark();
    }

    void pass(long millis) {
        timers.pass(Duration.ofMillis(millis));
    }
}
