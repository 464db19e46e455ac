package io.bloomgate.sdk.internal.announce;

import static java.util.Objects.requireNonNullElseGet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This process's exchange with the marks in Redis. One script reads the mark, raises it for writers, and renews the
 * {@link ReadLease}. One is under way at a time, and all who need another share the next.
 *
 * <p>A failover can lose marks and leases, and for a moment leaves processes on different servers. So after any
 * <em>break</em> (a failed script, a new subscription, a long pause) this process believes no mark for the length of a
 * lease, in which the others move too. It then raises the mark, which stands in for any that were lost. Processes come
 * back from a long outage further apart, so after one it believes no mark for longer.
 */
public final class Marks {
    private static final Duration RENEWAL_INTERVAL = Duration.ofMillis(150);
    private static final long LEASE_NANOS = ReadLease.LENGTH.toNanos();
    private static final long LONG_PAUSE_NANOS = 2 * LEASE_NANOS;

    /** How much later than this process another may find Redis again: a command and a look for the primary time out. */
    private static final long RECOVERY_SPREAD_NANOS = Duration.ofSeconds(3).toNanos();

    /**
     * A mark that has been written.
     *
     * @param leasesEnd when all leases from before it have lapsed
     */
    record Written(long mark, long leasesEnd) {}

    /** One run of the script. */
    private static final class Exchange {
        final CompletableFuture<Written> written = new CompletableFuture<>();
        boolean announces;
        int writers;
        long sentAt;
        long breaksBefore;
    }

    private final RedisPort redis;
    private final Timers timers;
    private final String prefix;
    private final long reader;
    private final ReadLease lease;
    private final Consumer<Round> filters;

    @GuardedBy("this")
    private @Nullable Exchange next;

    @GuardedBy("this")
    private boolean isUnderWay;

    @GuardedBy("this")
    private boolean isRenewing;

    @GuardedBy("this")
    private boolean isReading;

    @GuardedBy("this")
    private boolean hasAnnounced;

    /** The id in the marks' key. Null until Redis has answered for the first time. */
    @GuardedBy("this")
    private @Nullable Long marksId;

    /** The last round with another id. It may have overtaken the reply that brings that id. */
    @GuardedBy("this")
    private @Nullable Round unmatched;

    @GuardedBy("this")
    private long confirmedMark;

    /** Whether Redis may list this process as the holder of a lease. */
    @GuardedBy("this")
    private boolean mayBeListed;

    @GuardedBy("this")
    private long lastAnsweredAt;

    @GuardedBy("this")
    private @Nullable Long failingSince;

    @GuardedBy("this")
    private long breaks;

    @GuardedBy("this")
    private long breakEnds;

    /** After a long outage, writers neither wait nor leave a mark until they have found Redis again. */
    @GuardedBy("this")
    private long writersAreBackAt;

    /** False from a break until the mark has been raised after its end. A process begins with one that has ended. */
    @GuardedBy("this")
    private boolean believesMarks;

    /** @param filters is told of each round before this process confirms it */
    public Marks(RedisPort redis, Timers timers, String prefix, long reader, Consumer<Round> filters) {
        this.redis = redis;
        this.timers = timers;
        this.prefix = prefix;
        this.reader = reader;
        this.filters = filters;
        this.lease = new ReadLease(timers.nanos());
        this.breakEnds = timers.nanos();
        this.writersAreBackAt = breakEnds;
    }

    public ReadLease lease() {
        return lease;
    }

    /** From now on this process holds a lease whenever it can. */
    public void beginReading() {
        synchronized (this) {
            isReading = true;
        }
        exchange(false, 0);
    }

    /** What a read that has begun must show. With no lease it asks Redis. It never fails. */
    public CompletableFuture<Announced> announced() {
        long now = timers.nanos();
        Announced held = lease.ifHeld(now);
        if (held != null || isInBreak(now)) {
            return CompletableFuture.completedFuture(
                    held != null ? held : lease.highest().orAnyUpTo(now));
        }
        return exchange(false, 0)
                .handle((written, failure) ->
                        believesMarks() ? lease.highest() : lease.highest().orAnyUpTo(now));
    }

    private synchronized boolean isInBreak(long now) {
        return failingSince != null || now - Timers.later(breakEnds, writersAreBackAt) < 0;
    }

    private synchronized boolean believesMarks() {
        return believesMarks;
    }

    /** Raises the mark, for so many writers that wait. If that fails, it is raised when Redis answers again. */
    CompletableFuture<Written> announce(int writers) {
        return exchange(true, writers);
    }

    /** True if Redis has failed for so long that, unless others still reach it, no lease is left. */
    synchronized boolean hasLongFailed() {
        return failingSince != null && timers.nanos() - failingSince > LEASE_NANOS;
    }

    /** When all processes have had time to move, if there was a break. */
    synchronized long breakEnds() {
        return breakEnds;
    }

    synchronized boolean isOwn(long id) {
        return marksId != null && marksId == id;
    }

    /** Gives the lease back, so that no writer waits for this process. */
    CompletableFuture<?> stopReading() {
        synchronized (this) {
            isReading = false;
            if (!mayBeListed || failingSince != null) {
                return CompletableFuture.completedFuture(null);
            }
        }
        return exchange(false, 0);
    }

