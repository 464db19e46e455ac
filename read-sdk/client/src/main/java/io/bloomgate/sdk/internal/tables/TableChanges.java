package io.bloomgate.sdk.internal.tables;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Message;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * This process's copy of when each table last changed, on the leading daemon's clock.
 *
 * <p>It is fetched from Redis, and then follows the feed of the {@link Tables} filter. Times only go up, so steps and
 * fetches can be merged in any order. Like any copy it has a stamp, up to which it lacks no change, and needs a fence
 * to be believed. After a gap in the feed, and each second while that is silent, it is fetched again.
 */
public final class TableChanges {
    static final long DEFINITIONS = Tables.key(Tables.DEFINITIONS).first();

    private static final long NEVER = -1;
    private static final long LIFE_AFTER_STEP_NANOS = Duration.ofSeconds(3).toNanos();
    private static final long LIFE_AFTER_FETCH_NANOS = Duration.ofSeconds(1).toNanos();
    private static final int HEX_DIGITS_OF_HALF_A_KEY = 16;
    private static final int FIRST_CHANGE_IN_REPLY = 4;

    /** Twice what Redis keeps. Past it the copy starts over, since tables of ever new names would fill it. */
    private static final int MAX_KINDS = 4096;

    /** Whether an entry's tables have changed since its load began. */
    public enum Standing {
        UNCHANGED,
        /** Not since, but so shortly before that the load may not have seen it. */
        UNSETTLED,
        CHANGED
    }

    /** A time on the daemon's clock, with the local time at which this process learned of it. */
    private record Learned(long time, long at) {}

    /** One leader's changes. They are written under the lock of {@link TableChanges}, and read without. */
    private static final class Times {
        final long leader;
        final Map<Long, Long> byKind = new ConcurrentHashMap<>();
        volatile long ofAll = NEVER;
        volatile Learned latest;
        volatile Learned visible;

        Times(long leader, long now) {
            this.leader = leader;
            this.latest = new Learned(NEVER, now);
            this.visible = new Learned(0, now);
        }

        void merge(@Nullable Long kind, long time, long now) {
            if (kind == null) {
                ofAll = Math.max(ofAll, time);
            } else {
                byKind.merge(kind, time, Math::max);
            }
            latest = time > latest.time() ? new Learned(time, now) : latest;
        }

        long of(long kind) {
            return Math.max(ofAll, byKind.getOrDefault(kind, NEVER));
        }
    }

    /** The copy at one moment. Its times may be ahead of its stamp. */
    public static final class View {
        private final Times times;
        private final Stamp stamp;
        private final long version;
        private final long liveUntil;

        private View(Times times, Stamp stamp, long version, long liveUntil) {
            this.times = times;
            this.stamp = stamp;
            this.version = version;
            this.liveUntil = liveUntil;
        }

        public Stamp stamp() {
            return stamp;
        }

        /** False if it must be fetched before it is used. */
        public boolean isLive(long now) {
            return now - liveUntil < 0;
        }

        /** Another leader has another clock, so nothing is known of its entries. */
        public boolean sharesClockWith(Dependencies entry) {
            return entry.began().leader() == times.leader;
        }

        public Standing standingOf(Dependencies entry) {
            if (entry.wasUnchangedAt(version)) {
                return Standing.UNCHANGED;
            }
            long changed = entry.scope() == Scope.TABLES ? times.ofAll : times.latest.time();
            for (int nth = 0; nth < entry.changes().length(); nth++) {
                changed = Math.max(changed, times.of(entry.changes().get(nth)));
            }
            if (!sharesClockWith(entry)) {
                return Standing.CHANGED;
            }
            if (changed < entry.began().shown()) {
                entry.noteUnchangedAt(version);
                return Standing.UNCHANGED;
            }
            return changed <= entry.began().heard() ? Standing.UNSETTLED : Standing.CHANGED;
        }

        /** Whether this kind of change, and not a clearing of all, is one that has ended the entry. */
        boolean hasEnded(Dependencies entry, long kind) {
            return sharesClockWith(entry)
                    && times.byKind.getOrDefault(kind, NEVER) > entry.began().heard();
        }

        long lastRedefinition() {
            return times.of(DEFINITIONS);
        }
    }

    private final RedisPort redis;
    private final Timers timers;
    private final Feed feed;
    private volatile View view;
    private volatile boolean lastFetchFailed;

    /** The feed's steps from this stamp to {@link #heardTo} have all been merged. */
    @GuardedBy("this")
    private Stamp heardFrom = Stamp.NONE;

    @GuardedBy("this")
    private Stamp heardTo = Stamp.NONE;

    @GuardedBy("this")
    private @Nullable CompletableFuture<Void> fetch;

    public TableChanges(RedisPort redis, Timers timers, Feed feed) {
        this.redis = redis;
        this.timers = timers;
        this.feed = feed;
        this.view = new View(new Times(0, timers.nanos()), Stamp.NONE, 0, timers.nanos());
        feed.onSteps(this::onStep);
        feed.on(Message.Forget.class, resubscribed -> expire());
    }

