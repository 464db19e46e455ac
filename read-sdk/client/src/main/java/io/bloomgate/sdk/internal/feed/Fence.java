package io.bloomgate.sdk.internal.feed;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reader's side of one filter's fences. A fence tells the reader how far Redis must have come before its answers
 * can be believed.
 *
 * <p>The reader publishes a request, an {@code Ask}. The daemon then reads the binlog's end, waits until Redis has all
 * changes up to there, and answers with each partition's stamp. So a call may share only a request that has not been
 * sent yet: the answer to an earlier one can predate a row that was committed before the call. The {@link FencePacer}
 * sends one request for each {@link Strength} that is wanted. An answer also serves all earlier requests of its
 * strength.
 *
 * <p>A request is given up when the daemon has been silent for longer than the {@link FenceTimeout}. A daemon that is
 * only slow says that it is busy, and is waited for up to {@link #LONGEST_WAIT}. Once a request has been given up,
 * calls stop waiting for that strength until an answer comes in time again. The requests go on meanwhile, to notice
 * that.
 */
public final class Fence {
    /**
     * What an answer confirms. Each is answered separately, so that a slow look-up of evictions delays no rejection.
     */
    public enum Strength {
        /** Redis has every new key, which is enough to reject a key. */
        KEYS,
        /** Redis also has every eviction, including those that the daemon must look up for joins and cascades. */
        VALUES
    }

    /** At {@code stamp}, a partition has every change that was committed before {@code askedAt}. */
    public record Confirmation(long askedAt, Stamp stamp) {}

    public static final Duration LONGEST_WAIT = Duration.ofSeconds(3);

    private static final Logger LOG = LoggerFactory.getLogger(Fence.class);

    private static final long WARN_AFTER_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long LOST_AFTER_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long REPORT_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();
    private static final long LONG_AGO_NANOS = Long.MAX_VALUE / 2;

    private final Layout filter;
    private final RedisPort redis;
    private final Timers timers;
    private final FencePacer pacer;
    private final LongSupplier nonces;
    private final Duration leastWait;
    private final Duration longestWait;
    private final Track keys;
    private final Track values;

    // The fence's lock guards these fields, and those of Track and Ask that are not volatile.
    private final ShortAnswerDecoder answers;

    /** By partition, the stamp that a round has last named, with the time at which that was heard. */
    private final @Nullable Confirmation[] floors = new Confirmation[Layout.PARTITIONS];

    private long lastEpoch;
    private long epochToAsk;
    private long busyAt;
    private long reportedAt;
    private @Nullable Duration refreshInterval;

    /** The requests and answers of one strength. */
    private static final class Track {
        final Strength strength;
        final FenceTimeout timeout;
        final @Nullable Confirmation[] answered = new Confirmation[Layout.PARTITIONS];

        /** Those answers, raised to the floors. */
        final AtomicReferenceArray<@Nullable Confirmation> confirmed = new AtomicReferenceArray<>(Layout.PARTITIONS);

        /** By nonce, the oldest first. A request that was given up stays a while, so that a late answer is timed. */
        final Map<Long, Ask> sent = new LinkedHashMap<>();

        volatile long lastAskedAt;

        @Nullable
        Long failingSince;

        @Nullable
        Ask unsent;

        boolean silent;
        boolean warned;

        Track(Strength strength, Duration leastWait, long now) {
            this.strength = strength;
            this.timeout = new FenceTimeout(leastWait, now);
            this.lastAskedAt = now - LONG_AGO_NANOS;
        }
    }

    private static final class Ask {
        final CompletableFuture<List<Stamp>> stamps = new CompletableFuture<>();

        /** Copies of {@code stamps} that are given up sooner, by the time that their callers can wait. */
        final Map<Duration, CompletableFuture<List<Stamp>>> limited = new HashMap<>(2);

        long sentAt;
        int waiting;
    }

    public Fence(
            Layout filter, RedisPort redis, Timers timers, FencePacer pacer, LongSupplier nonces, Duration leastWait) {
        long now = timers.nanos();
        this.filter = filter;
        this.redis = redis;
        this.timers = timers;
        this.pacer = pacer;
        this.nonces = nonces;
        this.leastWait = leastWait;
        this.longestWait = Comparators.max(leastWait, LONGEST_WAIT);
        this.keys = new Track(Strength.KEYS, leastWait, now);
        this.values = new Track(Strength.VALUES, leastWait, now);
        this.answers = new ShortAnswerDecoder(now);
        this.busyAt = now;
        this.reportedAt = now - REPORT_INTERVAL_NANOS;
    }

    /**
     * Gives the stamps of a fence that is asked for from now on. It never fails: with no answer, all stamps are
     * {@link Stamp#NONE}.
     *
     * @param epoch the one that the caller read, which tells which daemon to ask
     * @param limit how long the caller can wait; a shorter limit than the least wait counts as that
     */
    public synchronized CompletableFuture<List<Stamp>> ask(Strength strength, long epoch, Duration limit) {
        lastEpoch = epoch;
        Track track = track(strength);
        Ask ask = nextAsk(track);
        if (!track.silent) {
            ask.waiting++;
            pacer.addWaitingCall();
        }
        return answerTo(track, ask, limit);
    }

    /** Like {@link #ask} for values, of the daemon that was last heard or asked. It brings no fence forward. */
    public synchronized CompletableFuture<List<Stamp>> askForValues(Duration limit) {
        return answerTo(values, nextAsk(values), limit);
    }

    /** Like {@link #ask} for values, but shares an unanswered request that was sent at {@code time} or later. */
    public synchronized CompletableFuture<List<Stamp>> askForValuesSince(long time, long epoch, Duration limit) {
        for (Ask earlier : values.sent.values()) {
            if (earlier.sentAt - time >= 0 && !earlier.stamps.isDone()) {
                return answerTo(values, earlier, limit);
            }
        }
        return ask(Strength.VALUES, epoch, limit);
    }

    /** Asks for values with nobody waiting, unless they have been asked for since {@code time}. */
    public void renewValues(long epoch, long time) {
        if (time - values.lastAskedAt >= 0 && epoch != 0) {
            synchronized (this) {
                lastEpoch = epoch;
                nextAsk(values);
            }
        }
    }

    /** From now on, asks for keys so often that a call which tolerates this lag need not wait. */
    public synchronized void keepKeysRecent(Duration lag) {
        Duration third = lag.dividedBy(3).plusNanos(FencePacer.SPACING_NANOS / 2);
        if (refreshInterval == null || third.compareTo(refreshInterval) < 0) {
            refreshInterval = third;
            refreshKeys(third);
        }
    }

    private synchronized void refreshKeys(Duration interval) {
        if (interval.equals(refreshInterval)) {
            if (lastEpoch != 0) {
                nextAsk(keys);
            }
            timers.after(interval, () -> refreshKeys(interval));
        }
    }

    /** The latest answer of this strength that confirmed the partition, or null if none has. */
    public @Nullable Confirmation latest(Strength strength, int partition) {
        return track(strength).confirmed.get(partition);
    }

    /** A round has named the partition's last change. From now on, a copy must reach that to cover a fence so far. */
    synchronized void raise(int partition, Stamp floor) {
        floors[partition] = new Confirmation(timers.nanos(), floor);
        for (Track track : List.of(keys, values)) {
            track.confirmed.set(partition, raised(track.answered[partition], floors[partition]));
        }
    }

    /** Null if no stamp covers both, as after a repair. Only a later fence then confirms the partition. */
    private static @Nullable Confirmation raised(@Nullable Confirmation answer, @Nullable Confirmation floor) {
        if (answer == null
                || floor == null
                || answer.askedAt() - floor.askedAt() > 0
                || answer.stamp().covers(floor.stamp())) {
            return answer;
        }
        return floor.stamp().covers(answer.stamp()) ? new Confirmation(answer.askedAt(), floor.stamp()) : null;
    }

    /** The epoch of the daemon that was last heard or asked, or zero. */
    public synchronized long epoch() {
        return lastEpoch;
    }

    private Track track(Strength strength) {
        return strength == Strength.KEYS ? keys : values;
    }

    private Ask nextAsk(Track track) {
        if (keys.unsent == null && values.unsent == null) {
            pacer.enqueue(this::send);
        }
        if (track.unsent == null) {
            track.unsent = new Ask();
            track.lastAskedAt = timers.nanos();
        }
        epochToAsk = lastEpoch;
        return track.unsent;
    }

    private CompletableFuture<List<Stamp>> answerTo(Track track, Ask ask, Duration limit) {
        if (track.silent) {
            return CompletableFuture.completedFuture(Stamp.NONE_AT_ALL);
        }
        if (limit.compareTo(longestWait) >= 0) {
            return ask.stamps;
        }
        return ask.limited.computeIfAbsent(Comparators.max(limit, leastWait), wait -> {
            CompletableFuture<List<Stamp>> stamps = ask.stamps.copy();
            timers.unlessDone(stamps, timers.nanos() + wait.toNanos(), () -> giveUp(track, stamps));
            return stamps;
        });
    }

    private void send() {
        List<Message> messages = new ArrayList<>(2);
        synchronized (this) {
            long now = timers.nanos();
            boolean takesShortAnswer = answers.takesShortAnswer(now);
            for (Track track : List.of(keys, values)) {
                Ask ask = track.unsent;
                if (ask != null) {
                    long nonce = nonces.getAsLong();
                    ask.sentAt = now;
                    track.unsent = null;
                    track.sent.values().removeIf(old -> old.stamps.isDone() && isOverdue(old, now));
                    track.sent.put(nonce, ask);
                    timers.after(Duration.ofNanos(nanosLeft(track, ask)), () -> giveUpIfDue(track, ask));
                    messages.add(new Message.Ask(
                            nonce, epochToAsk, track.strength == Strength.VALUES, takesShortAnswer, ask.waiting));
                }
            }
        }
        // Outside the lock, since an answer can arrive on this thread, and runs its callers' next steps.
        messages.forEach(message -> redis.publish(filter.asks(), message));
    }

    private void giveUpIfDue(Track track, Ask ask) {
        if (ask.stamps.isDone()) {
            return;
        }
        long left = nanosLeft(track, ask);
        if (left > 0) {
            timers.after(Duration.ofNanos(left), () -> giveUpIfDue(track, ask));
        } else {
            fallSilent(track);
            giveUp(track, ask.stamps);
        }
    }

    private synchronized long nanosLeft(Track track, Ask ask) {
        long now = timers.nanos();
        return Math.min(longestWait.toNanos() - (now - ask.sentAt), track.timeout.nanos() - silence(ask, now));
    }

    private boolean isOverdue(Ask ask, long now) {
        return now - ask.sentAt >= longestWait.toNanos();
    }

    /** How long this request has had no sign of life from the daemon. */
    private long silence(Ask ask, long now) {
        return Math.min(now - ask.sentAt, now - busyAt);
    }

    private synchronized void fallSilent(Track track) {
        long failingSince = noteFailure(track);
        if (track.silent && !track.warned && timers.nanos() - failingSince > WARN_AFTER_NANOS) {
            track.warned = true;
            LOG.warn(
                    "No daemon answers for filter '{}' in time. {}",
                    filter.filter(),
                    track.strength == Strength.KEYS
                            ? "Keys that it denies are loaded or refused."
                            : "Fresh reads load, and other values are loaded again every maxStaleness.");
        }
        track.silent = true;
    }

    private long noteFailure(Track track) {
        long since = requireNonNullElse(track.failingSince, timers.nanos());
        track.failingSince = since;
        return since;
    }

    /** The daemon is told of a fence for keys, since it cannot see that its answers come too late to reject keys. */
    private void giveUp(Track track, CompletableFuture<List<Stamp>> stamps) {
        if (track.strength == Strength.KEYS && isReportDue()) {
            redis.publish(filter.asks(), new Message.GaveUp(epoch()));
        }
        stamps.complete(Stamp.NONE_AT_ALL);
    }

    private synchronized boolean isReportDue() {
        boolean isDue = timers.nanos() - reportedAt >= REPORT_INTERVAL_NANOS;
        reportedAt = isDue ? timers.nanos() : reportedAt;
        return isDue;
    }

    /** The feed has shown a daemon to be alive, which can now be asked although no call has read from Redis yet. */
    synchronized void onDaemonHeard(long epoch) {
        lastEpoch = epoch;
        for (Track track : List.of(keys, values)) {
            Ask last = Iterables.getLast(track.sent.values(), null);
            // Only an answer ends the silence. Unless we ask, calls would be refused though the daemon is back.
            // A request may also have been lost with a connection, and a long fenceWait would not notice.
            boolean mustAsk = (last == null || last.stamps.isDone()) ? track.silent : isLost(last);
            if (mustAsk) {
                nextAsk(track);
            }
        }
    }

    private boolean isLost(Ask ask) {
        return silence(ask, timers.nanos()) > LOST_AFTER_NANOS;
    }

    synchronized void onBusy(long epoch) {
        if (Stamp.sameLeader(epoch, lastEpoch)) {
            long now = timers.nanos();
            for (Track track : List.of(keys, values)) {
                track.sent.values().stream()
                        .findFirst()
                        .ifPresent(oldest -> track.timeout.learn(silence(oldest, now), now));
            }
            busyAt = now;
        }
    }

    void onShortAnswer(ShortAnswer answer) {
        Optional<Message.Answer> whole;
        synchronized (this) {
            whole = answers.expand(answer, timers.nanos());
            for (Track track : List.of(keys, values)) {
                if (whole.isEmpty() && !Collections.disjoint(track.sent.keySet(), answer.nonces())) {
                    // The daemon lives, so the wait starts again. The answer to the next request serves this one too.
                    busyAt = timers.nanos();
                    nextAsk(track);
                }
            }
        }
        whole.ifPresent(this::onAnswer);
    }

    void onAnswer(Message.Answer answer) {
        List<Ask> served = new ArrayList<>();
        synchronized (this) {
            answers.hear(answer);
            for (Long nonce : answer.nonces()) {
                takeAnswered(keys, nonce, answer.stamps(), served);
                takeAnswered(values, nonce, answer.stamps(), served);
            }
        }
        if (!served.isEmpty()) {
            pacer.onAnswer();
        }
        served.forEach(ask -> ask.stamps.complete(answer.stamps()));
    }

    /** If the nonce is one of this track's, moves its request and all earlier ones to {@code served}. */
    private void takeAnswered(Track track, Long nonce, List<Stamp> stamps, List<Ask> served) {
        Ask ask = track.sent.get(nonce);
        if (ask == null) {
            return;
        }
        for (Iterator<Ask> oldest = track.sent.values().iterator(); track.sent.containsKey(nonce); oldest.remove()) {
            served.add(oldest.next());
        }
        for (int partition = 0; partition < stamps.size(); partition++) {
            if (!stamps.get(partition).equals(Stamp.NONE)) {
                track.answered[partition] = new Confirmation(ask.sentAt, stamps.get(partition));
                track.confirmed.set(partition, raised(track.answered[partition], floors[partition]));
            }
        }
        long now = timers.nanos();
        track.timeout.learn(silence(ask, now), now);
        if (silence(ask, now) < track.timeout.nanos() && !isOverdue(ask, now)) {
            if (track.warned) {
                LOG.info("The daemon answers for filter '{}' again.", filter.filter());
            }
            track.silent = false;
            track.warned = false;
        }
        if (track.silent || stamps.contains(Stamp.NONE)) {
            noteFailure(track);
        } else {
            track.failingSince = null;
        }
    }
}
