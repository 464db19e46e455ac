package io.bloomgate.sdk.internal.load;

import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Decides how long one cache's calls wait while a value past {@code maxStaleness} is loaded again. They wait for half
 * the time that they have left, since a late fence may have used up half their deadline. Once a reload has taken
 * longer, none waits until another has been quick, or none has been slow for a whole deadline. Otherwise a hung
 * database would cost every hit that wait.
 */
public final class ReloadTimeout {
    private final Timers timers;
    private final Duration limit;
    private final TokenBucket probes;
    private volatile long slowUntil;

    public ReloadTimeout(Timers timers, Duration deadline) {
        this.timers = timers;
        this.probes = new TokenBucket(1, timers);
        this.limit = deadline.dividedBy(2);
        this.slowUntil = timers.nanos();
    }

    /**
     * Runs {@code giveOldValue} when the call should wait no longer.
     *
     * @param needsCaller true if the reload runs on its caller's thread; one such caller a second then always waits
     */
    public void await(
            CompletableFuture<SharedLoad.Outcome> reload,
            boolean needsCaller,
            Duration timeLeft,
            Runnable giveOldValue) {
        long began = timers.nanos();
        reload.thenAccept(outcome -> {
            if (!(outcome instanceof SharedLoad.CheckAgain) && timers.nanos() - began < limit.toNanos()) {
                slowUntil = timers.nanos();
            }
        });
        if (reload.isDone()) {
            return;
        }
        Timers.Timer timer = timers.after(timeLeft.dividedBy(2), () -> {
            slowUntil = timers.nanos() + 2 * limit.toNanos();
            giveOldValue.run();
        });
        reload.whenComplete((outcome, failure) -> timer.cancel());
        if (began - slowUntil < 0 && !(needsCaller && probes.tryTake(true))) {
            giveOldValue.run();
        }
    }
}
