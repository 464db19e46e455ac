package io.bloomgate.sdk;

import io.bloomgate.format.Mode;
import io.bloomgate.sdk.CacheStats.Event;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One cache, in bytes. It starts no thread and does no I/O of its own, so a simulation can drive it. */
final class ReadPath {
    private final Timers timers;
    private final CacheStats stats;
    private final EntryStore entries;
    private final Gate gate;
    private final FreshnessPolicy policy;
    private final SpotCheckScheduler spotChecks;
    private final @Nullable CacheDoubt doubt;
    private final GetOperation.Parts parts;

    ReadPath(EntryStore entries, Gate gate, FreshnessPolicy policy, GetOperation.Parts parts) {
        this.timers = parts.timers();
        this.stats = parts.stats();
        this.entries = entries;
        this.gate = gate;
        this.policy = policy;
        this.spotChecks = parts.spotChecks();
        this.doubt = parts.doubt();
        this.parts = parts;
    }

    Slot slot(Key key) {
        return entries.slot(key);
    }

    /**
     * For a read that is not fresh: a near hit or, under a tolerated lag, a rejection. Null if it takes a
     * {@link #call}.
     */
    @SuppressWarnings("NullableOptional") // Empty already means "absent", and a wrapper would cost an allocation.
    @Nullable
    Optional<Value> answerAtOnce(Slot slot) {
        long now = timers.nanos();
        Value held = gate.heldNear(slot, policy.ordinary(now), now);
        if (held != null) {
            stats.record(Event.NEAR_HIT);
            return Optional.of(held);
        }
        Freshness toleratedLag = policy.toleratedLag(now);
        if (doubt == null
                || toleratedLag == null
                || doubt.holds()
                || spotChecks.isDue(doubt.quota(), now)
                || !gate.isDeniedByRecentFence(slot, toleratedLag)) {
            return null;
        }
        stats.record(Event.REJECTION);
        return Optional.empty();
    }

    /**
     * Starts a read that {@link #answerAtOnce} could not answer.
     *
     * @param deadline in the nanoseconds of {@link Timers}
     * @param skipLabel of a cached value to treat as a miss, or {@link Value#UNLABELLED}
     * @param request {@linkplain #begin begun} for this call, or for all keys of its {@code getAll}
     */
    GetOperation call(Slot slot, LoadTask load, long deadline, String skipLabel, CallFences request) {
        return new GetOperation(parts, gate.check(slot, request), load, deadline, skipLabel).start();
    }

    /** Only runs the load, under the cap. */
    CompletableFuture<Optional<Value>> callUncached(Slot slot, LoadTask load, long deadline) {
        stats.record(Event.OVERRULED_REJECTION);
        return new GetOperation(parts, gate.check(slot, policy.begin(false)), load, deadline, Value.UNLABELLED)
                .startUncached()
                .resultByDeadline();
    }

    /** The cached value if it is current enough, with no load. */
    CompletableFuture<Optional<Value>> peek(Key key, CallFences request) {
        stats.record(Event.REQUEST);
        return gate.check(entries.slot(key), request.withoutKeyFence())
                .decide(Value.UNLABELLED)
                .handle((verdict, failure) -> {
                    if (verdict instanceof Gate.Found found) {
                        stats.record(found.isNear() ? Event.NEAR_HIT : Event.REDIS_HIT);
                        return Optional.of(found.value());
                    }
                    return Optional.empty();
                });
    }

    CallFences beginCurrentAsOf(long time) {
        return policy.currentAsOf(time);
    }

    CallFences begin(boolean fresh) {
        return policy.begin(fresh);
    }

    /**
     * False only if the filter's denial is confirmed and enforced. A marker does not count: it shows only that one
     * loader found nothing, not that the table lacks the key.
     */
    CompletableFuture<Boolean> mightExist(Key key, CallFences request) {
        return gate.check(entries.slot(key), request)
                .decide(Gate.ANY_VALUE)
                .thenApply(verdict -> isDoubted()
                        || !(verdict instanceof Gate.Absent absent
                                && absent.denied()
                                && absent.mode() == Mode.ENFORCE));
    }

    /** Whether a load has proved a rejection wrong, so that nothing is rejected. */
    boolean isDoubted() {
        return doubt != null && doubt.holds();
    }

    /** Gives the value that kept this one out, if there is one. */
    CompletableFuture<Optional<Value>> put(Key key, Value value, boolean onlyIfAbsent) {
        return entries.put(entries.slot(key), value, onlyIfAbsent);
    }

    CompletableFuture<?> invalidate(Key key) {
        return entries.invalidate(key);
    }
}