    private CompletableFuture<Written> exchange(boolean announces, int writers) {
        Exchange shared;
        synchronized (this) {
            shared = requireNonNullElseGet(next, Exchange::new);
            shared.announces |= announces;
            shared.writers += writers;
            hasAnnounced |= announces;
            next = shared;
            if (!isRenewing) {
                isRenewing = true;
                timers.after(RENEWAL_INTERVAL, this::renew);
            }
        }
        sendNext();
        return shared.written;
    }

    private void renew() {
        timers.after(RENEWAL_INTERVAL, this::renew);
        exchange(false, 0);
    }

    private void sendNext() {
        Exchange sent;
        ScriptCall call;
        synchronized (this) {
            sent = next;
            if (sent == null || isUnderWay) {
                return;
            }
            next = null;
            isUnderWay = true;
            call = prepare(sent);
        }
        // Outside the lock, since a command can complete on the thread that sends it.
        redis.run(call).whenComplete((reply, failure) -> {
            if (failure == null) {
                onReply(sent, reply);
            } else {
                onFailure(sent, failure);
            }
            sendNext();
        });
    }

    @GuardedBy("this")
    private ScriptCall prepare(Exchange exchange) {
        long now = timers.nanos();
        if (believesMarks && now - lastAnsweredAt > LONG_PAUSE_NANOS) {
            onBreak();
        }
        exchange.sentAt = now;
        exchange.breaksBefore = breaks;
        boolean holds = lease.isWorthHolding(now) && isReading && believesMarks;
        // After a break the lease is left to lapse. Writers on the old server wait for that, and so move in time.
        boolean releases = !holds && mayBeListed && believesMarks;
        if (releases) {
            lease.giveUp(now);
        }
        mayBeListed = holds || (mayBeListed && !releases);
        // A reader that goes on may take another lease, which this confirmation must not stand for if it comes late.
        long confirmedByRelease = isReading ? lease.highest().mark() : Long.MAX_VALUE;
        return new ScriptCall(Script.MARK)
                .key(Layout.marks(prefix))
                .arg(reader ^ now)
                .arg(exchange.announces || !believesMarks)
                .arg(lease.highest().mark())
                .arg(hasAnnounced || lease.highest().areInUse())
                .arg(reader)
                .arg(holds ? "hold" : releases ? "release" : "")
                .arg(ReadLease.LENGTH.toMillis())
                .arg(Layout.announcements(prefix))
                .arg(new Message.Marked(exchange.writers).encode())
                .arg(new Message.Confirmed(reader, confirmedByRelease).encode());
    }

    private void onReply(Exchange sent, Reply reply) {
        long mark = Long.parseLong(reply.text(2));
        boolean areInUse = !reply.text(3).isEmpty();
        Written written;
        Round overtook;
        synchronized (this) {
            long now = timers.nanos();
            isUnderWay = false;
            failingSince = null;
            lastAnsweredAt = sent.sentAt;
            marksId = Long.parseLong(reply.text(1));
            if (sent.breaksBefore == breaks && !isInBreak(sent.sentAt)) {
                believesMarks = true;
                // The lease counts from before Redis began to count it.
                lease.onRenewal(mark, areInUse, sent.sentAt + (reply.text(5).isEmpty() ? 0 : LEASE_NANOS), now);
            } else {
                lease.see(mark, areInUse, now);
            }
            Duration leasesLeft = Duration.ofMillis(Long.parseLong(reply.text(4)));
            written = new Written(mark, now + leasesLeft.toNanos());
            overtook = unmatched;
            unmatched = null;
        }
        if (overtook != null && isOwn(overtook.marksId())) {
            onRound(overtook);
        }
        sent.written.complete(written);
    }

    /** Those who wait for the next script fail too, so that a Redis that hangs costs them one timeout and not two. */
    private void onFailure(Exchange sent, Throwable failure) {
        Exchange queued;
        synchronized (this) {
            isUnderWay = false;
            failingSince = failingSince == null ? Long.valueOf(timers.nanos()) : failingSince;
            if (hasLongFailed()) {
                writersAreBackAt = timers.nanos() + RECOVERY_SPREAD_NANOS;
            }
            onBreak();
            queued = next;
            next = null;
        }
        sent.written.completeExceptionally(failure);
        if (queued != null) {
            queued.written.completeExceptionally(failure);
        }
    }

    synchronized void onBreak() {
        long now = timers.nanos();
        breaks++;
        believesMarks = false;
        breakEnds = marksId == null ? breakEnds : now + LEASE_NANOS;
        lease.giveUp(now);
    }

    void onRound(Round round) {
        synchronized (this) {
            if (!isOwn(round.marksId())) {
                unmatched = round;
                return;
            }
        }
        filters.accept(round);
        lease.onRound(round.mark(), round.areInUse(), timers.nanos());
        boolean confirms;
        boolean takesLease;
        synchronized (this) {
            confirms = mayBeListed && round.mark() > confirmedMark;
            confirmedMark = confirms ? round.mark() : confirmedMark;
            takesLease = !mayBeListed && isReading && believesMarks && lease.isWorthHolding(timers.nanos());
        }
        if (confirms) {
            redis.publish(Layout.announcements(prefix), new Message.Confirmed(reader, round.mark()));
        } else if (takesLease) {
            exchange(false, 0);
        }
    }
}
