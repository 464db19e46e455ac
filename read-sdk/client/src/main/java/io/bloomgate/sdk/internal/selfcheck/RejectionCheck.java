package io.bloomgate.sdk.internal.selfcheck;

import io.bloomgate.format.Message;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.LoaderException;
import io.bloomgate.sdk.internal.feed.Feed;
import io.bloomgate.sdk.internal.gate.FreshnessPolicy;
import io.bloomgate.sdk.internal.gate.Gate;
import io.bloomgate.sdk.internal.load.LoadCoordinator;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.load.SharedLoad;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.store.EntryStore;
import java.util.concurrent.CompletableFuture;

/**
 * Follows up a load that has found a row for a key which was not in the filter. The row may have been inserted since,
 * and then the filter has its key by the next fence. If the filter still lacks it, the rejection was wrong.
 */
public record RejectionCheck(
        EntryStore entries,
        Gate gate,
        FreshnessPolicy policy,
        LoadCoordinator loads,
        CacheDoubt doubt,
        EventCounts stats,
        Feed feed) {
    /** A counterexample is dropped once its loader has failed this often while the cache's other loads succeeded. */
    private static final int MAX_OWN_FAILURES = 5;

    /** Gives true if the rejection is proved wrong, and the cache is in doubt by then. It never fails. */
    public CompletableFuture<Boolean> run(Key key, LoadTask load) {
        return askFilter(key).handle((verdict, failure) -> {
            if (verdict instanceof Gate.Absent absent && absent.denied()) {
                stats.record(Event.WRONG_REJECTION);
                doubt.proved(new DeniedRow(key, load));
                forgetValue(key);
                return true;
            }
            if (failure == null && !passes(verdict)) {
                doubt.quota().restart();
                leaveToDaemon(key);
            }
            return false;
        });
    }

    /** Without a fence nothing can be proved here, so the daemon is asked to look the key up. */
    public void leaveToDaemon(Key key) {
        byte[] columnValue = entries.columnValue(key);
        if (columnValue.length <= Message.Drift.MAX_KEY_BYTES) {
            feed.tellDaemon(new Message.Drift(columnValue));
        }
    }

    /** Invalidates the key. The filter's tables may lack its row, and then no change to them would evict its value. */
    private void forgetValue(Key key) {
        entries.invalidate(key);
    }

    private CompletableFuture<Gate.Verdict> askFilter(Key key) {
        return gate.check(entries.slot(key), policy.begin(true), Value.ANY_LABEL)
                .decide();
    }

    private static boolean passes(Gate.Verdict verdict) {
        return (verdict instanceof Gate.MustLoad open && open.passed())
                || (verdict instanceof Gate.Absent absent && !absent.denied());
    }

    private final class DeniedRow implements CacheDoubt.Counterexample {
        private final Key key;
        private final LoadTask load;

        // Retries run one after another.
        private volatile int ownFailures;
        private volatile long succeededBefore;

        DeniedRow(Key key, LoadTask load) {
            this.key = key;
            this.load = load;
        }

        @Override
        public Slot slot() {
            return entries.slot(key);
        }

        @Override
        public byte[] columnValue() {
            return entries.columnValue(key);
        }

        @Override
        public CompletableFuture<Boolean> stillHolds() {
            return askFilter(key)
                    .thenCompose(verdict -> passes(verdict) ? CompletableFuture.completedFuture(false) : loadFindsRow())
                    .exceptionally(this::survives);
        }

        /** False once this loader keeps failing while others work, as a call's own may when its request is over. */
        @SuppressWarnings("NonAtomicVolatileUpdate")
        private boolean survives(Throwable failure) {
            long succeeded = stats.count(Event.LOAD) - stats.count(Event.LOAD_FAILURE);
            if (failure.getCause() instanceof LoaderException && succeeded > succeededBefore) {
                ownFailures++;
            }
            succeededBefore = succeeded;
            return ownFailures < MAX_OWN_FAILURES;
        }

        private CompletableFuture<Boolean> loadFindsRow() {
            if (load.runsOnCaller()) {
                return CompletableFuture.completedFuture(true);
            }
            return loads.join(slot(), load, LoadCoordinator.Reason.RETRY, Value.UNLABELLED)
                    .thenApply(outcome -> {
                        ownFailures = 0;
                        forgetValue(key);
                        return !(outcome instanceof SharedLoad.Loaded loaded)
                                || loaded.row().filter(Value::provesRow).isPresent();
                    });
        }
    }
}
