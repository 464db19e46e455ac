package io.bloomgate.sdk.internal.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.CompletableFuture;

/**
 * The spot checks that one cache has left in this process. It begins with a few, so that a mistake in the set-up shows
 * at once. The cache's rejections wait while those first ones are under way.
 */
public final class SpotCheckQuota {
    static final int FIRST_LOADS = 8;

    private static final CompletableFuture<?> NONE = CompletableFuture.completedFuture(null);

    @GuardedBy("this")
    private int firstLoadsToBegin = FIRST_LOADS;

    private volatile int loadsLeft = FIRST_LOADS;
    private volatile CompletableFuture<?> firstLoads = NONE;

    synchronized void restart() {
        loadsLeft = FIRST_LOADS;
        firstLoadsToBegin = FIRST_LOADS;
    }

    boolean hasLoadLeft() {
        return loadsLeft > 0;
    }

    synchronized void grantLoad() {
        loadsLeft = Math.max(1, loadsLeft);
    }

    /** Uses up a spot check if there is one. {@code call} ends when that check has ended or timed out. */
    synchronized boolean takeLoad(CompletableFuture<?> call) {
        if (loadsLeft == 0) {
            return false;
        }
        if (firstLoadsToBegin > 0) {
            firstLoadsToBegin--;
            firstLoads = CompletableFuture.allOf(firstLoads, call.handle((answer, failure) -> answer));
        }
        loadsLeft = loadsLeft - 1;
        return true;
    }

    /** Completes when all first spot checks that have begun have ended. */
    public CompletableFuture<?> firstLoads() {
        return firstLoads;
    }
}
