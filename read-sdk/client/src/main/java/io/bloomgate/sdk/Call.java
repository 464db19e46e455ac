package io.bloomgate.sdk;

import io.bloomgate.format.Mode;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.ReadPath.Doubt;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One {@code get} that the near cache could not answer. On a filter it says "absent" on two grounds only:
 *
 * <ol>
 *   <li>a load that began after this call did found no row;
 *   <li>its {@link Gate} has confirmed it.
 * </ol>
 *
 * <p>Its steps run one after another, on whichever thread completes the last.
 */
final class Call {
    private static final Duration SPOT_CHECK_WAIT = Duration.ofSeconds(1);

    private final ReadPath path;
    private final Timers timers;

    private final Gate gate;
    private final Load load;
    private final long deadline;
    private final String unreadableLabel;
    private final long loadsBefore;
    private final CompletableFuture<Optional<Value>> result = new CompletableFuture<>();
    private boolean wasDenied;
    private boolean wouldBeRejected;
    private volatile boolean confirmedAbsent;

    Call(ReadPath path, Gate gate, Load load, long deadline, String unreadableLabel) {
        this.path = path;
        this.timers = path.context.timers;

        this.gate = gate;
        this.load = load;
        this.deadline = deadline;
        this.unreadableLabel = unreadableLabel;
        this.loadsBefore = path.context.loadsBegun.get();
    }

    CompletableFuture<Optional<Value>> start() {
        look();
        if (!result.isDone()) {
            Timers.Timer timer = timers.after(timeLeft(), () -> fail(new DeadlineException(path.settings)));
            result.whenComplete((value, failure) -> timer.cancel());
        }
        return result;
    }

    private Duration timeLeft() {
        return Duration.ofNanos(Math.max(0, deadline - timers.nanos()));
    }

    private void look() {
        if (result.isDone()) {
            return;
        }
        gate.look(unreadableLabel).whenComplete((verdict, failure) -> {
            if (failure != null) {
                fail(failure);
            } else if (verdict instanceof Gate.Found found) {
                path.stats.record(Event.REDIS_HIT);
                // First, because completing runs the caller's code, which may read the key again.
                path.refreshIfDue(gate.slot(), load, found.value());
                result.complete(Optional.of(found.value()));
            } else if (verdict instanceof Gate.Absent absent) {
                onAbsent(absent);
            } else if (verdict instanceof Gate.Unconfirmed unconfirmed) {
                onUnconfirmed(unconfirmed);
            } else {
                fly(Doubt.NONE);
            }
        });
    }

    private void onAbsent(Gate.Absent absent) {
        wasDenied = absent.denied();
        if (absent.mode() == Mode.SHADOW) {
            if (absent.denied() && !wouldBeRejected) {
                wouldBeRejected = true;
                path.stats.record(Event.SHADOW_REJECTION);
            }
            fly(Doubt.NOT_ENFORCED);
        } else if (absent.denied() && path.context.cap.allowsSpotCheck()) {
            spotCheck();
        } else {
            path.stats.record(Event.REJECTION);
            result.complete(Optional.empty());
        }
    }

    private void onUnconfirmed(Gate.Unconfirmed unconfirmed) {
        if (unconfirmed.mode() != Mode.ENFORCE) {
            fly(Doubt.NOT_ENFORCED);
            return;
        }
        wasDenied = unconfirmed.denied();
        path.stats.record(Event.UNCONFIRMED);
        fly(Doubt.UNCONFIRMED);
    }

    /** Looks for writes that bypassed the binlog. If the load is slow or fails, the confirmed answer stands. */
    private void spotCheck() {
        confirmedAbsent = true;
        path.stats.record(Event.SPOT_CHECK);
        fly(Doubt.SPOT_CHECK);
        if (path.settings.toleratedLag().isZero()) {
            Duration half = timeLeft().dividedBy(2);
            timers.after(
                    half.compareTo(SPOT_CHECK_WAIT) < 0 ? half : SPOT_CHECK_WAIT,
                    () -> result.complete(Optional.empty()));
        } else {
            result.complete(Optional.empty());
        }
    }

    private void fly(Doubt doubt) {
        if (result.isDone()) {
            return;
        }
        path.fly(gate.slot(), load, doubt, unreadableLabel).whenComplete((outcome, failure) -> {
            if (failure != null) {
                fail(failure);
            } else if (outcome instanceof Flight.Cached cached
                    && !cached.value().label().equals(unreadableLabel)) {
                path.stats.record(Event.REDIS_HIT);
                result.complete(Optional.of(cached.value()));
            } else if (outcome instanceof Flight.Loaded loaded && mayBelieve(loaded)) {
                if (loaded.row().isPresent()) {
                    reportIfDenied();
                }
                result.complete(loaded.row());
            } else {
                look();
            }
        });
    }

    /** A load that was under way when this call began may have missed an insert, or the change that evicted its key. */
    private boolean mayBelieve(Flight.Loaded loaded) {
        return loaded.number() > loadsBefore || (loaded.row().isPresent() && !loaded.outdated());
    }

    private void reportIfDenied() {
        if (wouldBeRejected) {
            path.auditShadowRejection(gate.slot().key());
        } else if (wasDenied) {
            path.reportDrift(gate.slot().key());
        }
    }

    private void fail(Throwable failure) {
        if (confirmedAbsent) {
            result.complete(Optional.empty());
        } else {
            result.completeExceptionally(failure);
        }
    }
}
