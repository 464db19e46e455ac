package io.bloomgate.sdk;

import com.google.common.collect.Comparators;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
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
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reader's side of the fence, for one filter.
 *
 * <p>The daemon reads the binlog's end after it has received an ask, and answers with the stamps at which Redis holds
 * all up to there. So a call may share only an ask that is not yet sent: the answer to an earlier one can predate a row
 * that was committed before the call. The answer to a later ask serves every earlier one.
 *
 * <p>An ask is given up when the daemon has been silent for longer than {@link Patience} allows. A daemon that is only
 * slow says that it is busy, and is waited for up to {@link #LONGEST_WAIT}.
 */
final class Fence {
    /** A filter has one fence of each kind, so that a slow look-up of what a cascade evicts delays no rejection. */
    enum Kind {
        /** Confirms that Redis has every new key. */
        KEYS,
        /** Confirms that it has every eviction too. */
        VALUES
    }

    /** At this stamp, a partition has all that was committed before {@code askedAt}. */
    record Proof(long askedAt, Stamp stamp) {}

    private static final Logger LOG = LoggerFactory.getLogger(Fence.class);
    /** A little more than the daemon's, so that it has a turn to spare for a lone reader. */
    private static final long SPACING_NANOS = TimeUnit.MICROSECONDS.toNanos(5100);

    private static final long WARN_AFTER_NANOS = Duration.ofSeconds(1).toNanos();

    private static final long REPORT_INTERVAL_NANOS = Duration.ofMillis(250).toNanos();
    private static final long LONG_AGO_NANOS = Long.MAX_VALUE / 2;
    static final Duration LONGEST_WAIT = Duration.ofSeconds(3);

    private final Kind kind;
    private final Layout filter;
    private final RedisPort redis;
    private final Timers timers;
    private final LongSupplier nonces;
    private final Duration leastWait;
    private final Duration longestWait;

    @GuardedBy("this")
    private final Patience patience;

    @GuardedBy("this")
    private final HeardAnswers heard;

    /** By nonce, the oldest first. One that was given up stays a while, so that its answer's delay is measured. */
    @GuardedBy("this")
    private final Map<Long, Sent> sent = new LinkedHashMap<>();

    /** When the daemon last said that it was busy. */
    @GuardedBy("this")
    private long busyAt;

    @GuardedBy("this")
    private long reportedAt;

    @GuardedBy("this")
    private @Nullable Ask unsent;

    /** Names the daemon that the unsent ask will go to. */
    @GuardedBy("this")
    private long unsentEpoch;

    @GuardedBy("this")
    private long lastSentAt;

    /** For each partition, from the latest answer that vouched for it. */
    private final AtomicReferenceArray<@Nullable Proof> proofs = new AtomicReferenceArray<>(Layout.PARTITIONS);

    private volatile long lastJoinedAt;
    private volatile @Nullable Long failingSince;

    @GuardedBy("this")
    private long lastEpoch;

    @GuardedBy("this")
    private @Nullable Duration refreshInterval;

    @GuardedBy("this")
    private boolean silent;

    @GuardedBy("this")
    private long silentSince;

    @GuardedBy("this")
    private boolean warned;

    /** @param limited the same stamps, for calls that wait no longer than a given time */
    private record Ask(
            long nonce, CompletableFuture<List<Stamp>> stamps, Map<Duration, CompletableFuture<List<Stamp>>> limited) {}

    private record Sent(Ask ask, long at) {}

    Fence(Kind kind, Layout filter, RedisPort redis, Timers timers, LongSupplier nonces, Duration leastWait) {
        this.kind = kind;
        this.filter = filter;
        this.redis = redis;
        this.timers = timers;
        this.nonces = nonces;
        this.leastWait = leastWait;
        this.longestWait = Comparators.max(leastWait, LONGEST_WAIT);
        this.patience = new Patience(leastWait, timers.nanos());
        this.heard = new HeardAnswers(timers.nanos());
        this.busyAt = timers.nanos();
        this.reportedAt = timers.nanos() - REPORT_INTERVAL_NANOS;
        this.lastSentAt = timers.nanos() - SPACING_NANOS;
        this.lastJoinedAt = timers.nanos() - LONG_AGO_NANOS;
    }

    /**
     * The stamps of a fence asked for from now on. Never fails: without an answer, all stamps are {@link Stamp#NONE}.
     *
     * @param epoch that the caller read, which names the daemon to ask
     * @param limit how long the caller can wait, if that is more than the least wait
     */
    synchronized CompletableFuture<List<Stamp>> stamps(long epoch, Duration limit) {
        // While the daemon is silent the asks go on, to notice its return, but nobody waits for them.
        lastEpoch = epoch;
        return answerTo(join(epoch), limit);
    }

    /** Like {@link #stamps}, but an ask that has been sent since that time will do, if it still awaits its answer. */
    synchronized CompletableFuture<List<Stamp>> stampsSince(long time, long epoch, Duration limit) {
        for (Sent earlier : sent.values()) {
            if (earlier.at() - time >= 0 && !earlier.ask().stamps().isDone()) {
                return answerTo(earlier.ask(), limit);
            }
        }
        return stamps(epoch, limit);
    }

    @GuardedBy("this")
    private CompletableFuture<List<Stamp>> answerTo(Ask ask, Duration limit) {
        if (silent) {
            return CompletableFuture.completedFuture(Stamp.NONE_AT_ALL);
        }
        return limit.compareTo(longestWait) >= 0
                ? ask.stamps()
                : ask.limited().computeIfAbsent(Comparators.max(limit, leastWait), wait -> within(wait, ask));
    }

    private CompletableFuture<List<Stamp>> within(Duration wait, Ask ask) {
        CompletableFuture<List<Stamp>> stamps = ask.stamps().copy();
        Timers.Timer timer = timers.after(wait, () -> {
            reportGivingUp();
            stamps.complete(Stamp.NONE_AT_ALL);
        });
        stamps.thenRun(timer::cancel);
        return stamps;
    }

    @Nullable
    Proof proof(int partition) {
        return proofs.get(partition);
    }

    /** Whether, for more than a moment, each ask has been given up or answered for only some partitions. */
    boolean keepsFailing(long now) {
        Long since = failingSince;
        return since != null && now - since > LONGEST_WAIT.toNanos();
    }

    @GuardedBy("this")
    private void noteFailing(boolean fails) {
        if (!fails) {
            failingSince = null;
        } else if (failingSince == null) {
            failingSince = timers.nanos();
        }
    }

    /** The partition's stamp in a fence that is recent enough, or {@link Stamp#NONE}. */
    Stamp recent(int partition, Demand demand) {
        Proof last = proofs.get(partition);
        return last != null && demand.isMetAt(last.askedAt()) ? last.stamp() : Stamp.NONE;
    }

    /** Asks, with nobody waiting, unless it has asked within that time. */
    void renew(long epoch, long now, long intervalNanos) {
        if (now - lastJoinedAt >= intervalNanos && epoch != 0) {
            synchronized (this) {
                lastEpoch = epoch;
                join(epoch);
            }
        }
    }

    /** The feed names the daemon, so that it can be asked before any call has read from Redis. */
    synchronized void heardOf(long epoch) {
        lastEpoch = epoch;
        if (silent
                && sent.values().stream().allMatch(each -> each.ask().stamps().isDone())) {
            // Only an answer ends the silence. Without this ask, the next call would be refused although the daemon is
            // back.
            join(epoch);
        }
    }

    /** Names the daemon that was last heard of or asked. */
    synchronized long epoch() {
        return lastEpoch;
    }

    /** From now on, asks often enough that a call which tolerates this lag finds an answer waiting. */
    synchronized void keepRecent(Duration lag) {
        Duration third = lag.dividedBy(3).plusNanos(SPACING_NANOS / 2);
        if (refreshInterval == null || third.compareTo(refreshInterval) < 0) {
            refreshInterval = third;
            refresh(third);
        }
    }

    private synchronized void refresh(Duration interval) {
        if (!interval.equals(refreshInterval)) {
            return;
        }
        if (lastEpoch != 0) {
            join(lastEpoch);
        }
        timers.after(interval, () -> refresh(interval));
    }

    @GuardedBy("this")
    private Ask join(long epoch) {
        if (unsent == null) {
            Ask ask = new Ask(nonces.getAsLong(), new CompletableFuture<>(), new HashMap<>(2));
            long untilSpaced = lastSentAt + SPACING_NANOS - timers.nanos();
            timers.after(Duration.ofNanos(Math.max(0, untilSpaced)), () -> send(ask));
            unsent = ask;
            lastJoinedAt = timers.nanos();
        }
        unsentEpoch = epoch;
        return unsent;
    }

    private void send(Ask ask) {
        long epoch;
        Sent own;
        boolean takesShortAnswer;
        synchronized (this) {
            takesShortAnswer = heard.takesShortAnswer(timers.nanos());
            unsent = null;
            epoch = unsentEpoch;
            lastSentAt = timers.nanos();
            own = new Sent(ask, lastSentAt);
            forgetGivenUp();
            sent.put(ask.nonce(), own);
        }
        giveUpIfDue(own);
        redis.publish(filter.asks(), new Message.Ask(ask.nonce(), epoch, kind == Kind.VALUES, takesShortAnswer));
    }

    @GuardedBy("this")
    private void forgetGivenUp() {
        for (Iterator<Sent> oldestFirst = sent.values().iterator(); oldestFirst.hasNext(); ) {
            Sent oldest = oldestFirst.next();
            if (!oldest.ask().stamps().isDone() || lastSentAt - oldest.at() <= longestWait.toNanos()) {
                return;
            }
            oldestFirst.remove();
        }
    }

    private void giveUpIfDue(Sent own) {
        if (own.ask().stamps().isDone()) {
            return;
        }
        long left = nanosLeft(own);
        if (left > 0) {
            timers.after(Duration.ofNanos(left), () -> giveUpIfDue(own));
        } else {
            fallSilent(own.at());
            reportGivingUp();
            own.ask().stamps().complete(Stamp.NONE_AT_ALL);
        }
    }

    private synchronized long nanosLeft(Sent own) {
        long now = timers.nanos();
        return Math.min(longestWait.toNanos() - (now - own.at()), patience.nanos() - silenceSince(own, now));
    }

    @GuardedBy("this")
    private long silenceSince(Sent own, long now) {
        return Math.min(now - own.at(), now - busyAt);
    }

    private synchronized void fallSilent(long askedAt) {
        noteFailing(true);
        if (!silent) {
            silent = true;
            silentSince = askedAt;
        } else if (!warned && askedAt - silentSince > WARN_AFTER_NANOS) {
            warned = true;
            LOG.warn(
                    "No daemon answers for filter '{}' in time. {}",
                    filter.filter(),
                    kind == Kind.KEYS
                            ? "Keys that it denies are loaded or refused."
                            : "Fresh reads load, and other values are loaded again every maxStaleness.");
        }
    }

    /** A daemon cannot see for itself that its answers come too late to shield the database. */
    private void reportGivingUp() {
        long epoch;
        synchronized (this) {
            if (kind == Kind.VALUES || timers.nanos() - reportedAt < REPORT_INTERVAL_NANOS) {
                return;
            }
            reportedAt = timers.nanos();
            epoch = lastEpoch;
        }
        redis.publish(filter.asks(), new Message.GaveUp(epoch));
    }

    synchronized void onBusy(long epoch) {
        if (Stamp.sameTerm(epoch, lastEpoch)) {
            long now = timers.nanos();
            sent.values().stream().findFirst().ifPresent(oldest -> patience.learn(silenceSince(oldest, now), now));
            busyAt = now;
        }
    }

    void onShortAnswer(ShortAnswer answer) {
        Optional<Message.Answer> whole;
        synchronized (this) {
            whole = heard.expand(answer, timers.nanos());
            if (whole.isEmpty() && !Collections.disjoint(sent.keySet(), answer.nonces())) {
                // The daemon lives, so the wait begins anew. The answer to a later ask serves this one too.
                busyAt = timers.nanos();
                join(lastEpoch);
            }
        }
        whole.ifPresent(this::onAnswer);
    }

    void onAnswer(Message.Answer answer) {
        synchronized (this) {
            heard.hear(answer);
        }
        for (long nonce : answer.nonces()) {
            answered(nonce, answer.stamps()).forEach(ask -> ask.stamps().complete(answer.stamps()));
        }
    }

    /** That ask and all before it; none if it was another process's. */
    private synchronized List<Ask> answered(long nonce, List<Stamp> stamps) {
        Sent own = sent.get(nonce);
        if (own == null) {
            return List.of();
        }
        List<Ask> served = new ArrayList<>();
        for (Iterator<Sent> oldestFirst = sent.values().iterator(); sent.containsKey(nonce); oldestFirst.remove()) {
            served.add(oldestFirst.next().ask());
        }

        long now = timers.nanos();
        long silence = silenceSince(own, now);
        patience.learn(silence, now);
        for (int partition = 0; partition < stamps.size(); partition++) {
            if (!stamps.get(partition).equals(Stamp.NONE)) {
                proofs.set(partition, new Proof(own.at(), stamps.get(partition)));
            }
        }
        if (silence < patience.nanos() && now - own.at() < longestWait.toNanos()) {
            if (warned) {
                LOG.info("The daemon answers for filter '{}' again.", filter.filter());
            }
            silent = false;
            warned = false;
        }
        noteFailing(silent || stamps.contains(Stamp.NONE));
        return served;
    }
}
