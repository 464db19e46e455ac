package io.bloomgate.sdk;

import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.ReadPath.Doubt;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One {@code get}, and the only place that decides on "absent". On a filter it does so on two grounds:
 *
 * <ol>
 *   <li>a load that began after this call did found no row;
 *   <li>Redis said so at a stamp that covers a fence asked for after this call began.
 * </ol>
 *
 * <p>Its steps run one after another, on whichever thread completes the last.
 */
final class Call {
    private static final Duration SPOT_CHECK_WAIT = Duration.ofSeconds(1);

    private final ReadPath path;
    private final Timers timers;
    private final Key key;
    private final Load load;
    private final long deadline;
    private final String unreadableLabel;
    private final long loadsBefore;
    private final CompletableFuture<Optional<Value>> result = new CompletableFuture<>();
    private Slot slot;
    private int rekeys;
    private @Nullable List<Stamp> fenced;
    private boolean wasDenied;
    private volatile boolean confirmedAbsent;

    Call(ReadPath path, Key key, Load load, long deadline, String unreadableLabel) {
        this.path = path;
        this.timers = path.context.timers;
        this.key = key;
        this.slot = path.entries.slot(key);
        this.load = load;
        this.deadline = deadline;
        this.unreadableLabel = unreadableLabel;
        this.loadsBefore = path.context.loadsBegun.get();
    }

    CompletableFuture<Optional<Value>> start() {
        Timers.Timer timer = timers.after(
                Duration.ofNanos(Math.max(0, deadline - timers.nanos())),
                () -> fail(new DeadlineException(path.settings)));
        result.whenComplete((value, failure) -> timer.cancel());
        read();
        return result;
    }

    private void read() {
        if (result.isDone()) {
            return;
        }
        path.entries.read(slot, unreadableLabel).whenComplete((reading, redisFailure) -> {
            if (reading instanceof Reading.Hit hit) {
                result.complete(Optional.of(hit.value()));
            } else if (reading instanceof Reading.Negative negative) {
                confirm(negative);
            } else if (reading instanceof Reading.Rekeyed && ++rekeys <= Entries.MAX_REKEYS) {
                slot = path.entries.slot(key);
                read();
            } else if (redisFailure != null && redisFailure.getCause() instanceof KeyTypeException misfit) {
                fail(misfit);
            } else {
                fly(Doubt.NONE);
            }
        });
    }

    private void confirm(Reading.Negative negative) {
        wasDenied = negative.denied();
        if (path.fence == null) {
            result.complete(Optional.empty());
        } else if (fenced != null) {
            judge(negative, fenced.get(slot.hash().partition()), () -> fly(Doubt.UNCONFIRMED));
        } else {
            path.fence
                    .stamps(negative.stamp().epoch(), path.settings.toleratedLag())
                    .thenAccept(stamps -> {
                        fenced = stamps;
                        Stamp stamp = stamps.get(slot.hash().partition());
                        judge(negative, stamp, stamp.equals(Stamp.NONE) ? () -> fly(Doubt.UNCONFIRMED) : this::read);
                    });
        }
    }

    private void judge(Reading.Negative negative, Stamp fence, Runnable otherwise) {
        if (!negative.stamp().covers(fence)) {
            otherwise.run();
        } else if (negative.denied() && path.context.cap.allowsSpotCheck()) {
            // This looks for writes that bypassed the binlog. If it is slow or fails, the confirmed answer stands.
            confirmedAbsent = true;
            long wait = Math.min(SPOT_CHECK_WAIT.toNanos(), (deadline - timers.nanos()) / 2);
            timers.after(Duration.ofNanos(Math.max(0, wait)), () -> result.complete(Optional.empty()));
            fly(Doubt.SPOT_CHECK);
        } else {
            result.complete(Optional.empty());
        }
    }

    private void fly(Doubt doubt) {
        if (result.isDone()) {
            return;
        }
        path.fly(slot, load, doubt, unreadableLabel).whenComplete((outcome, failure) -> {
            if (failure != null) {
                fail(failure);
            } else if (outcome instanceof Flight.Cached cached
                    && !cached.value().label().equals(unreadableLabel)) {
                result.complete(Optional.of(cached.value()));
            } else if (outcome instanceof Flight.Loaded loaded && mayBelieve(loaded)) {
                if (wasDenied && loaded.row().isPresent()) {
                    path.reportDrift(key);
                }
                result.complete(loaded.row().map(bytes -> new Value(bytes, Value.UNLABELLED)));
            } else {
                read();
            }
        });
    }

    /** A load that was under way when this call began may have missed an insert, or the change that evicted its key. */
    private boolean mayBelieve(Flight.Loaded loaded) {
        return loaded.number() > loadsBefore || (loaded.row().isPresent() && !loaded.outdated());
    }

    private void fail(Throwable failure) {
        if (confirmedAbsent) {
            result.complete(Optional.empty());
        } else {
            result.completeExceptionally(failure);
        }
    }
}
