package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Decides how long one cache's calls wait for an old value to be loaded again. A database that hangs would otherwise
 * cost each hit that wait. So once a reload has been slow, none is waited for until another has been quick.
 */
public final class ReloadTimeout {
    private final Timers timers;
    private final Duration limit;
    private final TokenBucket probes;
    private volatile boolean areSlow;

    public ReloadTimeout(Timers timers, Duration deadline) {
        this.timers = timers;
        this.probes = new TokenBucket(1, timers);
        this.limit = deadline.dividedBy(2);
    }

    /**
     * Runs {@code giveOldValue} when the call should wait no longer.
     *
     * @param needsCaller whether the reload runs only if its caller stays, as one then must from time to time
     */
    public void await(CompletableFuture<SharedLoad.Outcome> reload, boolean needsCaller, Runnable giveOldValue) {
        long began = timers.nanos();
        reload.thenAccept(outcome -> {
            if (!(outcome instanceof SharedLoad.CheckAgain) && timers.nanos() - began < limit.toNanos()) {
                areSlow = false;
            }
        });
        if (reload.isDone()) {
            return;
        }
        if (areSlow && !(needsCaller && probes.tryTake(true))) {
            giveOldValue.run();
            return;
        }
        Timers.Timer timer = timers.after(limit, () -> {
            areSlow = true;
            giveOldValue.run();
        });
        reload.whenComplete((outcome, failure) -> timer.cancel());
    }
}
