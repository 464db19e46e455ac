package io.bloomgate.sdk.internal.read;

import io.bloomgate.format.Mode;
import io.bloomgate.sdk.CacheStats.Event;
import io.bloomgate.sdk.internal.gate.CallFences;
import io.bloomgate.sdk.internal.gate.Freshness;
import io.bloomgate.sdk.internal.gate.FreshnessPolicy;
import io.bloomgate.sdk.internal.gate.Gate;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.selfcheck.Audit;
import io.bloomgate.sdk.internal.selfcheck.CacheDoubt;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One cache, in bytes. It starts no thread and does no I/O of its own, so a simulation can drive it. */
public record ReadPath(EntryStore entries, Gate gate, FreshnessPolicy policy, GetOperation.Parts parts) {

    /** True if a load has proved a rejection wrong, so that this cache rejects nothing. */
    public boolean isDoubted() {
        return parts.isDoubted();
    }

    /**
     * Answers a read that is not fresh from this process's memory: with a near hit or, under a tolerated lag, a
     * rejection. Null means that the caller must {@link #get} the key.
     */
    @SuppressWarnings("NullableOptional") // Empty already means "absent", and a wrapper would cost an allocation.
    public @Nullable Optional<Value> answerAtOnce(Slot slot) {
        long now = parts.timers().nanos();
        Freshness freshness = policy.underLease(now);
        if (freshness == null) {
            return null;
        }
        Value held = heldNear(slot, freshness, now);
        if (held != null) {
            parts.stats().record(Event.NEAR_HIT);
            return Optional.of(held);
        }
        Freshness toleratedLag = policy.toleratedLag(freshness, now);
        CacheDoubt doubt = parts.doubt();
        if (doubt == null
                || toleratedLag == null
                || doubt.holds()
                || parts.spotChecks().isDue(doubt.quota(), now)
                || !gate.isDeniedByRecentFence(slot, toleratedLag)) {
            return null;
        }
        parts.stats().record(Event.REJECTION);
        return Optional.empty();
    }

    /** The near hit that {@link #answerAtOnce} would give, if any. It counts nothing. */
    public @Nullable Value heldNear(Slot slot) {
        long now = parts.timers().nanos();
        Freshness freshness = policy.underLease(now);
        return freshness == null ? null : heldNear(slot, freshness, now);
    }

    private @Nullable Value heldNear(Slot slot, Freshness freshness, long now) {
        Value held = gate.heldNear(slot, freshness, now);
        Audit audit = parts.audits().audit();
        return held == null || audit.wants(slot, held, now) || audit.isTooOld(held, now) ? null : held;
    }

    /**
     * Starts a read that may ask Redis, wait for a fence, and load.
     *
     * @param skipLabel {@link Value#UNLABELLED}; or the label of a cached value that did not decode, and then the read
     *     goes to the spare slot, where it takes that value for a miss
     * @param fences from the {@link #policy}, for this call or for all keys of its {@code getAll}
     */
    public GetOperation get(Slot slot, LoadTask load, long deadline, String skipLabel, CallFences fences) {
        if (fences.demand().outer() != null && parts.audits().audit().mayBeOldOnPurpose()) {
            fences.demand().passOn(new LoadReads.OldOnPurpose());
        }
        Slot used = skipLabel.equals(Value.UNLABELLED) ? slot : slot.spare(parts.settings());
        return new GetOperation(parts, gate.check(used, fences, skipLabel), load, deadline).start();
    }

    /** Runs the load under the load limit, and neither reads nor writes the cache. */
    public GetOperation getUncached(Slot slot, LoadTask load, long deadline) {
        parts.stats().record(Event.OVERRULED_REJECTION);
        return new GetOperation(parts, gate.check(slot, policy.begin(false), Value.UNLABELLED), load, deadline)
                .startUncached();
    }

    /** Gives the cached value if it is current enough, and never loads. */
    public CompletableFuture<Optional<Value>> peek(Key key, CallFences fences) {
        parts.stats().record(Event.REQUEST);
        return find(entries.slot(key), fences)
                .thenApply(hit -> hit.map(found -> {
                    parts.stats().record(found.isNear() ? Event.NEAR_HIT : Event.REDIS_HIT);
                    return found.value();
                }));
    }

    /** Like {@link #peek}, and counts nothing. */
    public CompletableFuture<Optional<Value>> currentValue(Key key, CallFences fences) {
        return find(entries.slot(key), fences).thenApply(hit -> hit.map(Gate.Found::value));
    }

    /** Like {@link #currentValue}, for a caller that could not decode that. */
    public CompletableFuture<Optional<Value>> spareValue(Key key, CallFences fences) {
        return find(entries.slot(key).spare(parts.settings()), fences).thenApply(hit -> hit.map(Gate.Found::value));
    }

    private CompletableFuture<Optional<Gate.Found>> find(Slot slot, CallFences fences) {
        return gate.check(slot, fences.withoutKeyFence(), Value.UNLABELLED)
                .decide()
                .handle((verdict, failure) -> verdict instanceof Gate.Found found
                                && !parts.audits()
                                        .audit()
                                        .isTooOld(found.value(), parts.timers().nanos())
                        ? Optional.of(found)
                        : Optional.empty());
    }

    /**
     * False only if the filter's "absent" is confirmed and enforced. A cached "not found" does not count: it shows only
     * that one loader found nothing, not that the table lacks the key.
     */
    public CompletableFuture<Boolean> mightExist(Key key, CallFences fences) {
        return gate.check(entries.slot(key), fences, Value.ANY_LABEL)
                .decide()
                .thenApply(verdict -> isDoubted() || !verdict.equals(new Gate.Absent(null, Mode.ENFORCE)));
    }
}
