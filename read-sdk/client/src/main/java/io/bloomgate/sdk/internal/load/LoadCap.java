package io.bloomgate.sdk.internal.load;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.OverloadException;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Limits how many loads a process runs at once. It is a semaphore that never blocks, with a queue for each {@link Kind}
 * of load. Kinds that could crowd the others out get only a share of the permits.
 */
public final class LoadCap {
    static final int MAX_WAITING = 4096;
    private static final int DENIED_SHARE_DIVISOR = 8;
    private static final int RELOAD_SHARE_DIVISOR = 4;

    /** The order in which queues are served. The first two have small shares, so they starve no other. */
    private static final ImmutableList<Kind> COUNTED =
            ImmutableList.of(Kind.DENIED, Kind.RELOAD, Kind.ORDINARY, Kind.REPLICA);

    private static final ThreadLocal<Boolean> IS_STARTING = ThreadLocal.withInitial(() -> false);

    private final int limit;
    private final Timers timers;

    @GuardedBy("this")
    private final Map<Kind, Lane> lanes = new EnumMap<>(Kind.class);

    private final TokenBucket unconfirmedLoads;

    public LoadCap(int limit, int unconfirmedPerSecond, Timers timers) {
        this.limit = limit;
        this.timers = timers;
        lanes.put(Kind.ORDINARY, new Lane(limit, MAX_WAITING));
        lanes.put(Kind.DENIED, new Lane(Math.max(1, limit / DENIED_SHARE_DIVISOR), MAX_WAITING / DENIED_SHARE_DIVISOR));
        int quarter = limit / RELOAD_SHARE_DIVISOR;
        lanes.put(Kind.RELOAD, new Lane(Math.max(1, quarter), MAX_WAITING / RELOAD_SHARE_DIVISOR));
        lanes.put(Kind.REPLICA, new Lane(limit - quarter, MAX_WAITING));
        lanes.put(Kind.FREE, new Lane(0, 0));
        unconfirmedLoads = new TokenBucket(unconfirmedPerSecond, timers);
    }

    public static OverloadException tooManyWaiting() {
        return new OverloadException("Too many loads are waiting in this process.");
    }

    boolean allowsUnconfirmedLoad(boolean isLikelyRow) {
        return unconfirmedLoads.tryTake(isLikelyRow);
    }

    /** Makes a permit, not yet requested. Once {@code onGranted} has run, {@link Permit#end} must follow. */
    public Permit permit(Runnable onGranted) {
        return new Permit(onGranted);
    }

    @GuardedBy("this")
    private boolean hasRoom(Lane lane) {
        int running = 0;
        for (Kind kind : COUNTED) {
            running += lane(kind).running;
        }
        return lane.running < lane.limit && running < limit;
    }

    @GuardedBy("this")
    private Lane lane(Kind kind) {
        return requireNonNull(lanes.get(kind));
    }

    /** Each kind has its own queue, and its own share of the load limit. */
    public enum Kind {
        ORDINARY,
        /** A load of a key that is not in the filter gets an eighth. */
        DENIED,
        /** A reload of a value that can still be given gets a quarter. */
        RELOAD,
        /** Loads from replicas leave a quarter to the primary, should a replica hang. */
        REPLICA,
        /** A key of a batch is granted at once and not counted, since the batch has one permit for all its keys. */
        FREE;

        /** A batch keeps to a kind's share of loads only if all its keys are of that kind. */
        public static Kind commonTo(Set<Kind> kinds) {
            return kinds.size() == 1 ? kinds.iterator().next() : ORDINARY;
        }
    }

    private static final class Lane {
        final int limit;
        final int maxWaiting;
        final Set<Permit> waiting = new LinkedHashSet<>();
        int running;

        Lane(int limit, int maxWaiting) {
            this.limit = limit;
            this.maxWaiting = maxWaiting;
        }
    }

    /** One load's right to run. */
    public final class Permit {
        private final Runnable onGranted;

        @GuardedBy("LoadCap.this")
        private Kind kind = Kind.ORDINARY;

        @GuardedBy("LoadCap.this")
        private boolean bypassesCap;

        @GuardedBy("LoadCap.this")
        private boolean isWithdrawn;

        @GuardedBy("LoadCap.this")
        private Timers.Timer timeout = () -> {};

        private Permit(Runnable onGranted) {
            this.onGranted = onGranted;
        }

        /** Is granted at once or joins the queue. False if the queue is full. */
        public boolean request(Kind wanted) {
            synchronized (LoadCap.this) {
                kind = wanted;
                Lane lane = lane(kind);
                if (!bypassesCap && kind != Kind.FREE && !hasRoom(lane)) {
                    return lane.waiting.size() < lane.maxWaiting && lane.waiting.add(this);
                }
                lane.running++;
            }
            onGranted.run();
            return true;
        }

        /**
         * Grants the permit even at the load limit, since a running loader is blocked on this load and would deadlock.
         * The load still counts, because it may outlast that loader.
         */
        public void bypassCap() {
            boolean wasWaiting;
            synchronized (LoadCap.this) {
                bypassesCap = true;
                wasWaiting = lane(kind).waiting.remove(this);
                if (wasWaiting) {
                    lane(kind).running++;
                }
            }
            if (wasWaiting) {
                onGranted.run();
            }
        }

        /** Leaves the queue and runs {@code onLate}, unless the permit is granted within this time. */
        public void limitWait(Duration time, Runnable onLate) {
            synchronized (LoadCap.this) {
                if (lane(kind).waiting.contains(this)) {
                    timeout = timers.after(time, () -> {
                        if (withdraw()) {
                            onLate.run();
                        }
                    });
                }
            }
        }

        /** Leaves the queue. False if the permit has been granted already. */
        public boolean withdraw() {
            synchronized (LoadCap.this) {
                timeout.cancel();
                isWithdrawn |= lane(kind).waiting.remove(this);
                return isWithdrawn;
            }
        }

        public void end() {
            List<Permit> next = new ArrayList<>();
            synchronized (LoadCap.this) {
                timeout.cancel();
                lane(kind).running--;
                for (Kind served : COUNTED) {
                    Lane each = lane(served);
                    while (!each.waiting.isEmpty() && hasRoom(each)) {
                        Permit permit = each.waiting.iterator().next();
                        each.waiting.remove(permit);
                        each.running++;
                        next.add(permit);
                    }
                }
            }
            next.forEach(Permit::start);
        }

        /** A queue of loads that each end at once would overflow the stack, so the timer starts all but the first. */
        private void start() {
            if (IS_STARTING.get()) {
                timers.after(Duration.ZERO, onGranted);
                return;
            }
            IS_STARTING.set(true);
            try {
                onGranted.run();
            } finally {
                IS_STARTING.set(false);
            }
        }
    }
}
