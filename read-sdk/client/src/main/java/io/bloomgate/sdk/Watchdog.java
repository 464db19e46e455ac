package io.bloomgate.sdk;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps time limits, to within a tick. Every call and command has one, and nearly all end long before it. So setting
 * one takes a single atomic write and nothing is ever cancelled: each tick forgets the futures that are done.
 */
final class Watchdog {
    static final Duration TICK = Duration.ofMillis(10);

    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

    private static final class Limit {
        final CompletableFuture<?> future;
        final long deadline;
        final Runnable onLate;
        final boolean hasCaller;

        @Nullable
        Limit earlier;

        Limit(CompletableFuture<?> future, long deadline, Runnable onLate, boolean hasCaller) {
            this.future = future;
            this.deadline = deadline;
            this.onLate = onLate;
            this.hasCaller = hasCaller;
        }
    }

    /** The last of those that were set since the last tick. */
    private final AtomicReference<@Nullable Limit> latest = new AtomicReference<>();

    @GuardedBy("this")
    private final List<Limit> open = new ArrayList<>();

    /** @param hasCaller whether {@link #takeCallers} gives it */
    void watch(CompletableFuture<?> future, long deadline, Runnable onLate, boolean hasCaller) {
        Limit limit = new Limit(future, deadline, onLate, hasCaller);
        do {
            limit.earlier = latest.get();
        } while (!latest.compareAndSet(limit.earlier, limit));
    }

    /** Never throws, not even when memory is short, since that would be the last tick. */
    void tick(long now) {
        survive(() -> take(limit -> now - limit.deadline >= 0).forEach(late -> survive(late.onLate)));
    }

    private static void survive(Runnable step) {
        try {
            step.run();
        } catch (Throwable failure) {
            LOG.warn("A time limit could not be enforced.", failure);
        }
    }

    /** The futures that callers still wait for. */
    List<? extends CompletableFuture<?>> takeCallers() {
        return Lists.transform(take(limit -> limit.hasCaller), limit -> limit.future);
    }

    private synchronized List<Limit> take(Predicate<Limit> isWanted) {
        int known = open.size();
        for (Limit limit = latest.getAndSet(null); limit != null; ) {
            if (!limit.future.isDone()) {
                open.add(limit);
            }
            Limit earlier = limit.earlier;
            limit.earlier = null;
            limit = earlier;
        }
        Collections.reverse(open.subList(known, open.size()));
        List<Limit> taken = new ArrayList<>();
        open.removeIf(limit -> limit.future.isDone() || (isWanted.test(limit) && taken.add(limit)));
        return taken;
    }
}
