package io.bloomgate.sdk.internal.gate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Tables;
import io.bloomgate.sdk.internal.feed.Fence;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.model.KeyState;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.Timers;
import io.bloomgate.sdk.internal.tables.LoadReads;
import io.bloomgate.sdk.internal.tables.TableChanges;
import io.bloomgate.sdk.internal.tables.TableChanges.Standing;
import io.bloomgate.sdk.internal.tables.TableFeed;
import io.bloomgate.sdk.internal.tables.TableFollower;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Judges an entry by the tables that it follows. If none of them has changed since its load began, it counts as a hit
 * at the stamp of the {@link TableChanges}, and the same {@link HitRules} apply as to its key, with the fences of the
 * {@link Tables} filter.
 */
public final class TableGate {
    /** What an entry's tables say of it. */
    public enum Verdict {
        CURRENT,
        /** Nothing confirms it, but it may be given if its load fails. */
        OLD,
        UNUSABLE
    }

    /** What an entry is wanted for. */
    enum Need {
        /** As an answer that is as current as its call asks. */
        ANSWER,
        /** As an answer that shows every commit before the call, whatever that asks. */
        FRESH,
        /** Only in case its load fails. The call may have waited for one fence in vain, and has no time for another. */
        FALL_BACK
    }

    private static final CompletableFuture<Verdict> CURRENT = completedFuture(Verdict.CURRENT);

    private final Timers timers;
    private final TableFeed tables;
    private final TableFollower follower;
    private final FreshnessPolicy policy;
    private final HitRules rules;

    /** @param policy the cache's, for the feed of tables */
    public TableGate(
            Timers timers, TableFeed tables, TableFollower follower, FreshnessPolicy policy, Duration maxStaleness) {
        this.timers = timers;
        this.tables = tables;
        this.follower = follower;
        this.policy = policy;
        this.rules = new HitRules(timers, tables.feed(), maxStaleness);
    }

    /** For a plain read of a near hit. False means only that {@link #judge} must be asked. */
    boolean allowsAtOnce(Value value, long now) {
        Dependencies entry = value.dependencies();
        if (entry == null) {
            return true;
        }
        Freshness freshness = policy.underLease(now);
        Fence.Confirmation fence = latestFence();
        TableChanges.View changes = tables.changes().view();
        KeyState.Hit hit = freshness != null && changes.isLive(now) ? asHit(value, changes, now) : null;
        return freshness != null && hit != null && rules.meets(freshness, hit, fence, now);
    }

    /** It never fails. */
    CompletableFuture<Verdict> judge(Value value, CallFences call, Need need) {
        Dependencies entry = value.dependencies();
        if (entry == null) {
            return CURRENT;
        }
        tables.subscribe();
        Demand demand = call.demand();
        CallFences fences = need == Need.FRESH ? policy.currentAsOf(demand.began()) : call.forTables(policy::begin);
        return fences.ready()
                .thenCompose(ready -> new Check(value, fences, demand.began(), need != Need.FALL_BACK).run())
                .thenApply(verdict -> {
                    if (verdict != Verdict.UNUSABLE) {
                        demand.passOn(new LoadReads.Taken(entry));
                    }
                    return verdict;
                });
    }

    private Fence.@Nullable Confirmation latestFence() {
        return tables.feed().fence().latest(Fence.Strength.VALUES, Tables.PARTITION);
    }

    /** Null if a change has ended the entry, or it was loaded too soon after one to be kept this long. */
    private KeyState.@Nullable Hit asHit(Value value, TableChanges.View changes, long now) {
        Dependencies entry = requireNonNull(value.dependencies());
        if (entry.scope() == Scope.ELSEWHERE) {
            // No fence covers this stamp, so only the value's age can speak for it.
            return new KeyState.Hit(value, Stamp.NONE, true, null);
        }
        Standing standing = changes.standingOf(entry);
        boolean isEnded = standing == Standing.CHANGED
                || (standing == Standing.UNSETTLED
                        && now - value.loadedAt()
                                > tables.feed()
                                        .visibility()
                                        .unsettledLife(rules.maxStaleness())
                                        .toNanos());
        return isEnded
                ? null
                : new KeyState.Hit(value.settled(standing == Standing.UNCHANGED), changes.stamp(), true, null);
    }

    /** One judgement. It fetches the changes at most once before its fence, and once after. */
    private final class Check {
        private final Value value;
        private final Dependencies entry;
        private final CallFences fences;
        private final long callBegan;
        private boolean hasFetched;
        private boolean hasAwaitedFence;

        Check(Value value, CallFences fences, long callBegan, boolean mayAwaitFence) {
            this.value = value;
            this.entry = requireNonNull(value.dependencies());
            this.fences = fences;
            this.callBegan = callBegan;
            this.hasAwaitedFence = !mayAwaitFence;
        }

        CompletableFuture<Verdict> run() {
            Freshness freshness = fences.freshness();
            // However often its tables change, a load that began after the call will do.
            if (value.loadedAt() - callBegan >= 0 && freshness.isMetWithNoFence(value)) {
                return CURRENT;
            }
            long now = timers.nanos();
            Fence.Confirmation fence = latestFence();
            TableChanges.View changes = tables.changes().view();
            boolean mayBeBehind = !changes.isLive(now) || !changes.sharesClockWith(entry);
            if (mayBeBehind && !hasFetched && entry.scope() != Scope.ELSEWHERE) {
                return fetchAndRun();
            }
            KeyState.Hit hit = asHit(value, changes, now);
            if (hit == null) {
                follower.noteEnded(entry, changes);
                return completedFuture(Verdict.UNUSABLE);
            }
            if (rules.meets(freshness, hit, fence, now)) {
                return CURRENT;
            }
            if (rules.isWorthAFence(freshness, hit)) {
                if (!hasAwaitedFence) {
                    hasAwaitedFence = true;
                    hasFetched = false;
                    return fences.fenceForHit(hit.stamp().epoch()).thenCompose(passed -> run());
                }
                if (!hasFetched && fence != null && !hit.stamp().covers(fence.stamp())) {
                    return fetchAndRun();
                }
            }
            return completedFuture(rules.mayFallBackOn(freshness, hit, fence) ? Verdict.OLD : Verdict.UNUSABLE);
        }

        private CompletableFuture<Verdict> fetchAndRun() {
            hasFetched = true;
            return tables.changes().fetch().thenCompose(fetched -> run());
        }
    }
}