    private synchronized void expire() {
        advance(view.stamp, timers.nanos());
    }

    public View view() {
        return view;
    }

    /** True if the copy may lack a redefinition of any age. Ask this before taking a {@link #view}. */
    boolean isCutOff() {
        return lastFetchFailed && !view.isLive(timers.nanos());
    }

    /** Places the beginning of a load on the daemon's clock. {@code began} is a local time that has passed. */
    Dependencies.Moment momentOf(long began, Route route) {
        Times times = view.times;
        Message.Settled report = feed.visibility().heardBefore(began);
        boolean isOfLeader = report != null && leaderOf(report.epoch()) == times.leader;
        if (route == Route.REPLICA) {
            long replicated = report != null && isOfLeader ? report.replicated() : 0;
            return new Dependencies.Moment(times.leader, replicated, replicated - 1);
        }
        long shown = Math.max(report != null && isOfLeader ? report.visible() : 0, knownBefore(times.visible, began));
        return new Dependencies.Moment(times.leader, shown, Math.max(shown - 1, knownBefore(times.latest, began)));
    }

    private static long knownBefore(Learned learned, long time) {
        return time - learned.at() >= 0 ? learned.time() : NEVER;
    }

    private static long leaderOf(long epoch) {
        return epoch >>> Integer.SIZE;
    }

    private void onStep(Step step) {
        if (!merge(step)) {
            fetch();
        }
    }

    /** False if the copy lacks earlier steps. */
    private synchronized boolean merge(Step step) {
        long now = timers.nanos();
        Times times = timesOf(step.stamp().epoch(), now);
        if (step.clears()) {
            times.merge(null, step.changedAt(), now);
        }
        step.evicted().forEach(kind -> times.merge(kind.first(), step.changedAt(), now));
        Stamp before = new Stamp(step.stamp().epoch(), step.from());
        heardFrom = heardTo.covers(before) ? heardFrom : before;
        heardTo = step.stamp();
        boolean isComplete = view.stamp.covers(heardFrom);
        advance(view.stamp, isComplete ? now + LIFE_AFTER_STEP_NANOS : now);
        return isComplete;
    }

    @GuardedBy("this")
    private Times timesOf(long epoch, long now) {
        if (view.times.leader != leaderOf(epoch) || view.times.byKind.size() > MAX_KINDS) {
            view = new View(new Times(leaderOf(epoch), now), Stamp.NONE, view.version + 1, now);
            heardFrom = Stamp.NONE;
            heardTo = Stamp.NONE;
        }
        return view.times;
    }

    /** The copy has all up to this stamp, and so all up to the last step if none is missing in between. */
    @GuardedBy("this")
    private void advance(Stamp complete, long liveUntil) {
        Stamp stamp = complete.covers(heardFrom) && heardTo.covers(complete) ? heardTo : complete;
        view = new View(view.times, stamp, view.version + 1, liveUntil);
    }

    /** Reads the changes from Redis, or shares a read that is under way. It never fails. */
    public CompletableFuture<Void> fetch() {
        CompletableFuture<Void> own = new CompletableFuture<>();
        synchronized (this) {
            if (fetch != null) {
                return fetch;
            }
            fetch = own;
        }
        // Outside the lock, since a command can complete on the thread that sends it.
        redis.run(new ScriptCall(Script.CHANGES)
                        .key(feed.filter().state(Tables.PARTITION))
                        .key(feed.filter().unsettled(Tables.PARTITION)))
                .whenComplete((reply, failure) -> {
                    onFetched(failure == null ? reply : null);
                    own.complete(null);
                });
        return own;
    }

    private synchronized void onFetched(@Nullable Reply reply) {
        fetch = null;
        if (reply == null) {
            lastFetchFailed = true;
            return;
        }
        long now = timers.nanos();
        Stamp stamp = reply.outcome().equals("ok") ? Stamp.parse(reply.text(1), reply.text(2)) : Stamp.NONE;
        Times times = timesOf(stamp.epoch(), now);
        for (int at = FIRST_CHANGE_IN_REPLY; at < reply.parts().size(); at += 2) {
            String key = reply.text(at);
            Long kind = key.equals("*") ? null : Long.parseUnsignedLong(key, 0, HEX_DIGITS_OF_HALF_A_KEY, 16);
            times.merge(kind, (long) Double.parseDouble(reply.text(at + 1)), now);
        }
        long visible = stamp.equals(Stamp.NONE) ? 0 : Long.parseLong(reply.text(3));
        times.visible = visible > times.visible.time() ? new Learned(visible, now) : times.visible;
        advance(
                view.stamp.covers(stamp) ? view.stamp : stamp,
                Timers.later(view.liveUntil, now + LIFE_AFTER_FETCH_NANOS));
        lastFetchFailed = false;
    }
}
