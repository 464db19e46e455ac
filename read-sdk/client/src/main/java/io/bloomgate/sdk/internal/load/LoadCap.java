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

/** Limits the loads of a process, and gives each kind that must not crowd the others out only a share. */
public final class LoadCap {
    static final int MAX_WAITING = 4096;
    private static final int DENIED_SHARE_DIVISOR = 8;
    private static final int RELOAD_SHARE_DIVISOR = 4;

    /** In the order in which they are served. The first two are narrow, so that starves nobody. */
    private static final ImmutableList<Kind> COUNTED =
            ImmutableList.of(Kind.DENIED, Kind.RELOAD, Kind.ORDINARY, Kind.REPLICA);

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

    /** A place in line for one load. {@code onGranted} runs when it may begin, and {@link Permit#end} must follow. */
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

    /** Each kind of load has a line of its own. */
    public enum Kind {
        ORDINARY,
        /** Of a key that the filter denies. */
        DENIED,
        /** Of a value that is too old, and can still be given. */
        RELOAD,
        /** It leaves room for loads from the primary, should a replica hang. */
        REPLICA,
        /** Of a key of a batch, which has one place for all its keys. The turn comes at once, and does not count. */
        FREE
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

    /** One load's claim on the cap. */
    public final class Permit {
        private final Runnable onGranted;

        @GuardedBy("LoadCap.this")
        private Kind kind = Kind.ORDINARY;

        @GuardedBy("LoadCap.this")
        private boolean bypassesCap;

        private Permit(Runnable onGranted) {
            this.onGranted = onGranted;
        }

        /** Gets in line, or returns false if the line is full. */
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
         * A running loader is blocked on this load, so it starts although the cap is full, which would otherwise
         * deadlock. It counts all the same, since it may outlast that loader.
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

        /** Leaves the line, or returns false if the turn has already come. */
        public boolean withdraw() {
            synchronized (LoadCap.this) {
                return lane(kind).waiting.remove(this);
            }
        }

        public void end() {
            List<Permit> next = new ArrayList<>();
            synchronized (LoadCap.this) {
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
            // Not on this stack: a line of loads that fail at once would overflow it.
            next.forEach(permit -> timers.after(Duration.ZERO, permit.onGranted));
        }
    }
}
